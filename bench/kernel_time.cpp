// The examples on a GPU, each beside the same algorithm under nvcc.     usage: kernel_time [--small]
// [NAME...]
//
// A NAME selects the kernels whose names hold it. --small only checks results, at ragged sizes; without a GPU
// it checks dslc's on the simulator.
#include "common.hpp"
#include "peer.hpp"
#include "problems.hpp"

#include <dslc/dslc.hpp>

#include <functional>
#include <map>

namespace dslc::bench {
namespace {

constexpr double most_ratio = 1.05;
constexpr int warm_up_rounds = 5;
constexpr int timed_rounds = 41;

using Launch = std::function<void()>;

/// One problem on a device, ready for either kernel. Both use the same buffers.
class Contest {
public:
    Contest(const Device& device, const char* name, bool is_small)
        : problem_(make_problem(name, is_small)),
          kernel_(device.load(compile_file(example_path(name))).kernel(name)) {
        for (std::size_t at = 0; at < problem_.arguments.size(); ++at)
            std::visit([&](auto& value) { bind(device, at, value); }, problem_.arguments[at]);
        peer_.emplace(name, plan_launch(kernel_.image(), known_),
                      map_shared(kernel_.image(), known_).dynamic_bytes, peer_arguments_);
    }
    Contest(const Contest&) = delete; // The arguments point into it.
    Contest& operator=(const Contest&) = delete;

    const Problem& problem() const { return problem_; }
    Launch ours() {
        return [this] { kernel_.launch_with({}, arguments_); };
    }
    Launch theirs() {
        return [this] { peer_->launch(); };
    }
    std::string registers() const {
        return formatted("{}/{}", kernel_.resources().registers, peer_->registers());
    }

    /// Resets the output, launches once and compares the result with the host's.
    double error_of(const Launch& launch) {
        Buffer<float>& output = buffers_.at(problem_.output);
        output.upload(problem_.array(problem_.output).values);
        launch();
        return problem_.error_of(problem_, output.download());
    }

private:
    void bind(const Device& device, std::size_t at, const Floats& array) {
        Buffer<float>& buffer = buffers_.emplace(at, device.upload(array.values, array.shape)).first->second;
        arguments_.emplace_back(buffer);
        peer_arguments_.push_back(&(addresses_[at] = buffer.data()));
    }

    template <class Number>
    requires std::is_arithmetic_v<Number>
    void bind(const Device& /*device*/, std::size_t at, Number& number) {
        arguments_.emplace_back(number);
        peer_arguments_.push_back(&number);
        if constexpr (std::is_integral_v<Number>)
            known_.values[kernel_.image().parameters()[at].name] = std::int64_t{number};
    }

    Problem problem_;
    Kernel kernel_;
    std::map<std::size_t, Buffer<float>> buffers_; ///< By the parameter's position.
    std::map<std::size_t, float*> addresses_;      ///< Likewise.
    std::vector<Argument> arguments_;
    std::vector<void*> peer_arguments_;
    PartialLaunch known_;
    std::optional<Peer> peer_;
};

/// The median time of each launch. They take turns, and take turns at going first. All are queued before any
/// wait, so the GPU never idles for the host between two events.
std::array<double, 2> median_milliseconds(const Stream& stream, const std::array<Launch, 2>& launches) {
    for (int round = 0; round < warm_up_rounds; ++round)
        for (const Launch& launch : launches) launch();

    std::vector<std::size_t> order;
    std::vector<Event> events{stream.record()};
    for (std::size_t turn = 0; turn < 2 * timed_rounds; ++turn) {
        order.push_back((turn + turn / 2) % 2);
        launches[order.back()]();
        events.push_back(stream.record());
    }
    std::array<std::vector<double>, 2> times;
    for (std::size_t turn = 0; turn < order.size(); ++turn)
        times[order[turn]].push_back(events[turn + 1].milliseconds_since(events[turn]));
    return {median(times[0]), median(times[1])};
}

bool check_kernel(const Device& device, const char* name) {
    Contest contest(device, name, true);
    const double ours = contest.error_of(contest.ours());
    const double theirs = device.is_simulator() ? 0 : contest.error_of(contest.theirs());
    const bool is_right = std::max(ours, theirs) <= contest.problem().tolerance;
    print_line("{:<16}{:<20}dslc's error {:.1e}, nvcc's {}  {}", name, contest.problem().size, ours,
               device.is_simulator() ? "not run" : formatted("{:.1e}", theirs), is_right ? "right" : "WRONG");
    return is_right;
}

bool time_kernel(const Device& device, const char* name) {
    Contest contest(device, name, false);
    const Problem& problem = contest.problem();
    const double our_error = contest.error_of(contest.ours());
    const double their_error = contest.error_of(contest.theirs());
    const bool is_right = std::max(our_error, their_error) <= problem.tolerance;

    const auto [ours, theirs] =
        median_milliseconds(device.default_stream(), {contest.ours(), contest.theirs()});
    const bool is_met = ours / theirs <= most_ratio;
    print_line("{:<16}{:<20}{:>9.4f}{:>9.4f}{:>7.3f}{:>9.1f} {:<8}{:>9}{:>10.1e}/{:.1e}  {}", name,
               problem.size, ours, theirs, ours / theirs, problem.work / ours * 1e3, problem.rate_unit,
               contest.registers(), our_error, their_error, is_right ? verdict(is_met) : "WRONG");
    return is_right && is_met;
}

void print_heading(const Device& device) {
    print_line("Kernel time by events, medians of {} alternating runs, on {}", timed_rounds,
               device.info().name);
    print_line("Peer: {}. Target: a ratio of at most {}. Pairs are dslc/nvcc.\n", DSLC_PEER_COMPILER,
               most_ratio);
    print_line("{:<16}{:<20}{:>9}{:>9}{:>7}{:>14}{:>13}{:>18}", "kernel", "size", "dslc ms", "nvcc ms",
               "ratio", "dslc's rate", "registers", "errors");
}

std::vector<const char*> selected_kernels(const std::vector<std::string>& filters) {
    std::vector<const char*> names;
    for (const char* name : kernel_names) {
        const auto selects = [&](const std::string& filter) {
            return std::string_view(name).find(filter) != std::string::npos;
        };
        if (filters.empty() || std::ranges::any_of(filters, selects)) names.push_back(name);
    }
    if (names.empty()) throw std::invalid_argument("no such kernel; there are " + joined(kernel_names, ", "));
    return names;
}

bool measure_kernel_time(std::vector<std::string> arguments) {
    const bool is_small = std::erase(arguments, "--small") > 0;
    const std::vector<const char*> names = selected_kernels(arguments);
    const Device device = is_small ? Device::best() : Device::gpu();
    if (is_small)
        print_line("Results at ragged sizes, on {}\n", device.info().name);
    else
        print_heading(device);
    const auto passes = [&](const char* name) {
        return is_small ? check_kernel(device, name) : time_kernel(device, name);
    };
    return std::ranges::count_if(names, passes) == std::ssize(names);
}

} // namespace
} // namespace dslc::bench

int main(int argc, char** argv) {
    return dslc::bench::run_benchmark(argc, argv, dslc::bench::measure_kernel_time);
}

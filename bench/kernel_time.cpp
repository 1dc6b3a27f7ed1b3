// The examples on a GPU, beside the same algorithms under nvcc and beside the best there is.
//
// usage: kernel_time [NAME[:CONSTANT=VALUE,...]]...
#include "common.hpp"
#include "peer.hpp"
#include "rivals.hpp"
#include "selection.hpp"

#include <deque>
#include <filesystem>

namespace dslc::bench {
namespace {

constexpr double most_ratio = 1.05;
constexpr double most_mean_ratio = 1.00;
constexpr int warm_up_rounds = 5;
constexpr int timed_rounds = 41;
constexpr std::size_t copy_bytes = std::size_t{1} << 30;

/// One way to solve a problem.
struct Entrant {
    Launch launch;
    double error = 0;
    int registers = 0;
    double milliseconds = 0;
};

/// Finds each entrant's median time. They take turns, forwards and backwards. All launches are queued before
/// any wait, so the GPU never idles for the host between two events.
void time_entrants(const Stream& stream, std::deque<Entrant>& entrants) {
    const std::size_t count = entrants.size();
    for (int round = 0; round < warm_up_rounds; ++round)
        for (const Entrant& entrant : entrants) entrant.launch();

    std::vector<std::size_t> order;
    std::vector<Event> events{stream.record()};
    for (std::size_t turn = 0; turn < count * timed_rounds; ++turn) {
        order.push_back(turn / count % 2 == 0 ? turn % count : count - 1 - turn % count);
        entrants[order.back()].launch();
        events.push_back(stream.record());
    }
    std::vector<std::vector<double>> times(count);
    for (std::size_t turn = 0; turn < order.size(); ++turn)
        times[order[turn]].push_back(events[turn + 1].milliseconds_since(events[turn]));
    for (std::size_t at = 0; at < count; ++at) entrants[at].milliseconds = median(times[at]);
}

/// In GB/s, read and written together.
double copy_bandwidth(const Device& device) {
    std::deque<Entrant> copy{{device_copy(copy_bytes)}};
    time_entrants(device.default_stream(), copy);
    return 2e-6 * copy_bytes / copy.front().milliseconds;
}

/// The libraries clear their own outputs and scratch memory, so that is part of every entrant's time.
void clear_zeroed(const Trial& trial) {
    for (const std::string& name : trial.problem().zeroed)
        check_cuda(cudaMemsetAsync(trial.buffer(name).data(), 0, trial.buffer(name).size_bytes()));
}

/// "A=1,B=2" as defines.
Options options_of(const std::string& variant) {
    Options options;
    std::istringstream pieces(variant);
    for (std::string name, value; std::getline(pieces, name, '=');) {
        std::getline(pieces, value, ',');
        options.defines[name] = value;
    }
    return options;
}

std::string cubin_of(const Example& example) {
    const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    return read_text(folder / (example.name + ".cubin"));
}

/// All that solve one problem. Each has its result checked as it enters, and the references to it stay valid.
class Contest {
public:
    Contest(Device device, const Example& example, const Shape& size)
        : device_(std::move(device)), example_(example), problem_(example.make_problem(size)) {}

    /// The first of these sets up the buffers that the peer and the rival use too.
    const Entrant& enter_dslc(const Options& options = {}) {
        const Kernel kernel = device_.load(compile_file(example_.path(), options)).kernel(example_.kernel);
        Trial& trial = trials_.emplace_back(device_, kernel.image(), problem_);
        return enter(trial, kernel.resources().registers, [kernel, &trial] {
            clear_zeroed(trial);
            trial.launch(kernel);
        });
    }

    const Entrant& enter_peer() {
        Trial& trial = trials_.front();
        const Peer peer(cubin_of(example_), example_.name);
        return enter(trial, peer.registers(), [peer, &trial, launch = std::make_shared<PeerLaunch>(trial)] {
            clear_zeroed(trial);
            peer.launch(*launch);
        });
    }

    const Entrant& enter_rival(const Rival& rival) {
        return enter(trials_.front(), 0, rival.solver(trials_.front()));
    }

    void run() { time_entrants(device_.default_stream(), entrants_); }

    const Problem& problem() const { return problem_; }
    double rate_of(const Entrant& entrant) const { return problem_.work / entrant.milliseconds * 1e3; }
    bool is_right() const {
        return std::ranges::all_of(entrants_,
                                   [&](const Entrant& e) { return e.error <= problem_.tolerance; });
    }

private:
    const Entrant& enter(Trial& trial, int registers, const Launch& launch) {
        return entrants_.emplace_back(Entrant{launch, trial.error_of(launch), registers});
    }

    Device device_;
    const Example& example_;
    Problem problem_;
    std::deque<Trial> trials_;
    std::deque<Entrant> entrants_;
};

/// The peer must also be right at ragged sizes, or it would be doing less.
bool is_right_when_ragged(const Device& device, const Example& example) {
    return std::ranges::all_of(example.ragged_sizes, [&](const Shape& size) {
        Contest contest(device, example, size);
        contest.enter_dslc();
        contest.enter_peer();
        return contest.is_right();
    });
}

/// Prints a row as each example finishes, and what is left to say at the end.
class Scoreboard {
public:
    explicit Scoreboard(Device device) : device_(std::move(device)), copy_rate_(copy_bandwidth(device_)) {
        print_line("Kernel time by events, medians of {} alternating runs, on {}", timed_rounds,
                   device_.info().name);
        print_line("Peer: {}. Targets: each ratio at most {:.2f}, their geometric mean {:.2f}. Pairs are "
                   "dslc/nvcc.\n",
                   DSLC_PEER_COMPILER, most_ratio, most_mean_ratio);
        print_line("{:<16}{:<20}{:>9}{:>9}{:>7}{:>14}{:>13}{:>18}", "kernel", "size", "dslc ms", "nvcc ms",
                   "ratio", "dslc's rate", "registers", "errors");
    }

    void measure(const Example& example, const std::vector<std::string>& variants) {
        Contest contest(device_, example, example.full_size);
        const Entrant& ours = contest.enter_dslc();
        const Entrant& peer = contest.enter_peer();
        const auto* rival = std::ranges::find(rivals, example.name, &Rival::example);
        const Entrant* best =
            rival != rivals.end() && rival->solver != nullptr ? &contest.enter_rival(*rival) : nullptr;
        std::map<std::string, const Entrant*> others;
        for (const std::string& variant : variants)
            others[variant] = &contest.enter_dslc(options_of(variant));
        contest.run();

        const bool is_right = contest.is_right() && is_right_when_ragged(device_, example);
        const double ratio = ratios_.emplace_back(ours.milliseconds / peer.milliseconds);
        print_line(
            "{:<16}{:<20}{:>9.4f}{:>9.4f}{:>7.3f}{:>9.1f} {:<8}{:>9}{:>10.1e}/{:.1e}  {}", example.name,
            joined(example.full_size.extents(), " x ", [](std::int64_t n) { return std::to_string(n); }),
            ours.milliseconds, peer.milliseconds, ratio, contest.rate_of(ours), contest.problem().rate_unit,
            formatted("{}/{}", ours.registers, peer.registers), ours.error, peer.error,
            judge(is_right, ratio <= most_ratio));
        for (const auto& [variant, other] : others)
            print_line("{:>45.4f}{:>25.1f}{:>18}{:>10.1e}  with {}", other->milliseconds,
                       contest.rate_of(*other), other->registers, other->error, variant);
        if (rival != rivals.end())
            add_share(*rival, contest, ours, best != nullptr ? contest.rate_of(*best) : copy_rate_, is_right);
    }

    /// Says whether all was right and on target.
    bool finish() {
        const double mean = geometric_mean(ratios_);
        print_line("{:<54}{:>7.3f}  {}", "geometric mean", mean, judge(true, mean <= most_mean_ratio));
        print_line(
            "\nAgainst the best there is. The copy is cudaMemcpy of 1 GiB, and cuBLAS is without TF32.\n");
        print_line("{:<16}{:<8}{:>9}{:>9} {:<8}{:>7}{:>8}", "kernel", "rival", "dslc", "rival's", "", "share",
                   "target");
        for (const std::string& row : shares_) print_line("{}", row);
        return passes_;
    }

private:
    const char* judge(bool is_right, bool is_met) {
        passes_ = passes_ && is_right && is_met;
        return is_right ? verdict(is_met) : "WRONG";
    }

    void add_share(const Rival& rival, const Contest& contest, const Entrant& ours, double best_rate,
                   bool is_right) {
        const double share = contest.rate_of(ours) / best_rate;
        shares_.push_back(formatted("{:<16}{:<8}{:>9.1f}{:>9.1f} {:<8}{:>7.3f}{:>8.2f}  {}", rival.example,
                                    rival.name, contest.rate_of(ours), best_rate, contest.problem().rate_unit,
                                    share, rival.least_share, judge(is_right, share >= rival.least_share)));
    }

    Device device_;
    double copy_rate_;
    std::vector<double> ratios_;
    std::vector<std::string> shares_;
    bool passes_ = true;
};

bool measure_kernel_time(const std::vector<std::string>& arguments) {
    std::vector<std::string> names;
    std::map<std::string, std::vector<std::string>> variants;
    for (const std::string& argument : arguments) {
        const std::size_t colon = argument.find(':');
        names.push_back(argument.substr(0, colon));
        if (colon != std::string::npos) variants[names.back()].push_back(argument.substr(colon + 1));
    }
    const std::vector<Example> chosen = examples_named(names);
    Scoreboard scoreboard(Device::gpu());
    for (const Example& example : chosen) scoreboard.measure(example, variants[example.name]);
    return scoreboard.finish();
}

} // namespace
} // namespace dslc::bench

int main(int argc, char** argv) {
    return dslc::bench::run_benchmark(argc, argv, dslc::bench::measure_kernel_time);
}

#include "proof.hpp"

#include "call.hpp"
#include "gil.hpp"
#include "tools/html/views.hpp"
#include "values.hpp"

#include <dslc/prove.hpp>

#include <atomic>
#include <future>

namespace dslc::python {
namespace {

nb::object from_proof(const char* name) { return nb::module_::import_("dslc._proof").attr(name); }

nb::tuple axes_of(const Dim3& size) { return nb::make_tuple(size.x, size.y, size.z); }

template <class Items, class Convert>
nb::tuple tuple_from(const Items& items, const Convert& convert) {
    nb::list all;
    for (const auto& item : items) all.append(convert(item));
    return nb::tuple(all);
}

template <class Value, class Convert>
nb::dict dict_from(const std::map<std::string, Value>& items, const Convert& convert) {
    nb::dict all;
    for (const auto& [name, value] : items) all[decode(name)] = convert(value);
    return all;
}

nb::object data_to_python(const ArgumentData& data) {
    return from_proof("ArgumentData")(
        tuple_from(data.shape.extents(), [](std::int64_t extent) { return extent; }),
        nb::bytes(data.bytes.data(), data.bytes.size()), decode(data.text),
        tuple_from(data.strides, [](std::int64_t stride) { return stride; }));
}

nb::object launch_to_python(const Counterexample& launch, const std::string& command) {
    return from_proof("Counterexample")(
        to_python(std::vector{launch.fault})[0],
        dict_from(launch.values, [](const Scalar& value) { return to_python(value); }),
        dict_from(launch.data, data_to_python), axes_of(launch.block), axes_of(launch.grid),
        launch.shared ? nb::cast(*launch.shared) : nb::none(), launch.schedule,
        tuple_from(launch.only_blocks, axes_of), decode(command));
}

nb::object proof_to_python(const Program& program, const Proof& proof) {
    const auto word_for = [](Verdict verdict) { return decode(to_string(verdict)); };
    const auto convert = [&](const Counterexample& launch) {
        return launch_to_python(launch, unlocked([&] { return run_command(program, proof.kernel, launch); }));
    };
    return from_proof("Proof")(decode(proof.kernel), word_for(proof.verdict),
                               dict_from(proof.faults, word_for), nb::tuple(to_python(proof.diagnostics)),
                               tuple_from(proof.counterexamples, convert),
                               tuple_from(proof.assumptions, decode), proof.launches_searched,
                               proof.solver.empty() ? nb::none() : nb::object(decode(proof.solver)),
                               decode(to_string(proof)), decode(html::proof_view(proof)));
}

/// Python handles signals only on the caller's thread, and the prover may report its progress on another. So
/// the caller only waits.
Proof prove_until_signal(const Program& program, const std::string& kernel, ProveOptions options) {
    std::atomic<bool> goes_on = true;
    options.on_progress = [&](const ProveProgress& /*progress*/) { return goes_on.load(); };
    std::future<Proof> proof =
        std::async(std::launch::async, [&] { return prove(program, kernel, options); });
    while (unlocked([&] { return proof.wait_for(std::chrono::milliseconds(20)); }) !=
           std::future_status::ready) {
        if (PyErr_CheckSignals() == 0) continue;
        goes_on = false;
        unlocked([&] { proof.wait(); });
        throw nb::python_error();
    }
    return proof.get();
}

} // namespace

nb::object prove_kernel(const Program& program, const std::string& kernel, const nb::dict& values,
                        nb::handle block, nb::handle grid, nb::handle shared, std::vector<std::string> skip,
                        double timeout, const nb::bytes& solver) {
    ProveOptions options{.skip = std::move(skip),
                         .timeout = std::chrono::duration<double>(timeout),
                         .solver_library = std::string(solver.c_str(), solver.size())};
    if (!block.is_none()) options.block = dimensions_in("block", block);
    if (!grid.is_none()) options.grid = dimensions_in("grid", grid);
    if (!shared.is_none()) options.shared = nb::cast<std::size_t>(shared);
    for (const auto& [name, value] : values) {
        const std::optional<Scalar> number = number_in(value);
        if (!number)
            refuse({},
                   "a proof takes a number for '" + text_of(name) + "', but its value is " + describe(value));
        options.values[text_of(name)] = *number;
    }
    return proof_to_python(program, prove_until_signal(program, kernel, std::move(options)));
}

} // namespace dslc::python

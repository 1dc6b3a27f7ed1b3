#include "trial.hpp"

#include "dsl/support/format.hpp"

#include <cstring>

namespace dslc::differential {
namespace {

std::uint64_t bits_at(const Bytes& memory, Cell cell) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &memory[cell.offset], size_of(cell.type));
    return bits;
}

bool is_nan(std::uint64_t bits, ScalarType type) {
    switch (type) {
    case ScalarType::f16: return (bits & 0x7fff) > 0x7c00;
    case ScalarType::bf16: return (bits & 0x7fff) > 0x7f80;
    case ScalarType::f32: return (bits & 0x7fffffff) > 0x7f800000;
    case ScalarType::f64: return (bits & 0x7fffffffffffffff) > 0x7ff0000000000000;
    default: return false;
    }
}

} // namespace

std::string_view to_string(Build build) {
    return build == Build::optimised ? "optimised" : build == Build::unoptimised ? "unoptimised" : "checked";
}

Program compiled(const Sample& sample, Build build) {
    return compile(sample.dsl, {.arch = sample.arch,
                                .optimize = build != Build::unoptimised,
                                .fma = sample.fma,
                                .checked = build == Build::checked});
}

void launch(const Kernel& kernel, const Sample& sample, std::byte* memory) {
    std::vector<AnyView> views;
    views.reserve(sample.inputs.size()); // The arguments refer to them.
    std::vector<Argument> arguments;
    for (const Input& input : sample.inputs) {
        if (input.scalar)
            arguments.emplace_back(*input.scalar);
        else if (input.shape.empty())
            arguments.emplace_back(&sample.memory[input.offset], input.element);
        else
            arguments.emplace_back(views.emplace_back(memory + input.offset, input.element, input.shape));
    }
    kernel.launch_with({.shared = sample.unsized_bytes}, arguments);
}

Bytes result_of(const Sample& sample, const Program& program, const Device& device) {
    const AnyBuffer memory =
        device.upload(ElementType::of(ScalarType::u8), std::ssize(sample.memory), sample.memory);
    launch(device.load(program).kernel("k"), sample, static_cast<std::byte*>(memory.data()));
    Bytes after(sample.memory.size());
    memory.download_bytes(after);
    return after;
}

Device impatient_simulator() {
    // It asks several times a second, and only during a launch that has run for that long.
    return Device::simulator(
        {.on_progress = [calls = 0](const Progress&) mutable { return ++calls % 100 != 0; }});
}

std::optional<std::string> difference(const Sample& sample, const Bytes& got, const Bytes& expected) {
    if (got == expected) return std::nullopt;
    for (const Cell& cell : sample.results) {
        const std::uint64_t ours = bits_at(got, cell);
        const std::uint64_t theirs = bits_at(expected, cell);
        if (ours == theirs || (is_nan(ours, cell.type) && is_nan(theirs, cell.type))) continue;
        const Input* array = nullptr;
        for (const Input& input : sample.inputs)
            if (!input.shape.empty() && input.offset <= cell.offset) array = &input;
        return formatted("the {} at byte {} of {} is {:#x}, not {:#x}", dslc::to_string(cell.type),
                         cell.offset - array->offset, array->name, ours, theirs);
    }
    return std::nullopt;
}

} // namespace dslc::differential

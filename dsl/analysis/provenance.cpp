#include "dsl/analysis/provenance.hpp"

#include <optional>

namespace dslc::analysis {
namespace {

using ir::Op;
using ir::Space;
using ir::Value;

/// Nothing yet: the optimistic start, for what comes around a loop.
using Guess = std::optional<Provenance>;

Guess meet(Guess a, Guess b) {
    if (!a || !b) return a ? a : b;
    return a->space == b->space ? Provenance{a->space, a->is_read_only && b->is_read_only} : Provenance{};
}

Guess derive(const ir::Function& function, const ir::Liveness& live, const std::vector<Guess>& known,
             Value value) {
    const ir::Inst& inst = function[value];
    const auto of = [&](Value other) -> Guess {
        // Null is the same number as a generic and as a global address.
        if (function[other].op == Op::constant)
            return Provenance{function[other].imm == 0 ? Space::global : Space::generic};
        return known[index(other)];
    };
    const auto operand = [&](std::size_t number) { return of(function.operand(value, number)); };
    const auto is_read_only = [&](std::size_t number) {
        return operand(number).value_or(Provenance{.is_read_only = true}).is_read_only;
    };

    if (ir::is_merge(function, value)) {
        Guess merged;
        live.for_each_source(value, [&](Value source) { merged = meet(merged, of(source)); });
        return merged;
    }
    switch (inst.op) {
    case Op::parameter: return Provenance{.is_read_only = inst.kind != 0};
    case Op::to_generic: return Provenance{inst.space, inst.space == Space::global && is_read_only(0)};
    case Op::from_generic: return Provenance{.is_read_only = inst.space == Space::global && is_read_only(0)};
    // Only addresses are read-only, and no sum holds two of them.
    case Op::add: return Provenance{.is_read_only = is_read_only(0) || is_read_only(1)};
    case Op::pointer_add: return operand(0);
    case Op::select: return meet(operand(1), operand(2));
    default: return Provenance{};
    }
}

} // namespace

std::vector<Provenance> find_provenance(const ir::Function& function, const ir::Liveness& live) {
    std::vector<Guess> known(function.size(), Provenance{});
    ir::Values candidates;
    for (Value value = ir::Function::first(); value != function.last(); ++value) {
        if (!live[value] || function[value].type != ir::Type::i64 || function[value].op == Op::constant)
            continue;
        candidates.push_back(value);
        known[index(value)].reset();
    }
    // A sweep takes news once round each loop. Past so many, what goes round a loop may lead anywhere.
    constexpr int max_sweeps = 32;
    int sweeps = 0;
    for (bool changed = true; changed; ++sweeps) {
        changed = false;
        for (const Value value : candidates) {
            const bool gives_up = sweeps >= max_sweeps && function[value].op == Op::argument;
            const Guess guess = gives_up ? Provenance{} : derive(function, live, known, value);
            changed = changed || guess != known[index(value)];
            known[index(value)] = guess;
        }
    }
    std::vector<Provenance> result(function.size());
    for (const Value value : candidates) result[index(value)] = known[index(value)].value_or(Provenance{});
    return result;
}

} // namespace dslc::analysis

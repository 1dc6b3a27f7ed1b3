#include "dsl/analysis/provenance.hpp"

#include "dsl/ir/range.hpp"
#include "dsl/ir/views.hpp"

#include <optional>
#include <utility>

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

/// A sweep takes news once round each loop. Past so many, the worst is assumed of what goes round one.
constexpr int max_provenance_sweeps = 32;

/// Which values are addresses, or numbers made of them, such as the distance between two arrays. An offset of
/// that kind may take a pointer out of its own array and into another.
class AddressTaint {
public:
    AddressTaint(const ir::Function& function, const ir::LiveCode& live)
        : function_(function), live_(live), tainted_(function.size()) {
        for (int sweeps = 0; sweep(sweeps >= max_provenance_sweeps); ++sweeps) {
        }
    }

    bool operator[](Value value) const { return tainted_[index(value)] != 0; }

private:
    /// Returns whether another is needed, for what goes round a loop or through memory.
    bool sweep(bool gives_up) {
        const std::pair stored{stores_numbers_, stores_pointers_};
        ir::Values clean_arguments;
        for (Value value = ir::Function::first(); value != function_.last(); ++value) {
            if (!live_[value] || (*this)[value]) continue;
            const bool is_argument = function_[value].op == Op::argument;
            if ((gives_up && is_argument) || is_tainted(value))
                tainted_[index(value)] = 1;
            else if (is_argument)
                clean_arguments.push_back(value);
        }
        return stored != std::pair{stores_numbers_, stores_pointers_} ||
               std::ranges::any_of(clean_arguments, [&](Value argument) { return is_tainted(argument); });
    }

    bool any_of(std::span<const Value> values) const {
        return std::ranges::any_of(values, [&](Value value) { return (*this)[value]; });
    }

    bool is_tainted(Value value) {
        const ir::Inst& inst = function_[value];
        if (inst.op == Op::to_generic || inst.op == Op::from_generic || inst.op == Op::pointer_bits)
            return true;
        if (ir::is_merge(function_, value)) {
            bool any = false;
            live_.for_each_source(value, [&](Value source) { any = any || (*this)[source]; });
            return any;
        }
        if (inst.op == Op::result) return (*this)[inst.link];
        if (inst.op == Op::load || inst.op == Op::store || inst.op == Op::atomic) {
            if (any_of(function_.operands(value).subspan(1)))
                (inst.has(ir::flag::pointer) ? stores_pointers_ : stores_numbers_) = true;
            return inst.op != Op::store &&
                   (stores_numbers_ || (stores_pointers_ && size_of(inst.scalar) == 8));
        }
        // Only a few bits are left of an address in a comparison, or in its excess over an alignment.
        constexpr ir::Range small{-4096, 4096};
        return any_of(function_.operands(value)) &&
               !(ir::is_pure(inst.op) && function_.range(value).lies_within(small));
    }

    const ir::Function& function_;
    const ir::LiveCode& live_;
    std::vector<std::uint8_t> tainted_;
    bool stores_numbers_ = false;
    bool stores_pointers_ = false;
};

/// Without a `taint`, no number is made of an address.
Guess derive(const ir::Function& function, const ir::LiveCode& live, const std::vector<Guess>& known,
             const std::optional<AddressTaint>& taint, Value value) {
    const ir::Inst& inst = function[value];
    const auto of = [&](Value other) -> Guess {
        // Null is the same number as a generic and as a global address.
        if (function[other].op == Op::constant)
            return Provenance{ir::bits_of(function[other]) == 0 ? Space::global : Space::generic};
        return known[index(other)];
    };
    const auto operand = [&](std::size_t number) { return of(function.operand(value, number)); };
    const auto is_read_only = [&](std::size_t number) {
        return operand(number).value_or(Provenance{.is_read_only = true}).is_read_only;
    };
    const auto is_tainted = [&](std::size_t number) {
        return taint && (*taint)[function.operand(value, number)];
    };
    const auto stays_read_only = [&](std::size_t base, std::size_t offset) {
        return is_read_only(base) && !is_tainted(offset);
    };

    if (ir::is_merge(function, value)) {
        Guess merged;
        live.for_each_source(value, [&](Value source) { merged = meet(merged, of(source)); });
        return merged;
    }
    switch (inst.op) {
    case Op::parameter: return Provenance{.is_read_only = inst.as<ir::view::Parameter>().is_read_only};
    case Op::to_generic: return Provenance{inst.space, inst.space == Space::global && is_read_only(0)};
    case Op::from_generic: return Provenance{.is_read_only = inst.space == Space::global && is_read_only(0)};
    case Op::add: return Provenance{.is_read_only = stays_read_only(0, 1) || stays_read_only(1, 0)};
    case Op::pointer_add: {
        if (is_tainted(1) && ir::may_span_spaces(function.range(function.operand(value, 1))))
            return Provenance{};
        const Guess base = operand(0);
        return base ? Provenance{base->space, stays_read_only(0, 1)} : base;
    }
    case Op::element: return operand(0);
    case Op::select: return meet(operand(1), operand(2));
    default: return Provenance{};
    }
}

} // namespace

std::vector<Provenance> find_provenance(const ir::Function& function, const ir::LiveCode& live) {
    std::vector<Guess> known(function.size(), Provenance{});
    ir::Values candidates;
    std::optional<AddressTaint> taint;
    if (function.context().measures_addresses) taint.emplace(function, live);
    for (Value value = ir::Function::first(); value != function.last(); ++value) {
        if (!live[value] || function[value].type != ir::Type::i64 || function[value].op == Op::constant)
            continue;
        candidates.push_back(value);
        known[index(value)].reset();
    }
    int sweeps = 0;
    for (bool changed = true; changed; ++sweeps) {
        changed = false;
        for (const Value value : candidates) {
            const bool gives_up = sweeps >= max_provenance_sweeps && function[value].op == Op::argument;
            const Guess guess = gives_up ? Provenance{} : derive(function, live, known, taint, value);
            changed = changed || guess != known[index(value)];
            known[index(value)] = guess;
        }
    }
    std::vector<Provenance> result(function.size());
    for (const Value value : candidates) result[index(value)] = known[index(value)].value_or(Provenance{});
    return result;
}

} // namespace dslc::analysis

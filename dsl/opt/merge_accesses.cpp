// ptxas knows nothing of a global address's alignment. Here that follows from `align(N)`, from
// `requires(n % 4 == 0)`, and from the arithmetic on the way. Shared accesses it would merge by itself, but
// then with more of its registers in conflicting banks.
#include "dsl/opt/passes.hpp"
#include "dsl/opt/rewriter.hpp"

#include <bit>
#include <map>
#include <tuple>

namespace dslc::opt {
namespace {

constexpr std::int64_t widest_access = 16;

/// For each integer, how many of its lowest bits are surely zero.
class LowZeros {
public:
    explicit LowZeros(const ir::Function& function) : function_(function), zeros_(function.size()) {
        for (Value value = ir::Function::first(); value != function.last(); ++value)
            zeros_[index(value)] = std::min(derive(value), enough);
    }

    int operator[](Value value) const {
        const ir::Inst& inst = function_[value];
        return inst.op == Op::constant
                   ? std::min(std::countr_zero(static_cast<std::uint64_t>(inst.imm)), enough)
                   : zeros_[index(value)];
    }

private:
    static constexpr int enough = 8;

    int derive(Value value) const {
        const ir::Inst& inst = function_[value];
        const auto of = [&](std::size_t number) { return (*this)[function_.operand(value, number)]; };
        switch (inst.op) {
        case Op::parameter:
            return function_.context().parameter_zeros[static_cast<std::size_t>(inst.imm >> 32)];
        case Op::symbol: return inst.space == ir::Space::shared ? std::countr_zero(16U) : 0;
        case Op::from_generic:
        case Op::extend:
        case Op::truncate: return of(0);
        case Op::add:
        case Op::subtract: return std::min(of(0), of(1));
        case Op::multiply:
        case Op::multiply_wide: return of(0) + of(1);
        case Op::bit_and: return std::max(of(0), of(1));
        case Op::argument: return of_counter(value, inst.link, static_cast<std::size_t>(inst.imm));
        default: return 0;
        }
    }

    /// A counter keeps the zeros that its start and its steps share. What the loop computes counts as none.
    int of_counter(Value argument, Value loop, std::size_t number) const {
        if (function_.repeat_of(loop) == Value::none) return 0;
        int zeros = (*this)[function_.operand(loop, number)];
        for (Value next = function_.next_argument(loop, number); next != argument;) {
            if (function_[next].op != Op::add) return 0;
            const std::size_t step = function_.operand(next, 0) < loop ? 0 : 1;
            zeros = std::min(zeros, (*this)[function_.operand(next, step)]);
            next = function_.operand(next, 1 - step);
        }
        return zeros;
    }

    const ir::Function& function_;
    std::vector<int> zeros_;
};

/// Finds the accesses that can be one: neighbours off one base, with nothing between them that could tell.
class Neighbours {
public:
    Neighbours(const ir::Function& function, const ir::LiveCode& live)
        : function_(function), zeros_(function) {
        for (Value value = ir::Function::first(); value != function.last(); ++value)
            if (live[value] && !ir::is_pure(function[value].op) && function[value].op != Op::result)
                meet(value);
    }

    /// For each access that is merged, all those of its group, by rising offset.
    std::map<Value, Values> groups;

private:
    using Key = std::tuple<Op, ir::Flags, Value, ScalarType>;
    using Run = std::map<std::int64_t, Value>;

    void meet(Value value) {
        const ir::Inst& inst = function_[value];
        const bool is_plain = inst.op == Op::load || inst.op == Op::store;
        if (is_plain && inst.space > ir::Space::shared) return;
        const bool can_merge =
            is_plain && inst.space != ir::Space::generic && inst.kind == 1 && size_of(inst.scalar) >= 4;
        const Key key{inst.op, inst.flags, can_merge ? function_.operand(value, 0) : Value::none,
                      inst.scalar};
        std::erase_if(runs_, [&](const auto& entry) {
            const auto& [other, run] = entry;
            const bool either_is_read_only = ((inst.flags | std::get<1>(other)) & ir::flag::read_only) != 0;
            const bool both_load = inst.op == Op::load && std::get<0>(other) == Op::load;
            const bool is_apart =
                inst.space != ir::Space::generic && inst.space != function_[run.begin()->second].space;
            const bool goes_on = is_plain && (either_is_read_only || both_load || is_apart ||
                                              (other == key && !run.contains(inst.imm)));
            if (!goes_on) close(other, run);
            return !goes_on;
        });
        if (can_merge &&
            (std::int64_t{1} << zeros_[std::get<2>(key)]) > static_cast<std::int64_t>(size_of(inst.scalar)))
            runs_[key].try_emplace(inst.imm, value);
    }

    void close(const Key& key, const Run& run) {
        const auto size = static_cast<std::int64_t>(size_of(std::get<3>(key)));
        const std::int64_t alignment = std::min(std::int64_t{1} << zeros_[std::get<2>(key)], widest_access);
        for (std::int64_t bytes = alignment; bytes > size; bytes /= 2) {
            for (const auto& [first, access] : run) {
                if (first % bytes != 0 || groups.contains(access)) continue;
                Values group;
                for (std::int64_t offset = first; offset < first + bytes && run.contains(offset);
                     offset += size)
                    group.push_back(run.at(offset));
                if (std::ssize(group) * size < bytes) continue;
                for (const Value member : group) groups[member] = group;
            }
        }
    }

    const ir::Function& function_;
    LowZeros zeros_;
    std::map<Key, Run> runs_;
};

class Merger : public Rewriter {
public:
    Merger(const ir::Function& function, const ir::LiveCode& live, const std::map<Value, Values>& groups)
        : Rewriter(function, live), groups_(groups) {}

private:
    /// Loads move up to the first of their group, and stores down to the last.
    void visit(Value value) override {
        const auto found = groups_.find(value);
        if (found == groups_.end()) return Rewriter::visit(value);
        const Values& group = found->second;
        ir::Inst inst = source_[group[0]];
        if (value != (inst.op == Op::load ? std::ranges::min(group) : std::ranges::max(group))) return;
        inst.kind = static_cast<std::uint8_t>(group.size());
        // Neighbours in shared memory may belong to different arrays.
        ir::view::set_alias_class(inst, ir::AliasClass::any);
        Values values{map(source_.operand(value, 0))};
        if (inst.op == Op::load) b_.load(inst, values[0], values);
        for (std::size_t lane = 0; lane < group.size(); ++lane) {
            if (inst.op == Op::load)
                bind(group[lane], values[1 + lane]);
            else
                values.push_back(map(source_.operand(group[lane], 1)));
        }
        if (inst.op == Op::store) b_.make(inst, values);
    }

    const std::map<Value, Values>& groups_;
};

} // namespace

void merge_accesses(Subject& subject) {
    const ir::Function& function = subject.function();
    if (function.context().is_checked) return;
    const Neighbours neighbours(function, subject.live());
    if (!neighbours.groups.empty())
        subject.replace(Merger(function, subject.live(), neighbours.groups).run());
}

} // namespace dslc::opt

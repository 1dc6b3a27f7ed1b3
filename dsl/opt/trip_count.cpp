#include "dsl/opt/trip_count.hpp"

namespace dslc::opt {
namespace {

using ir::Range;
using ir::Value;

/// The instructions that a loop's condition depends on, with a range for each.
class Slice {
public:
    Slice(const ir::Function& function, Value loop, const OuterRange& outer_range)
        : function_(function), loop_(loop), outer_range_(outer_range) {}

    /// False if there are too many to be worth running.
    bool gather() {
        add(function_.operand(function_.repeat_of(loop_), 0));
        for (std::size_t done = 0; done < entries_.size();) {
            if (entries_.size() > max_size) return false;
            const Entry entry = entries_[done++];
            const Value value = entry.value;
            if (entry.is_computed)
                for (const Value operand : function_.operands(value)) add(operand);
            if (!is_own_argument(value)) continue;
            add(function_.operand(loop_, number_of(value)));
            add(function_.next_argument(loop_, number_of(value)));
        }
        // Constants may stand after their users, but they are not computed.
        std::ranges::sort(entries_, {}, &Entry::value);
        return true;
    }

    std::size_t size() const { return entries_.size(); }

    /// Runs one trip, and returns the condition's range.
    Range run_trip(bool is_first) {
        for (Entry& entry : entries_) {
            if (is_own_argument(entry.value))
                entry.range = is_first ? range(function_.operand(loop_, number_of(entry.value))) : entry.next;
            else if (entry.is_computed)
                entry.range = compute(entry.value);
        }
        for (Entry& entry : entries_)
            if (is_own_argument(entry.value))
                entry.next = range(function_.next_argument(loop_, number_of(entry.value)));
        return range(function_.operand(function_.repeat_of(loop_), 0));
    }

private:
    static constexpr std::size_t max_size = 48;

    struct Entry {
        Value value;
        bool is_computed;
        Range range;
        Range next;
    };

    bool is_own_argument(Value value) const {
        return function_[value].op == ir::Op::argument && function_[value].link == loop_;
    }
    std::size_t number_of(Value argument) const { return static_cast<std::size_t>(function_[argument].imm); }
    Range range(Value value) const {
        return std::ranges::lower_bound(entries_, value, {}, &Entry::value)->range;
    }

    void add(Value value) {
        if (std::ranges::find(entries_, value, &Entry::value) != entries_.end()) return;
        const ir::Inst& inst = function_[value];
        const std::optional<Range> known =
            inst.op == ir::Op::constant ? Range{inst.imm, inst.imm} : outer_range_(value);
        entries_.push_back(
            {value, !known && ir::is_pure(inst.op), known.value_or(ir::everything(inst.type))});
    }

    Range compute(Value value) const {
        const std::span<const Value> operands = function_.operands(value);
        std::array<Range, 3> ranges{};
        std::ranges::transform(operands, ranges.begin(), [&](Value operand) { return range(operand); });
        return ir::range_of(function_.context(), function_[value],
                            operands.empty() ? ir::Type::none : function_[operands[0]].type,
                            std::span(ranges).first(operands.size()));
    }

    const ir::Function& function_;
    Value loop_;
    const OuterRange& outer_range_;
    std::vector<Entry> entries_;
};

} // namespace

std::optional<Trips> count_trips(const ir::Function& function, Value loop, Trips limit,
                                 const OuterRange& outer_range, std::size_t& steps) {
    Slice slice(function, loop, outer_range);
    if (function.repeat_of(loop) == Value::none || !slice.gather()) return std::nullopt;
    for (Trips trips{1, 0}; trips.most <= limit.most && trips.undecided <= limit.undecided; ++trips.most) {
        steps += slice.size();
        const Range again = slice.run_trip(trips.most == 1);
        if (again.highest == 0) return trips;
        if (!again.is_single()) ++trips.undecided;
    }
    return std::nullopt;
}

} // namespace dslc::opt

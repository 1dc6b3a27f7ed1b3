// ptxas knows nothing of a global address's alignment. Here that follows from `align(N)`, from
// `requires(n % 4 == 0)`, and from the arithmetic on the way. Shared accesses it would merge by itself, but
// then with more of its registers in conflicting banks.
#include "dsl/opt/passes.hpp"
#include "dsl/opt/rewriter.hpp"

#include <bit>
#include <set>
#include <tuple>

namespace dslc::opt {
namespace {

constexpr std::int64_t widest_access = 16;

/// For each integer, how many of its lowest bits are surely zero.
class LowZeros {
public:
    explicit LowZeros(const ir::Function& function) : function_(function), zeros_(function.size()) {}

    /// Takes in an integer whose operands have been taken in.
    void note(Value value) {
        zeros_[index(value)] = static_cast<std::uint8_t>(std::min(derive(value), enough));
    }

    int operator[](Value value) const {
        const ir::Inst& inst = function_[value];
        return inst.op == Op::constant
                   ? std::min(std::countr_zero(static_cast<std::uint64_t>(ir::bits_of(inst))), enough)
                   : zeros_[index(value)];
    }

private:
    static constexpr int enough = 8;

    int derive(Value value) const {
        const ir::Inst& inst = function_[value];
        const auto of = [&](std::size_t number) { return (*this)[function_.operand(value, number)]; };
        switch (inst.op) {
        case Op::parameter: return function_.context().parameter_zeros[inst.as<ir::view::Parameter>().number];
        case Op::symbol: return inst.space == ir::Space::shared ? std::countr_zero(16U) : 0;
        case Op::from_generic:
        case Op::extend:
        case Op::truncate: return of(0);
        case Op::add:
        case Op::subtract: return std::min(of(0), of(1));
        case Op::multiply:
        case Op::multiply_wide: return of(0) + of(1);
        case Op::bit_and: return std::max(of(0), of(1));
        case Op::argument: return of_counter(value);
        default: return 0;
        }
    }

    /// A counter keeps the zeros that its start and its steps share. What the loop computes counts as none.
    int of_counter(Value argument) const {
        constexpr int most_steps = 256;
        const auto [loop, number] = function_.as<ir::view::Phi>(argument);
        if (function_.repeat_of(loop) == Value::none) return 0;
        int zeros = (*this)[function_.operand(loop, number)];
        int steps = 0;
        for (Value next = function_.next_argument(loop, number); next != argument;) {
            if (zeros == 0 || function_[next].op != Op::add || ++steps > most_steps) return 0;
            const std::size_t step = function_.operand(next, 0) < loop ? 0 : 1;
            zeros = std::min(zeros, (*this)[function_.operand(next, step)]);
            next = function_.operand(next, 1 - step);
        }
        return zeros;
    }

    const ir::Function& function_;
    std::vector<std::uint8_t> zeros_;
};

/// Finds the accesses that can be one: neighbours off one base, with nothing between them that could tell.
///
/// A run is a list of accesses that may all move to any one of their places. Loads may pass loads, and those
/// of read-only memory may pass stores too. Stores may pass only stores to other offsets from the same base.
class Neighbours {
public:
    Neighbours(const ir::Function& function, const ir::LiveCode& live)
        : function_(function), zeros_(function) {
        for (Value value = ir::Function::first(), last = function.last(); value != last; ++value) {
            if (!live[value]) continue;
            const ir::Inst& inst = function[value];
            if (ir::is_integer(inst.type)) zeros_.note(value);
            if (inst.op == Op::load || inst.op == Op::store)
                meet_access(value);
            else if (open_count_ > 0 && !ir::is_pure(inst.op) && inst.op != Op::result)
                close_all();
        }
    }

    bool any() const { return !groups_.empty(); }
    /// The accesses that this one is merged with, itself included, by rising offset; null if there are none.
    const Values* group_of(Value access) const {
        const std::uint32_t number = group_of_[index(access)];
        return number == 0 ? nullptr : &groups_[number - 1];
    }

private:
    struct Candidate {
        std::uint64_t family; ///< The base, flags and type, which the members of a group share.
        std::int64_t offset;
        Value value;
    };
    using Run = SmallVector<Candidate, 8>;

    struct SpaceRuns {
        Run loads;
        Run stores;
        std::set<std::int64_t> stored_offsets;
    };

    void meet_access(Value value) {
        const ir::Inst& inst = function_[value];
        if (!ir::is_common(inst.space)) return;
        const auto access = function_.as<ir::view::Access>(value);
        const std::int64_t size = scalar_info(access.scalar).size;
        const bool can_merge = access.space != ir::Space::generic && function_.lanes(value) == 1 &&
                               size >= 4 && alignment_of(access.address) > size;
        const Candidate candidate{index(access.address) << 16 | std::size_t{inst.flags} << 8 |
                                      static_cast<std::size_t>(access.scalar),
                                  access.offset, value};
        if (inst.has(ir::flag::read_only)) {
            if (can_merge) add(read_only_, candidate);
            return;
        }
        for (SpaceRuns* runs : {&global_, &shared_}) {
            if (access.space == (runs == &global_ ? ir::Space::shared : ir::Space::global)) continue;
            const bool joins_stores = inst.op == Op::store && can_merge && !runs->stores.empty() &&
                                      runs->stores.back().family == candidate.family &&
                                      !runs->stored_offsets.contains(access.offset);
            if (!joins_stores) close_stores(*runs);
            if (inst.op == Op::store) close(runs->loads);
            if (!can_merge) continue;
            add(inst.op == Op::load ? runs->loads : runs->stores, candidate);
            if (inst.op == Op::store) runs->stored_offsets.insert(access.offset);
        }
    }

    std::int64_t alignment_of(Value address) const {
        return std::min(std::int64_t{1} << zeros_[address], widest_access);
    }

    void add(Run& run, const Candidate& candidate) {
        run.push_back(candidate);
        ++open_count_;
    }

    void close_all() {
        close(read_only_);
        for (SpaceRuns* space : {&global_, &shared_}) {
            close(space->loads);
            close_stores(*space);
        }
    }

    void close_stores(SpaceRuns& runs) {
        if (runs.stores.empty()) return;
        close(runs.stores);
        runs.stored_offsets.clear();
    }

    void close(Run& run) {
        open_count_ -= run.size();
        if (run.size() > 1) form_groups(run);
        run.clear();
    }

    void form_groups(Run& run) {
        std::ranges::sort(run, [](const Candidate& a, const Candidate& b) {
            return std::tie(a.family, a.offset, a.value) < std::tie(b.family, b.offset, b.value);
        });
        const auto is_same_place = [](const Candidate& a, const Candidate& b) {
            return a.family == b.family && a.offset == b.offset;
        };
        run.erase(std::unique(run.begin(), run.end(), is_same_place), run.end());
        for (std::span<const Candidate> rest = run; !rest.empty();) {
            const std::span<const Candidate> group = rest.first(widest_group(rest));
            rest = rest.subspan(group.size());
            if (group.size() == 1) continue;
            group_of_.resize(function_.size());
            Values& members = groups_.emplace_back();
            for (const Candidate& member : group) {
                members.push_back(member.value);
                group_of_[index(member.value)] = static_cast<std::uint32_t>(groups_.size());
            }
        }
    }

    /// How many of these sorted candidates, from the first on, make one aligned access.
    std::size_t widest_group(std::span<const Candidate> sorted) const {
        const Candidate& first = sorted.front();
        const auto access = function_.as<ir::view::Access>(first.value);
        const std::int64_t size = scalar_info(access.scalar).size;
        std::int64_t adjacent = 0;
        for (const Candidate& next : sorted) {
            if (adjacent == widest_access || next.family != first.family ||
                next.offset != first.offset + adjacent)
                break;
            adjacent += size;
        }
        std::int64_t bytes = alignment_of(access.address);
        while (bytes > size && (bytes > adjacent || (first.offset & (bytes - 1)) != 0)) bytes /= 2;
        return static_cast<std::size_t>(bytes / size);
    }

    const ir::Function& function_;
    LowZeros zeros_;
    Run read_only_;
    SpaceRuns global_;
    SpaceRuns shared_;
    std::size_t open_count_ = 0; ///< The candidates in all runs.
    std::vector<Values> groups_;
    std::vector<std::uint32_t> group_of_; ///< Counted from 1.
};

class Merger : public Rewriter {
public:
    Merger(const ir::Function& function, const ir::LiveCode& live, const Neighbours& neighbours)
        : Rewriter(function, live, no_family), neighbours_(neighbours) {}

private:
    /// Loads move up to the first of their group, and stores down to the last.
    void visit(Value value) override {
        const Values* found = neighbours_.group_of(value);
        if (found == nullptr) return Rewriter::visit(value);
        const Values& group = *found;
        ir::Inst inst = source_[group[0]];
        if (value != (inst.op == Op::load ? std::ranges::min(group) : std::ranges::max(group))) return;
        // Neighbours in shared memory may belong to different arrays.
        ir::view::set_alias_class(inst, ir::AliasClass::any);
        ir::view::set_lanes(inst, group.size());
        const Value address = map(source_.as<ir::view::Access>(value).address);
        if (inst.op == Op::load) {
            Values lanes;
            b_.load(inst, address, lanes);
            for (std::size_t lane = 0; lane < group.size(); ++lane) bind(group[lane], lanes[lane]);
            return;
        }
        SmallVector<Value, 5> operands{address};
        for (const Value store : group) operands.push_back(map(source_.as<ir::view::Store>(store).values[0]));
        b_.make(inst, operands);
    }

    const Neighbours& neighbours_;
};

} // namespace

void merge_accesses(Subject& subject) {
    const ir::Function& function = subject.function();
    if (function.context().is_checked) return;
    const Neighbours neighbours(function, subject.live());
    if (neighbours.any()) subject.replace(Merger(function, subject.live(), neighbours).run());
}

} // namespace dslc::opt

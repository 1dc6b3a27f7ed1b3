// Symbolic execution of one thread. The other files of this folder each have a part.
#pragma once

#include "dsl/prove/model/number.hpp"
#include "dsl/prove/model/recurrence.hpp"
#include "dsl/prove/model/survey.hpp"
#include "dsl/prove/model/trace.hpp"

namespace dslc::prover {

class Executor {
public:
    struct Setting {
        const ir::Function& function;
        const contract::Contract& contract;
        const Claim& claim;
        const Launch& launch;
        const Survey& survey;
        /// The shuffles whose results are followed to their uses, since their sources may be absent.
        std::set<ir::Value> watched;
        /// Throws OutOfReach when the time is up.
        std::function<void()> poll;
    };

    explicit Executor(const Setting& setting);
    Trace run() &&;

private:
    using Value = ir::Value;
    using Numbers = std::vector<Number>;

    /// One way out of a construct. Its commits follow the values.
    struct Exit {
        Term guard;
        Numbers values;
    };
    struct Construct {
        Value header;
        Term entry;
        std::vector<Exit> exits{};
        bool is_bypassed = false; ///< Something in it jumps past its end.
    };
    /// What one trip of a loop leaves for the next.
    struct Trip {
        Term continues;
        Numbers next{};
    };
    /// What a local variable holds: the stores to it, in order, on top of zeros or of anything.
    struct Local {
        struct Store {
            Term guard;
            Term offset;
            ScalarType scalar;
            Number value;
        };

        Term is_alive{};
        bool starts_as_zeros = false;
        std::vector<Store> stores{};
    };
    /// One of the places that an address may lead to.
    struct Target {
        Term condition;
        std::optional<std::size_t> region;
        Term offset{};
    };

    // control.cpp
    void run_region(Value first, Value last);
    Value run_construct(Value header);
    void leave(Value target, Term guard, std::span<const Value> values);
    void close_construct();
    void execute(Value value);
    Number leaf(Value value);
    Number pure(Value value);
    Number unmodelled(Value value, std::span<const Number* const> operands);
    void check(Value value);
    void give_any_results(Value value);
    void lose_order(std::string_view what, bool has_addresses);
    void append_commits(Numbers& values) const;
    void take_commits(const Numbers& values);

    const Number& number(Value value);
    Term signed_value(Value value) { return number(value).as_signed(bits_of(value)); }
    int bits_of(Value value) const { return ir::bits_in(function_[value].type); }
    /// Also asks that the value come from no absent lane.
    const Number& used(Value value);
    void require_defined(const Number& number);

    Point here();
    std::size_t know(Term condition, bool is_check = false);
    void require(Term condition, Code code, std::string doubt = {});
    /// The variables that have this variance.
    TermList variables(Variance variance) const;
    Variance every_loop() const { return varies::with_loop(counters_.size()) - varies::with_loop(0); }
    Variance everything() const { return varies::with_threads | varies::with_blocks | every_loop(); }
    /// The value of an instruction, of which it is only known that the arguments decide it.
    Term unknown(Value value, Interval range, TermList arguments);
    Number unknown(Value value, TermList arguments);
    Interval range_of(Value value) const;

    // loops.cpp
    void run_loop(Value header);
    Trip run_trip(Value header, const Numbers& arguments);
    Recurrence find_recurrence(Value header, const Numbers& starts, std::set<std::size_t>& stored_locals);
    bool pays_to_unroll(Value header, const Recurrence& recurrence) const;
    void unroll(Value header, Numbers arguments, Int128 trips);
    void roll(Value header, const Recurrence& recurrence, const std::set<std::size_t>& stored_locals);
    TermList thresholds_of(Value header);
    void forget(const std::set<std::size_t>& locals);
    void forget_all_locals();

    // addresses.cpp
    Number define_array(Value value);
    Number define_local(Value value);
    Number define_table(Value value);
    std::size_t add_region(Region region, Int128 alignment);
    Term window_of(ir::Space space);
    Number element(Value value);
    void find_targets(Term address, Term condition, std::vector<Target>& targets);
    std::vector<Target> targets_of(const Number& address, std::int64_t offset, ir::Space space);
    void lose_target(Term condition, ir::Space space);
    void check_pointer(Value value);

    // memory.cpp
    Access* record(const Target& target, const Number& address, Access access);
    void check_awaited(const Target& target, bool writes);
    void load(Value value);
    Number load_lane(Value lane, const Target& target, ScalarType scalar);
    Number load_local(Value lane, const Local& local, Term offset, ScalarType scalar);
    Number load_table(Value lane, const ir::Table& table, Term offset, ScalarType scalar);
    void store(Value value);
    void atomic(Value value);
    void move_matrices(Value value);
    void keep_result(Access* access, Value value);

    // strides.cpp
    Term stride_of(std::size_t parameter, std::int64_t offset);
    void free_strides(Region& region, const ir::Array& array);
    TermList rows_of(const Region& region, Term offset, const Number& address);
    Term lies_in_row(const Region& region, Term offset, const Number& address, Term bytes);

    // pipelines.cpp
    void asynchronous(Value value);
    Access work_in(ir::Queue queue, std::int64_t size, bool writes) const;
    void copy_async(Value value);
    void signal(Signal::Kind kind, Value mbarrier, Value number);
    Number define_tensor_map(Value value);
    std::optional<std::int64_t> record_box(Value map, std::span<const Value> indices, bool writes);
    void tma_load(Value value);
    void tma_store(Value value);
    void meet_warpgroup(TermList uniform);
    void wgmma(Value value);
    void record_registers(Term offset, Access access);

    // marks.cpp
    void mark(Value value);
    Term team_of(std::size_t lanes) const;
    Term team_of_loop(Value header);

    // warps.cpp
    void barrier(Value value);
    void shuffle(Value value);
    void vote(Value value);
    void match(Value value, Term includes, TermList arguments);
    void reduce(Value value, Term includes, TermList arguments);
    void active_mask(Value value);
    bool is_local_address(Term term) const;
    Term meet_warp(Meeting::Kind kind, Term mask);
    Term has_lane(Term mask, Term lane);
    Term at_lane(Term term, Term lane) const;
    Term is_present(Term lane) const;
    TermList arguments_with(Term more) const;

    const Setting& setting_;
    const ir::Function& function_;
    const Launch& launch_;
    Terms& terms_;
    Trace trace_;

    Numbers numbers_;
    Term guard_;
    Term has_awaited_launch_;     ///< As far as the waits outside loops show.
    std::array<Term, 3> commits_; ///< How many groups the thread has closed, of each kind of work.
    std::uint32_t origin_ = 0;
    std::size_t order_ = 0;
    std::size_t steps_ = 0;
    std::vector<Construct> constructs_;
    /// Nothing is recorded while a loop's body is tried out, to see how its variables change.
    bool is_recording_ = true;
    TermList counters_;              ///< Of the rolled loops around this place,
    std::vector<std::size_t> loops_; ///< and their numbers, if they are recorded.
    std::vector<Int128> unrolled_;   ///< The header and the trip of each unrolled loop around it.
    Int128 copies_ = 1;              ///< How often unrolling repeats it.
    std::map<std::pair<std::vector<Int128>, Value>, std::vector<Term>> unknowns_;

    std::map<std::size_t, std::size_t> map_regions_;
    std::optional<std::size_t> registers_;
    std::map<std::size_t, std::size_t> slot_regions_;
    std::map<std::size_t, std::size_t> table_regions_;
    std::unordered_map<Term, std::size_t, Term::Hash> bases_; ///< From the variable in a region's base.
    std::map<ir::Space, Term> windows_;
    std::map<std::size_t, Local> locals_; ///< By region.
    std::set<std::size_t> stored_locals_;
    bool has_lost_target_ = false; ///< In the last call of targets_of().
    std::map<std::pair<std::size_t, ScalarType>, const Symbol*> contents_; ///< Of regions that are only read.
    std::map<std::pair<std::size_t, std::int64_t>, Term> fields_;          ///< Of the other parameters.
    std::unordered_map<Term, Term, Term::Hash> ballots_; ///< That a ballot's result has Trace::any_lane.
};

} // namespace dslc::prover

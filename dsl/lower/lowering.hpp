// The state of lowering one kernel, and the steps, each group in a file of its own.
#pragma once

#include "dsl/ir/builder.hpp"
#include "dsl/lower/fixed_variables.hpp"
#include "dsl/lower/lower.hpp"
#include "dsl/lower/report.hpp"
#include "dsl/lower/scalars.hpp"

#include <set>
#include <unordered_map>

namespace dslc::lower {

using check::Expr;
using check::ExprKind;
using check::Stmt;
using check::TypeKind;
using ir::Op;
using ir::Value;
using ir::Values;

/// How far apart the elements along a dimension are: `count * bytes`.
struct Stride {
    Value count = Value::none;
    std::int64_t bytes = 0;
};

/// Where a value is in memory.
struct Place {
    ir::Space space = ir::Space::generic;
    Value address = Value::none;
    const check::Type* type = nullptr;
    Values extents;              ///< Of an array: one for each dimension, each in its own type.
    std::vector<Stride> strides; ///< Of a view; an array with none is contiguous.
    std::size_t dimension = 0;   ///< How many indices have led here from the whole array.
    bool is_through_pointer = false;
    bool may_be_misaligned = false;
    ir::Flags cache_hint = 0;
    Report name;
    /// Of a tile's slice: the byte of a panel's row that it starts at, and how far apart the panels are.
    Value column = Value::none;
    std::int64_t panel_bytes = 0;
    std::int64_t slot = -1;         ///< The local variable that holds it.
    std::int64_t shared_array = -1; ///< The shared array that holds a tile or an mbarrier.
};

class Lowering {
public:
    Lowering(const check::Kernel& kernel, Settings settings, ir::Context& context, const Sources& sources,
             Diagnostics& diagnostics);

    ir::Function run() &&;

private:
    // The classes of parallel/ are parts of this one, with state that lasts for a single loop.
    friend class ParallelFor;
    friend class Team;
    void parallel_for(const Stmt& stmt);

    // ---- kernel.cpp: the entry, and bookkeeping
    void bind_parameters();
    Value parameter_scalar(std::size_t number, const check::Type* leaf, std::int64_t offset);
    Place table_place(const check::Variable& table);
    Place new_local(std::string_view name, const check::Type* type, std::int64_t alignment, bool zeroed);
    Place new_local(const check::Variable& variable, bool zeroed);
    Place new_registers(std::string_view name, const check::Type* type, bool zeroed);
    /// Says where the instructions that follow come from.
    void at(Span span);
    [[nodiscard]] DepthGuard nest(Span span);
    /// Counts work that may leave no instruction behind, and throws once the kernel is too large.
    void spend(std::size_t steps);

    // ---- arrays.cpp
    /// Returns the new row of Context::arrays.
    std::size_t add_array(std::string_view name, ir::Space space, std::size_t number, const check::Type* type,
                          std::int64_t alignment);
    /// Gives a row to the local variable that holds the place, if there is one.
    void add_local_array(const Place& place);
    Value argument_array(std::size_t number, const check::Type* type, Value address,
                         std::span<const Value> extents);
    /// With its declared extents, but no address yet.
    Place shaped_place(const check::Variable& variable, ir::Space space);
    Values signed_extents(const Place& array);
    Value unsized_extent(const Place& array, std::size_t number);
    void bind_shared();

    // ---- arguments.cpp: the arrays that a launch passes, and the launch before it
    Place array_parameter(std::size_t number);
    Value stride_in_elements(const Expr& call);
    void await_launch(ir::LaunchWait kind);

    // ---- statements.cpp
    void statement(const Stmt& stmt);
    void declare(const Stmt& stmt);
    void end_lives(std::int64_t first_slot, bool after_jumps);
    void initialize(const Place& place, const Expr& value);
    void if_chain(const Stmt& stmt);
    void loop(const Stmt& stmt);
    void switch_on(const Stmt& stmt);
    void return_from(const Stmt& stmt);
    /// `referent` gets the place that the callee returns, if it returns one.
    Values call(const Expr& expr, Place* referent = nullptr);
    Place returned_place(const Expr& referent);
    Place inline_for_place(const check::Function& callee, Span call);
    std::uint32_t number_of(const check::Function& function);
    Values math_call(const Expr& expr);
    void bind_value(const check::Variable& parameter, const Values& scalars);
    Values inline_body(const check::Function& callee, Span call);

    // ---- expressions.cpp. A value of any type is the list of its scalars and pointers.
    Values values(const Expr& expr);
    Value value(const Expr& expr) { return values(expr)[0]; }
    Values zeros(const check::Type* type);
    Values aggregate(const Expr& expr);
    Values conditional(const Expr& expr);
    Values update(const Expr& expr);
    Values load(const Expr& expr);
    Values conversion(const Expr& expr);
    std::array<Values, 3> operands(const Expr& expr);
    Values operation(const Expr& expr);
    Values bit_cast(const Expr& expr);
    Values lane_by_lane(const Expr& expr, Op op, std::span<const Values> operands);
    Values fused_sum(const Expr& expr);
    Value advance(const Expr& expr);
    Value distance(const Expr& expr);

    // ---- scalars.cpp
    Values to_words(std::span<const Value> lanes, ScalarType type);
    Values converted(Values scalars, const check::Type* from, const check::Type* to);
    Values from_words(std::span<const Value> words, ScalarType type, std::size_t count);

    // ---- halves.cpp
    Values half_arithmetic(Op op, ScalarType type, std::span<const Values> operands);

    // ---- views.cpp
    Stride stride_of(const Place& array, std::size_t dimension);
    Value step(const Place& array, std::size_t dimension, Typed index, Stride stride);
    Place view(const Expr& expr);

    // ---- matrices.cpp: where the elements of tiles, fragments and accumulators are
    Place matrix_element(const Expr& expr);
    Place matrix_view(const Expr& expr);
    Place tile_part(Place tile, Value row, Value column_bytes);
    Value swizzled(const Place& part, Value row, Value column_bytes);
    Place held_run(const Place& matrix, std::int64_t row_block, std::int64_t column_block);
    Value first_row_of_warp(const check::Type* matrix);
    Value held_position(const check::Type* matrix, bool is_column, Value index);
    Value position(const Expr& expr);
    Values repeated_matrix(const Expr& splat);

    // ---- alignment.cpp
    Value about_place(const Expr& expr);

    // ---- joint_calls.cpp
    void joint_call(const Expr& expr);
    void check_whole_team(std::int64_t team, std::string_view callee);

    // ---- matrix_moves.cpp
    void move_matrix(const Expr& expr);
    void check_same_in_warp(const Expr& expr, const Place& tile);
    void move_blocks(Op op, const Place& held, const Place& tile);
    void move_runs(Op op, bool transposes, Value address, std::span<const Place> runs,
                   const check::Type* element);
    void move_elements(Op op, const Place& held, const Place& tile);

    // ---- tensor_cores.cpp
    Values operand_words(const Place& matrix, std::int64_t row_block, std::int64_t step,
                         std::int64_t row_blocks);
    void mma(const Expr& expr);
    void wgmma(const Expr& expr);
    Value descriptor(const Place& tile, bool is_along_rows, std::int64_t step);

    // ---- async.cpp
    void asynchronous(const Expr& expr);
    void on_mbarrier(const Expr& expr);
    void copy_async(const Expr& expr);
    void tma(const Expr& expr);
    void mbarrier_init(const Expr& expr);
    Value rank_in_cluster(const Expr& rank);
    Place peer(const Expr& expr);

    // ---- foreign.cpp
    void print(const Expr& expr, const Values& scalars);
    void assembly(const Expr& expr);

    // ---- places.cpp
    Place place(const Expr& expr, bool may_be_past_end = false);
    Place element(const Expr& expr, bool may_be_past_end);
    Place part(const Place& whole, std::size_t number);
    /// The place's address in another space, which is an error if it is known not to lie there.
    Value address_in(ir::Space space, const Place& place, Span span);
    Values fixed_extents(const check::Type* type);
    Values read(const Place& place);
    void write(const Place& place, const Values& scalars);
    void read_piece(const Place& place, const check::Type* piece, std::int64_t offset, Values& into);
    void write_piece(const Place& place, const check::Type* piece, std::int64_t offset,
                     std::span<const Value> scalars);

    // ---- intrinsics.cpp
    Values intrinsic(const Expr& expr);
    void check_group(Value id, Value threads);
    Values hinted_access(const Expr& expr);
    void prefetch(const Expr& expr);

    // ---- warps.cpp
    Values shuffle(const Expr& expr);
    Value vote(ir::Vote kind, Typed value, Value mask);

    // ---- atomics.cpp
    Values atomic(const Expr& expr);
    Values vector_atomic(ir::view::Atomic atomic, const Values& lanes, bool is_missing);
    Value atomic_by_swapping(const ir::view::Atomic& wanted);

    // ---- integers.cpp
    Values packed_arithmetic(const Expr& expr);
    Value with_carry(const Expr& expr);

    // ---- checks.cpp: what a checked build adds
    std::size_t add_site(Code code, const Report& report);
    void require(Value holds, Code code, const Report& report);
    void check_condition(const Expr& call, Value holds);
    std::string quote(Span span) const;
    void check_bounds(const Place& array, std::span<const Typed> indices, bool may_be_past_end, Report& name);
    void check_slice(const Place& whole, std::span<const Typed> firsts, const Place& slice);
    void check_multiple(const Expr& expr, Typed number, std::int64_t unit, std::string_view rule);
    void check_number(const Expr& expr, Typed number, Value holds, Code code, std::string_view rule);
    void check_access(const Place& place);
    void check_arithmetic(const Expr& expr, std::span<const Typed> operands);
    Value fits(Op op, Value a, Value b);

    /// The function being inlined.
    struct Frame {
        std::uint32_t call = 0; ///< The origin of its call.
        std::uint32_t function = 0;
        std::optional<ir::Builder::Label> returns; ///< None in the kernel.
        bool fuses = true;                         ///< The standard library says itself where it wants that.
        ir::Builder::Label breaks{};
        ir::Builder::Label continues{};
    };

    /// An assignment under way.
    struct Target {
        Place place;
        Values old;
    };

    const check::Kernel& kernel_;
    Settings settings_;
    ir::Context& context_;
    const Sources& sources_;
    Diagnostics& diagnostics_;
    ir::Builder b_;

    std::pmr::monotonic_buffer_resource memory_{16 * 1024}; ///< For tables that only grow.
    std::pmr::unordered_map<const check::Variable*, Place> places_{32, &memory_};
    FixedVariables fixed_{&memory_};
    std::pmr::unordered_map<const check::Function*, std::uint32_t> function_numbers_{&memory_};
    std::unordered_map<const check::Variable*, std::size_t> table_numbers_;
    SmallVector<const check::Type*, 32> slot_types_;
    std::vector<Target> targets_;
    std::span<const std::pair<const Expr*, Place>> stand_ins_; ///< For elements that move in wide accesses.
    Frame frame_;
    const Stmt* shared_loop_ = nullptr;      ///< The `parallel for` under way.
    const Expr* prefetched_ = nullptr;       ///< The element whose indices may be out of bounds.
    std::set<std::int64_t> watched_slots_;   ///< Those of the functions being inlined whose address is taken.
    std::set<std::int64_t> living_slots_;    ///< Those of them whose block has not ended.
    std::set<std::int64_t> multicast_tiles_; ///< By Place::shared_array.
    std::set<std::int64_t> touched_tiles_;   ///< Those that threads read or write themselves.
    int depth_ = 0;
    std::size_t steps_spent_ = 0;
    std::size_t look_count_ = 0;      ///< Of the operations by which a loop may wait for another thread.
    std::size_t long_loop_count_ = 0; ///< Of those that a team shares.
    std::int64_t table_bytes_ = 0;
};

/// Calls `visit(type, offset)` for each scalar, pointer and vector in a type, in order.
template <class Visit>
void for_each_piece(const check::Type* type, std::int64_t offset, const Visit& visit) {
    if (type->is(TypeKind::structure)) {
        for (const check::Member& member : type->members)
            for_each_piece(member.type, offset + member.offset, visit);
    } else if (type->is(TypeKind::array)) {
        for (std::int64_t number = 0; number < type->count; ++number)
            for_each_piece(type->element, offset + number * type->element->size, visit);
    } else if (!type->is(TypeKind::nothing)) {
        visit(type, offset);
    }
}

/// The same for each scalar and pointer, vectors' lanes included.
template <class Visit>
void for_each_leaf(const check::Type* type, const Visit& visit) {
    for_each_piece(type, 0, [&](const check::Type* piece, std::int64_t offset) {
        for (std::int64_t lane = 0; lane < piece->leaves; ++lane)
            visit(piece->lane(), offset + lane * piece->lane()->size);
    });
}

} // namespace dslc::lower

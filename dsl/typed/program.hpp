// The typed program: what the checker makes and lowering reads. Names are resolved, generics instantiated,
// conversions spelled out and constants folded.
#pragma once

#include "dsl/contract/image.hpp"
#include "dsl/ir/fold.hpp"
#include "dsl/source/sources.hpp"
#include "dsl/support/small_vector.hpp"
#include "dsl/typed/types.hpp"

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace dslc::check {

struct Expr;
struct Function;
struct Parallel;
struct SharedDeclaration;

/// The first target that has something. What sm_90a has, later targets lack.
enum class Feature : std::uint8_t { everywhere, sm_80, sm_90, sm_90a };

constexpr Target first_target_with(Feature feature) {
    switch (feature) {
    case Feature::everywhere: break;
    case Feature::sm_80: return {.arch = 80};
    case Feature::sm_90: return {.arch = 90};
    case Feature::sm_90a: return {.arch = 90, .specific = true};
    }
    return {.arch = 0};
}

/// Whether fewer targets have the one feature than the other.
constexpr bool is_rarer(Feature feature, Feature other) {
    const Target a = first_target_with(feature);
    const Target b = first_target_with(other);
    return a.arch != b.arch ? a.arch > b.arch : a.specific && !b.specific;
}

enum class Storage : std::uint8_t {
    local,
    view, ///< Names a place that is elsewhere: a reference, or an array that was passed or bound with `auto`.
    shared,
    table,
    text, ///< A string that `printf` prints.
};

struct Variable {
    std::string_view name;
    Span span;
    const Type* type = nullptr;
    Storage storage = Storage::local;
    bool is_const = false;
    bool may_be_in_memory = false; ///< It is declared `local`.
    std::int64_t alignment = 1;
    /// What the host can compute in its place: for a kernel's scalar parameter, and some `const` locals.
    std::optional<contract::Expr> launch_value;
    /// Of a kernel's array or of a shared one, without the first if that is unsized.
    std::vector<contract::SourceExpr> extents;
    bool is_unsized = false;
    std::size_t strided_dimensions =
        0; ///< How many of a kernel's array's take their strides from the launch.
    const SharedDeclaration* declaration = nullptr;
    contract::UnionPlace in_union{}; ///< Its unions count within the declaration.
    std::vector<std::uint8_t> bytes; ///< A table's contents.
    const Function* owner = nullptr; ///< The function whose calls each make it anew, if any.
    /// Of a `const` local whose initializer holds calls. They run at compile time where a constant is needed.
    const Expr* initializer = nullptr;
};

/// The variables of one `shared` or `extern shared` declaration.
struct SharedDeclaration {
    Span span;
    bool is_dynamic = false;
    std::string owner; ///< The function it stands in; empty at top level.
    std::vector<const Variable*> variables;
};

enum class ExprKind : std::uint8_t {
    // Places: they say where a value is. Operands are listed after each kind.
    variable,
    dereference,    ///< pointer
    element,        ///< array or vector, index
    member,         ///< struct or vector; `number` says which
    slice,          ///< array, the first index in each dimension
    matrix_row,     ///< matrix, index
    matrix_element, ///< matrix_row, index
    matrix_view,    ///< matrix, and for a slice its first row and column
    vectors,        ///< array, whose last dimension is seen as vectors
    peer,           ///< shared place, a block's rank
    temporary,      ///< value, which is put somewhere so that it has a place; `variable` may name that
    referent,       ///< the call of a function that returns a place, perhaps at the end of a sequence
    target,         ///< The place that the `update` around this assigns to.

    // Values.
    error,
    /// A literal, negated or not, has its digits in `text`. A product or a left shift keeps its `op` and
    /// its operands.
    constant,
    float_literal, ///< Of type open_float; `text` has the digits.
    zero,
    load,        ///< place
    address,     ///< place
    length,      ///< array; `number` is the dimension
    position,    ///< matrix in registers, index; `number` is the dimension
    convert,     ///< value; lane by lane for vectors
    bit_cast,    ///< value
    splat,       ///< scalar
    aggregate,   ///< a value for each of the first members, lanes or elements; the rest are zero
    operation,   ///< one to three values of one type, but for a shift's count; `op` says what is done
    advance,     ///< pointer, index; backwards if `op` is subtract
    distance,    ///< pointer, pointer
    conditional, ///< condition, value, value
    sequence,    ///< what is discarded, value
    update,      ///< place, new value
    call,        ///< a place for each view parameter and a value for each other
    math,        ///< floats, for whose lanes the standard library's function `text` is called
    intrinsic,   ///< `op` and `number` are the IR's operation and its kind
};

/// Whether it names all or part of the place that is its first operand, or of that place in another block.
constexpr bool is_part_of_place(ExprKind kind) {
    switch (kind) {
    case ExprKind::element:
    case ExprKind::member:
    case ExprKind::slice:
    case ExprKind::matrix_row:
    case ExprKind::matrix_element:
    case ExprKind::matrix_view:
    case ExprKind::vectors:
    case ExprKind::peer: return true;
    default: return false;
    }
}

constexpr bool is_place(ExprKind kind) {
    switch (kind) {
    case ExprKind::variable:
    case ExprKind::dereference:
    case ExprKind::temporary:
    case ExprKind::referent:
    case ExprKind::target: return true;
    default: return is_part_of_place(kind);
    }
}

using Exprs = SmallVector<const Expr*, 3>;

struct Expr {
    ExprKind kind = ExprKind::error;
    const Type* type = nullptr;
    Span span;
    Exprs operands;
    ir::Op op = ir::Op::nop;
    std::int64_t number = 0; ///< Also a constant's bits, in the IR's form.
    bool is_const = false;   ///< A place that can't be written.
    /// The second operand is evaluated first: in `b < a` written as `a > b`, and in `x += y`, which loads x
    /// last.
    bool right_first = false;
    bool yields_old = false; ///< An update whose value is what the place held before, as in `x++`.
    bool is_cast = false;    ///< The source spells out its type, as in `i32(a * b)`.
    bool is_named = false;   ///< A special register that the source spells out, as in `threadIdx.y`.
    bool calls = false;      ///< It holds a call, or an intrinsic with effects.
    bool may_fold = false;   ///< It holds a call, or a variable that has an `initializer`.
    ir::Order order = ir::Order::relaxed;
    ir::Scope scope = ir::Scope::device;
    const Variable* variable = nullptr;
    const Function* callee = nullptr;
    const ir::Assembly* assembly = nullptr;
    std::string_view text;

    bool is(ExprKind wanted) const { return kind == wanted; }
    bool is_place() const { return check::is_place(kind); }
    bool failed() const { return type->is_error(); }
    const Expr& operator[](std::size_t index) const { return *operands[index]; }
};

/// An operation that both the kernel and the host can evaluate.
struct LaunchOperation {
    ir::Op op;
    contract::ExprOp host;
};
inline constexpr LaunchOperation launch_operations[] = {
    {ir::Op::add, contract::ExprOp::add},
    {ir::Op::subtract, contract::ExprOp::subtract},
    {ir::Op::multiply, contract::ExprOp::multiply},
    {ir::Op::divide, contract::ExprOp::divide},
    {ir::Op::remainder, contract::ExprOp::remainder},
    {ir::Op::ceil_divide, contract::ExprOp::ceil_div},
    {ir::Op::negate, contract::ExprOp::negate},
    {ir::Op::abs, contract::ExprOp::abs},
    {ir::Op::min, contract::ExprOp::min},
    {ir::Op::max, contract::ExprOp::max},
    {ir::Op::bit_and, contract::ExprOp::bit_and},
    {ir::Op::bit_or, contract::ExprOp::bit_or},
    {ir::Op::bit_xor, contract::ExprOp::bit_xor},
    {ir::Op::bit_not, contract::ExprOp::bit_not},
    {ir::Op::shift_left, contract::ExprOp::shift_left},
    {ir::Op::shift_right, contract::ExprOp::shift_right},
    {ir::Op::equal, contract::ExprOp::equal},
    {ir::Op::not_equal, contract::ExprOp::not_equal},
    {ir::Op::less, contract::ExprOp::less},
    {ir::Op::less_equal, contract::ExprOp::less_equal},
};

enum class StmtKind : std::uint8_t {
    block,
    evaluate,
    declare,
    if_chain,
    loop,
    parallel, ///< `body` lists all that it evaluates, and `parallel` says how.
    switch_on,
    break_out,
    continue_on,
    return_value
};

struct Stmt;

/// A branch of an `if` chain or a case of a `switch`. `else` and `default` have no test.
struct Arm {
    const Expr* test = nullptr;
    const Stmt* body = nullptr;
};

struct Stmt {
    StmtKind kind = StmtKind::block;
    Span span;
    /// What is evaluated, returned, switched on or given as initializer; a loop's condition. May be null.
    const Expr* value = nullptr;
    const Variable* variable = nullptr;
    std::vector<const Stmt*> body;
    std::vector<Arm> arms;
    const Expr* step = nullptr;
    bool tests_first = true;
    std::uint8_t unrolling = ir::unroll::automatic;
    bool completes = true; ///< Whether control can reach what follows.
    std::shared_ptr<const Parallel> parallel;
};

/// Something that not every target has.
struct TargetNeed {
    std::string_view what;
    Span span;
    Feature feature;
};

struct Function {
    struct Call {
        const Function* callee;
        Span span;
    };
    struct SharedUse {
        const Variable* variable;
        Span span;
    };

    /// How a function hands back a reference. If its body ends with its only `return`, the caller takes over
    /// that place, with its shape and its bounds. Otherwise the result is a pointer.
    enum class Reference : std::uint8_t { none, place, pointer };

    std::string name; ///< With its generic arguments.
    Span span;
    const Type* result = nullptr;
    /// The object of a member function comes first, as do the values that a lambda has copied.
    std::vector<const Variable*> parameters;
    const Stmt* body = nullptr; ///< Null while it is being checked.
    std::vector<Call> calls;
    std::vector<SharedUse> shared_uses;
    std::vector<TargetNeed> needs;
    bool is_library = false;
    bool measures_addresses = false; ///< It, or a function that it calls, makes a number of a pointer.
    bool widens_products = false;    ///< From 32 bits to 64, itself or in a function that it calls.
    std::uint64_t inlined_calls = 0; ///< Its calls, with those that they make. Saturates.
    Reference reference = Reference::none;
    /// The instances of the lambdas in it, whose bodies name the variables that they capture by reference.
    std::vector<const Function*> lambdas;

    /// For Reference::place.
    const Expr& returned_place() const { return *body->body.back()->value; }
};

struct Kernel {
    Function function;
    contract::Contract contract;
    std::array<int, 3> block{};          ///< Each dimension's size, or 0 if it is not a constant.
    std::vector<const Variable*> shared; ///< Those it reaches, static ones first. dsl/layout places them.
    TargetNeed need{};                   ///< The greatest, its calls included.
    bool awaits_launch = false;          ///< It calls `wait_for_previous`.
    bool starts_next = false;            ///< It calls `start_next`.
    bool is_in_grid_clause = false; ///< While `grid` or `requires` is checked, which only the host evaluates.
};

} // namespace dslc::check

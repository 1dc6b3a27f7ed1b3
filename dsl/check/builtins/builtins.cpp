// The table of built-ins. Tests hold the reference page and the executed kernels against it.
#include "dsl/check/builtins/builtins.hpp"

#include "dsl/check/matrices/matrices.hpp"
#include "dsl/support/format.hpp"
#include "dsl/support/half.hpp"

#include <cfloat>

namespace dslc::check {
namespace {

using Form = Builtin::Form;
using ir::Atomic;
using ir::Barrier;
using ir::Op;
using ir::Queue;
using ir::Shuffle;
using ir::Special;
using ir::Vote;

constexpr std::uint8_t as_kind(auto kind) { return static_cast<std::uint8_t>(kind); }

// clang-format off
constexpr Builtin builtin_table[] = {
    {"threadIdx", Form::axes,  "", 0, 0, nullptr,            Op::special, as_kind(Special::thread_x)},
    {"blockIdx",  Form::axes,  "", 0, 0, nullptr,            Op::special, as_kind(Special::block_x)},
    {"blockDim",  Form::axes,  "", 0, 0, nullptr,            Op::special, as_kind(Special::block_dim_x)},
    {"gridDim",   Form::axes,  "", 0, 0, nullptr,            Op::special, as_kind(Special::grid_dim_x)},
    {"sm_count",  Form::value, "", 0, 0, rules::special,     Op::special, as_kind(Special::sm_count)},
    {"resident_blocks", Form::value, "", 0, 0, rules::resident_blocks, Op::special, as_kind(Special::resident_blocks)},
    {"warpSize",  Form::value, "", 0, 0, rules::warp_size},
    {"arch",      Form::value, "", 0, 0, rules::arch},
    {"INFINITY",  Form::value, "", 0, 0, rules::named_float},
    {"NAN",       Form::value, "", 0, 0, rules::named_float},
    {"global_id", Form::function, "()", 0, 0, rules::global_id},
    {"warp_id",   Form::function, "()", 0, 0, rules::warp_id},
    {"lane_id",   Form::function, "()", 0, 0, rules::special, Op::special, as_kind(Special::lane)},

    {"vec",           Form::type,           "<T, N>", 2, 2},
    {"same",          Form::generic,        "<T, U>", 2, 2},
    {"max_of",        Form::generic,        "<T>",    1, 1},
    {"min_of",        Form::generic,        "<T>",    1, 1},
    {"len",           Form::function,       "(a[, dimension])", 1, 2, rules::length},
    {"stride",        Form::function,       "(a[, dimension])", 1, 2, rules::stride, Op::element},
    {"sizeof",        Form::function,       "(T)",    1, 1, rules::measure},
    {"alignof",       Form::function,       "(T)",    1, 1, rules::measure},
    {"bit_cast",      Form::typed_function, "<T>(x)", 1, 1, rules::bit_cast},
    {"ptr_cast",      Form::typed_function, "<T>(p)", 1, 1, rules::pointer_cast},
    {"as_vec",        Form::typed_function, "<N>(a)", 1, 1, rules::as_vectors},
    {"slice",         Form::shaped_function, "<extents...>(a, firsts...)", 2, 255, rules::slice},
    {"shared_offset", Form::function,       "(p)",    1, 1, rules::shared_offset, Op::from_generic},

    {"min",      Form::function, "(a, b)",         2, 2, rules::on_numbers,  Op::min},
    {"max",      Form::function, "(a, b)",         2, 2, rules::on_numbers,  Op::max},
    {"abs",      Form::function, "(x)",            1, 1, rules::on_numbers,  Op::abs},
    {"clamp",    Form::function, "(x, low, high)", 3, 3, rules::clamp},
    {"ceil_div", Form::function, "(a, b)",         2, 2, rules::on_integers, Op::ceil_divide},
    {"mul_hi",   Form::function, "(a, b)",         2, 2, rules::on_integers, Op::multiply_high},
    {"brev",     Form::function, "(x)",            1, 1, rules::on_integers, Op::reverse_bits},
    {"popc",     Form::function, "(x)",            1, 1, rules::count_bits,  Op::count_ones},
    {"clz",      Form::function, "(x)",            1, 1, rules::count_bits,  Op::leading_zeros},
    {"ffs",      Form::function, "(x)",            1, 1, rules::first_set_bit},
    {"fma",      Form::function, "(a, b, c)",      3, 3, rules::on_floats,   Op::fma},
    {"sqrt",     Form::function, "(x)",            1, 1, rules::on_floats,   Op::sqrt},
    {"floor",    Form::function, "(x)",            1, 1, rules::on_floats,   Op::floor},
    {"ceil",     Form::function, "(x)",            1, 1, rules::on_floats,   Op::ceil},
    {"trunc",    Form::function, "(x)",            1, 1, rules::on_floats,   Op::trunc},
    {"round",    Form::function, "(x)",            1, 1, rules::on_floats,   Op::round},
    {"rint",     Form::function, "(x)",            1, 1, rules::on_floats,   Op::rint},
    {"copysign", Form::function, "(x, sign)",      2, 2, rules::on_floats,   Op::with_sign},
    {"isnan",    Form::function, "(x)",            1, 1, rules::classify,    Op::less_equal},
    {"isinf",    Form::function, "(x)",            1, 1, rules::classify,    Op::equal},
    {"isfinite", Form::function, "(x)",            1, 1, rules::classify,    Op::less},
    {"byte_perm", Form::function, "(a, b, selector)", 3, 3, rules::permute_bytes, Op::permute_bytes},
    {"dp4a",      Form::function, "(a, b, c)",        3, 3, rules::dot_bytes},

    {"dp2a",         Form::function, "(a, b, c)",      3, 3, rules::dot_pairs,        Op::nop, 0},
    {"dp2a_hi",      Form::function, "(a, b, c)",      3, 3, rules::dot_pairs,        Op::nop, 1},
    {"add_sat",      Form::function, "(a, b)",         2, 2, rules::on_packed,        Op::saturating_add},
    {"sub_sat",      Form::function, "(a, b)",         2, 2, rules::on_packed,        Op::saturating_sub},
    {"abs_diff",     Form::function, "(a, b)",         2, 2, rules::on_packed,        Op::byte_distances},
    {"sum_abs_diff", Form::function, "(a, b, c)",      3, 3, rules::sum_of_distances, Op::add_distances},
    {"add_carry",    Form::function, "(a, b, carry)",  3, 3, rules::with_carry,       Op::add_with_carry, 0},
    {"sub_borrow",   Form::function, "(a, b, borrow)", 3, 3, rules::with_carry,       Op::add_with_carry, 1},

    {"rsqrt", Form::function, "(x)",    1, 1, rules::math},
    {"exp",   Form::function, "(x)",    1, 1, rules::math},
    {"exp2",  Form::function, "(x)",    1, 1, rules::math},
    {"expm1", Form::function, "(x)",    1, 1, rules::math},
    {"log",   Form::function, "(x)",    1, 1, rules::math},
    {"log2",  Form::function, "(x)",    1, 1, rules::math},
    {"log1p", Form::function, "(x)",    1, 1, rules::math},
    {"sin",   Form::function, "(x)",    1, 1, rules::math},
    {"cos",   Form::function, "(x)",    1, 1, rules::math},
    {"tan",   Form::function, "(x)",    1, 1, rules::math},
    {"tanh",  Form::function, "(x)",    1, 1, rules::math},
    {"erf",   Form::function, "(x)",    1, 1, rules::math},
    {"atan2", Form::function, "(y, x)", 2, 2, rules::math},
    {"pow",   Form::function, "(x, y)", 2, 2, rules::math},
    {"fmod",  Form::function, "(x, y)", 2, 2, rules::math},
    {"asin",   Form::function, "(x)",    1, 1, rules::math},
    {"acos",   Form::function, "(x)",    1, 1, rules::math},
    {"atan",   Form::function, "(x)",    1, 1, rules::math},
    {"sinh",   Form::function, "(x)",    1, 1, rules::math},
    {"cosh",   Form::function, "(x)",    1, 1, rules::math},
    {"log10",  Form::function, "(x)",    1, 1, rules::math},
    {"cbrt",   Form::function, "(x)",    1, 1, rules::math},
    {"erfc",   Form::function, "(x)",    1, 1, rules::math},
    {"lgamma", Form::function, "(x)",    1, 1, rules::math},
    {"hypot",  Form::function, "(x, y)", 2, 2, rules::math},
    {"ldexp",  Form::function, "(x, n)", 2, 2, rules::scale_by_exponent},
    {"frexp",  Form::function, "(x, &n)", 2, 2, rules::split_exponent},
    {"sincos", Form::function, "(x, &s, &c)", 3, 3, rules::sine_and_cosine},

    {"fast_exp",   Form::function, "(x)",    1, 1, rules::approximate, Op::near_exp2_ftz},
    {"fast_exp2",  Form::function, "(x)",    1, 1, rules::approximate, Op::near_exp2},
    {"fast_exp2_ftz", Form::function, "(x)", 1, 1, rules::approximate, Op::near_exp2_ftz},
    {"fast_log",   Form::function, "(x)",    1, 1, rules::approximate, Op::near_log2},
    {"fast_sin",   Form::function, "(x)",    1, 1, rules::approximate, Op::near_sin},
    {"fast_cos",   Form::function, "(x)",    1, 1, rules::approximate, Op::near_cos},
    {"fast_tanh",  Form::function, "(x)",    1, 1, rules::approximate, Op::near_tanh},
    {"fast_rsqrt", Form::function, "(x)",    1, 1, rules::approximate, Op::near_rsqrt},
    {"fast_div",   Form::function, "(a, b)", 2, 2, rules::approximate, Op::near_divide},
    // For the standard library alone.
    {"_is_checked", Form::function, "()",   0, 0, rules::is_checked,  Op::constant},
    {"_rcp_ftz",   Form::function, "(x)",    1, 1, rules::approximate, Op::near_rcp_ftz},
    {"_rsqrt_ftz", Form::function, "(x)",    1, 1, rules::approximate, Op::near_rsqrt_ftz},
    {"_is_aligned", Form::typed_function, "<BYTES>(place)", 1, 1, rules::about_place, Op::array},
    {"_is_global",  Form::function,       "(place)",        1, 1, rules::about_place, Op::array},
    {"_run_at",     Form::typed_function, "<N>(row, first)", 2, 2, rules::run_at},
    {"_together",   Form::typed_function, "<TEAM>(matrix, agreed...)", 1, 8, rules::together, Op::mark},

    {"sync",       Form::function, "()",                         0, 0, rules::barrier, Op::barrier, as_kind(Barrier::block)},
    {"sync_count", Form::function, "(p)",                        1, 1, rules::barrier, Op::barrier, as_kind(Barrier::count)},
    {"sync_all",   Form::function, "(p)",                        1, 1, rules::barrier, Op::barrier, as_kind(Barrier::all)},
    {"sync_any",   Form::function, "(p)",                        1, 1, rules::barrier, Op::barrier, as_kind(Barrier::any)},
    {"sync_group", Form::function, "(id, threads)",              2, 2, rules::barrier, Op::barrier, as_kind(Barrier::group)},
    {"sync_warp",  Form::function, "([mask])",                   0, 1, rules::barrier, Op::barrier, as_kind(Barrier::warp)},
    {"sync_grid",  Form::function, "()",                         0, 0, rules::on_grid, Op::barrier, as_kind(Barrier::grid)},
    {"wait_for_previous", Form::function, "()",                  0, 0, rules::on_grid, Op::await_launch, as_kind(ir::LaunchWait::plain)},
    {"start_next", Form::function, "()",                         0, 0, rules::on_grid, Op::await_launch, as_kind(ir::LaunchWait::starts_next)},
    {"shfl",       Form::function, "(v, lane[, mask[, width]])", 2, 4, rules::shuffle, Op::shuffle, as_kind(Shuffle::index)},
    {"shfl_up",    Form::function, "(v, n[, mask[, width]])",    2, 4, rules::shuffle, Op::shuffle, as_kind(Shuffle::up)},
    {"shfl_down",  Form::function, "(v, n[, mask[, width]])",    2, 4, rules::shuffle, Op::shuffle, as_kind(Shuffle::down)},
    {"shfl_xor",   Form::function, "(v, n[, mask[, width]])",    2, 4, rules::shuffle, Op::shuffle, as_kind(Shuffle::butterfly)},
    {"ballot",     Form::function, "(p[, mask])",                1, 2, rules::vote,    Op::vote,    as_kind(Vote::ballot)},
    {"warp_any",   Form::function, "(p[, mask])",                1, 2, rules::vote,    Op::vote,    as_kind(Vote::any)},
    {"warp_all",   Form::function, "(p[, mask])",                1, 2, rules::vote,    Op::vote,    as_kind(Vote::all)},

    {"active_mask", Form::function, "()",          0, 0, rules::active_mask,   Op::active_mask},
    {"match_any",   Form::function, "(v[, mask])", 1, 2, rules::combine_lanes, Op::vote, as_kind(Vote::match)},
    {"warp_add",    Form::function, "(v[, mask])", 1, 2, rules::combine_lanes, Op::vote, as_kind(Vote::add)},
    {"warp_min",    Form::function, "(v[, mask])", 1, 2, rules::combine_lanes, Op::vote, as_kind(Vote::min)},
    {"warp_max",    Form::function, "(v[, mask])", 1, 2, rules::combine_lanes, Op::vote, as_kind(Vote::max)},
    {"warp_and",    Form::function, "(v[, mask])", 1, 2, rules::combine_lanes, Op::vote, as_kind(Vote::bit_and)},
    {"warp_or",     Form::function, "(v[, mask])", 1, 2, rules::combine_lanes, Op::vote, as_kind(Vote::bit_or)},
    {"warp_xor",    Form::function, "(v[, mask])", 1, 2, rules::combine_lanes, Op::vote, as_kind(Vote::bit_xor)},

    {"order",        Form::options,  ""},
    {"scope",        Form::options,  ""},
    {"atomic_add",   Form::function, "(p, v[, order[, scope]])",           2, 4, rules::atomic, Op::atomic, as_kind(Atomic::add)},
    {"atomic_sub",   Form::function, "(p, v[, order[, scope]])",           2, 4, rules::atomic_subtract, Op::atomic, as_kind(Atomic::add)},
    {"atomic_min",   Form::function, "(p, v[, order[, scope]])",           2, 4, rules::atomic, Op::atomic, as_kind(Atomic::min)},
    {"atomic_max",   Form::function, "(p, v[, order[, scope]])",           2, 4, rules::atomic, Op::atomic, as_kind(Atomic::max)},
    {"atomic_and",   Form::function, "(p, v[, order[, scope]])",           2, 4, rules::atomic, Op::atomic, as_kind(Atomic::bit_and)},
    {"atomic_or",    Form::function, "(p, v[, order[, scope]])",           2, 4, rules::atomic, Op::atomic, as_kind(Atomic::bit_or)},
    {"atomic_xor",   Form::function, "(p, v[, order[, scope]])",           2, 4, rules::atomic, Op::atomic, as_kind(Atomic::bit_xor)},
    {"atomic_exch",  Form::function, "(p, v[, order[, scope]])",           2, 4, rules::atomic, Op::atomic, as_kind(Atomic::exchange)},
    {"atomic_inc",   Form::function, "(p, last[, order[, scope]])",        2, 4, rules::atomic, Op::atomic, as_kind(Atomic::increment)},
    {"atomic_cas",   Form::function, "(p, expected, v[, order[, scope]])", 3, 5, rules::atomic, Op::atomic, as_kind(Atomic::compare_exchange)},
    {"atomic_load",  Form::function, "(p[, order[, scope]])",              1, 3, rules::atomic, Op::atomic, as_kind(Atomic::load)},
    {"atomic_store", Form::function, "(p, v[, order[, scope]])",           2, 4, rules::atomic, Op::atomic, as_kind(Atomic::store)},
    {"fence",        Form::function, "([order[, scope]])",                 0, 2, rules::fence,  Op::fence},

    {"cache",        Form::options,  ""},
    {"load",         Form::function, "(p[, cache])",                       1, 2, rules::hinted_access, Op::load},
    {"store",        Form::function, "(p, v[, cache])",                    2, 3, rules::hinted_access, Op::store},
    {"prefetch",     Form::function, "(p[, cache])",                       1, 2, rules::prefetch, Op::prefetch},
    {"printf",       Form::function, "(format, values...)",                1, 255, rules::print, Op::print},
    {"clock",        Form::function, "()",                                 0, 0, rules::clock,  Op::clock},
    {"nanosleep",    Form::function, "(nanoseconds)",                      1, 1, rules::sleep,  Op::sleep},
    {"assert",       Form::function, "(condition)",                        1, 1, rules::assertion, Op::check, 0},
    {"any_order",    Form::function, "(f(s, x))",                          1, 1, rules::any_order},
    {"assume",       Form::function, "(condition)",                        1, 1, rules::assertion, Op::check, 1},

    {"tile",           Form::type, "<T, ROWS, COLUMNS>", 3, 3, nullptr, Op::nop, as_kind(Role::tile)},
    {"fragment",       Form::type, "<T, ROWS, COLUMNS>", 3, 3, nullptr, Op::nop, as_kind(Role::fragment)},
    {"right_fragment", Form::type, "<T, ROWS, COLUMNS>", 3, 3, nullptr, Op::nop, as_kind(Role::fragment)},
    {"accumulator",    Form::type, "<T, 64, COLUMNS>",   3, 3, nullptr, Op::nop, as_kind(Role::accumulator)},
    {"tensor_map",     Form::type, "<T, ROWS, COLUMNS>", 3, 3, nullptr, Op::nop, as_kind(Role::tensor_map)},
    {"mbarrier",       Form::type, "",                   0, 0, nullptr, Op::nop, as_kind(Role::mbarrier)},
    {"transposed",   Form::function, "(t)",    1, 1, rules::transposed},
    {"row_of",       Form::function, "(f, i)", 2, 2, rules::position, Op::nop, 0},
    {"column_of",    Form::function, "(f, j)", 2, 2, rules::position, Op::nop, 1},
    {"load_matrix",  Form::function, "(f, t)", 2, 2, rules::move_matrix, Op::load_matrices},
    {"store_matrix", Form::function, "(t, f)", 2, 2, rules::move_matrix, Op::store_matrices},
    {"warpgroup_id", Form::function, "()",     0, 0, rules::warpgroup_id, Op::shuffle, as_kind(Shuffle::index)},
    {"arrive_group", Form::function, "(id, threads)", 2, 2, rules::barrier, Op::barrier, as_kind(Barrier::pass)},

    {"mma",         Form::function,       "(sums, a, b)",         3, 3, rules::mma,        Op::mma,        0, Feature::sm_80},
    {"mma_tf32",    Form::function,       "(sums, a, b)",         3, 3, rules::mma,        Op::mma,        1, Feature::sm_80},
    {"copy_async",  Form::function,       "(to, from[, inside])", 2, 3, rules::copy_async, Op::copy_async, 0, Feature::sm_80},
    {"copy_commit", Form::function,       "()",                   0, 0, rules::commit,     Op::commit, as_kind(Queue::copies), Feature::sm_80},
    {"copy_wait",   Form::typed_function, "<N>()",                0, 0, rules::await,      Op::await,  as_kind(Queue::copies), Feature::sm_80},

    {"mbarrier_init", Form::function,       "(b, arrivals)",           2, 2, rules::mbarrier_init, Op::mbarrier_init, 0, Feature::sm_90},
    {"arrive",        Form::function,       "(b[, rank])",             1, 2, rules::on_mbarrier,   Op::arrive,        0, Feature::sm_90},
    {"wait",          Form::function,       "(b, phase)",              2, 2, rules::on_mbarrier,   Op::wait_phase,    0, Feature::sm_90},
    {"tma_load",      Form::function,       "(t, map, indices..., b)", 5, 8, rules::tma_load,      Op::tma_load,      0, Feature::sm_90},
    {"tma_multicast", Form::function,       "(t, map, indices..., b)", 5, 8, rules::tma_load,      Op::tma_load,      1, Feature::sm_90a},
    {"tma_store",     Form::function,       "(map, indices..., t)",    4, 7, rules::tma_store,     Op::tma_store,     0, Feature::sm_90},
    {"tma_commit",    Form::function,       "()",                      0, 0, rules::commit,  Op::commit,  as_kind(Queue::tma_stores),      Feature::sm_90},
    {"tma_wait",      Form::typed_function, "<N>()",                   0, 0, rules::await,   Op::await,   as_kind(Queue::tma_stores),      Feature::sm_90},
    {"tma_wait_read", Form::typed_function, "<N>()",                   0, 0, rules::await,   Op::await,   as_kind(Queue::tma_store_reads), Feature::sm_90},
    {"cluster_rank",  Form::function,       "()",                      0, 0, rules::special, Op::special, as_kind(Special::cluster_rank),  Feature::sm_90},
    {"sync_cluster",  Form::function,       "()",                      0, 0, rules::barrier, Op::barrier, as_kind(Barrier::cluster),       Feature::sm_90},
    {"peer",          Form::function,       "(x, rank)",               2, 2, rules::peer,          Op::peer,          0, Feature::sm_90},
    {"proxy_fence",   Form::function,       "([scope])",               0, 1, rules::proxy_fence,   Op::proxy_fence,   0, Feature::sm_90},

    {"wgmma",            Form::function,       "(sums, a, b[, add])", 3, 4, rules::wgmma,         Op::wgmma,         0, Feature::sm_90a},
    {"wgmma_tf32",       Form::function,       "(sums, a, b[, add])", 3, 4, rules::wgmma,         Op::wgmma,         1, Feature::sm_90a},
    {"wgmma_commit",     Form::function,       "()",                  0, 0, rules::commit, Op::commit, as_kind(Queue::wgmmas), Feature::sm_90a},
    {"wgmma_wait",       Form::typed_function, "<N>()",               0, 0, rules::await,  Op::await,  as_kind(Queue::wgmmas), Feature::sm_90a},
    {"shrink_registers", Form::typed_function, "<N>()",               0, 0, rules::set_registers, Op::set_registers, 0, Feature::sm_90a},
    {"grow_registers",   Form::typed_function, "<N>()",               0, 0, rules::set_registers, Op::set_registers, 1, Feature::sm_90a},
};
// clang-format on

constexpr syntax::NameIndex builtin_index{std::span(builtin_table)};

const Expr* misuse(Scope& scope, const Builtin& builtin, Span span) {
    if (builtin.form == Form::options)
        return scope.fail(span, formatted("'{}' serves only as a last argument of {}", builtin.name,
                                          builtin.name == "cache" ? "'load', 'store' and 'prefetch'"
                                                                  : "the atomics and 'fence'"));
    return scope.fail(span, formatted("'{0}' is written '{0}{1}'", builtin.name,
                                      builtin.form == Form::axes ? ".x', '.y' or '.z" : builtin.usage));
}

Entity extreme_of(Scope& scope, const Type* type, bool is_max, Span span) {
    if (!type->is(TypeKind::scalar)) {
        if (!type->is_error()) scope.fail(span, formatted("{} has no greatest or least value", type->name));
        return {};
    }
    const double largest = type->is_narrow_float()     ? real_value(type, largest_bits(type->scalar))
                           : type->is(ScalarType::f32) ? FLT_MAX
                                                       : DBL_MAX;
    const Expr* value =
        type->is_float()
            ? make_real(scope, type, is_max ? largest : -largest, span)
            : make_constant(scope, type, is_max ? highest_of(type->scalar) : lowest_of(type->scalar), span);
    return {Entity::Is::constant, type, value->number};
}

Entity vector_of(Scope& scope, const Type* element, syntax::GenericName generic) {
    const std::optional<std::int64_t> lanes =
        check_bounded(scope, generic.arguments()[1], 2, 16, "a vector's length");
    if (!lanes || element->is_error()) return {};
    if (is_vector_shape(element, *lanes)) return Entity::of(scope.types.vector(element, *lanes));
    scope.fail(generic.span(), "a vector has 2, 4, 8 or 16 integers or floats, and at most 32 bytes");
    return {};
}

} // namespace

std::span<const Builtin> builtins() { return builtin_table; }

const Builtin* find_builtin(const syntax::HashedName& name) { return builtin_index.find(name); }

Expr* BuiltinCall::intrinsic(const Type* result, Exprs operands) const {
    if (any_failed(operands)) result = scope.types.error();
    return scope.add(Expr{.kind = ExprKind::intrinsic,
                          .type = result,
                          .span = span(),
                          .operands = std::move(operands),
                          .op = builtin.op,
                          .number = builtin.kind,
                          .calls = !ir::is_pure(builtin.op)});
}

const Expr* check_builtin_call(Scope& scope, const Builtin& builtin, syntax::Call call) {
    const BuiltinCall use{scope, builtin, call};
    const std::size_t generics = use.generics().size();
    const bool has_form = builtin.form == Form::shaped_function ? generics > 0
                          : builtin.form == Form::typed_function
                              ? generics == 1
                              : builtin.form == Form::function && !call.callee().is(Kind::generic);
    if (!has_form || use.size() < builtin.fewest || use.size() > builtin.most)
        return misuse(scope, builtin, call.span());
    scope.need({builtin.name, call.span(), builtin.needs});
    return gather_matrix(scope, builtin.check(use));
}

const Expr* check_builtin_value(Scope& scope, const Builtin& builtin, Node name) {
    return builtin.form == Form::value ? builtin.check({scope, builtin, name})
                                       : misuse(scope, builtin, name.span());
}

const Expr* check_builtin_member(Scope& scope, const Builtin& builtin, syntax::Member member) {
    const std::string_view axis = member.field().text();
    if (builtin.form != Form::axes || (axis != "x" && axis != "y" && axis != "z"))
        return misuse(scope, builtin, member.span());
    return make_special(scope, ir::along(static_cast<Special>(builtin.kind), axis[0] - 'x'), member.span(),
                        true);
}

Entity apply_builtin_generic(Scope& scope, const Builtin& builtin, syntax::GenericName generic) {
    const std::size_t given = generic.arguments().size();
    if ((builtin.form != Form::generic && builtin.form != Form::type) || given != builtin.most) {
        misuse(scope, builtin, generic.span());
        return {};
    }
    if (builtin.form == Form::type && builtin.name != "vec")
        return check_built_in_type(scope, builtin, generic);
    const Type* type = check_value_type(scope, generic.arguments()[0]);
    if (builtin.name == "vec") return vector_of(scope, type, generic);
    if (builtin.name != "same") return extreme_of(scope, type, builtin.name == "max_of", generic.span());
    const Type* other = check_value_type(scope, generic.arguments()[1]);
    return type->is_error() || other->is_error()
               ? Entity{}
               : Entity{Entity::Is::constant, scope.types.boolean(), type == other ? 1 : 0};
}

} // namespace dslc::check

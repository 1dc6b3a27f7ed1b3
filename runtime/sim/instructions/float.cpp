// Float arithmetic. The host's IEEE operations give the GPU's bits; for the `.approx` instructions, the
// host's library gives a result at least as close as the GPU's.
#include "runtime/sim/instructions/float.hpp"

#include "runtime/sim/instructions/lanewise.hpp"

namespace dslc::sim {
namespace {
namespace floating {

// clang-format off
template <class T> T add(T a, T b) { return a + b; }
template <class T> T subtract(T a, T b) { return a - b; }
template <class T> T multiply(T a, T b) { return a * b; }
template <class T> T divide(T a, T b) { return a / b; }
template <class T> T fused(T a, T b, T c) { return std::fma(a, b, c); }
template <class T> T negate(T a) { return -a; }
template <class T> T absolute(T a) { return std::fabs(a); }
template <class T> T reciprocal(T a) { return 1 / a; }
template <class T> T root(T a) { return std::sqrt(a); }
template <class T> T reciprocal_root(T a) { return static_cast<T>(1 / std::sqrt(f64{a})); }
template <class T> T with_sign(T sign, T magnitude) { return std::copysign(magnitude, sign); }
template <class T> T saturate(T a) { return a > 1 ? 1 : a > 0 ? a : 0; }
template <class T> bool is_finite(T a) { return std::isfinite(a); }
template <class T> bool is_infinite(T a) { return std::isinf(a); }
template <class T> bool is_number(T a) { return !std::isnan(a); }
template <class T> bool is_not_number(T a) { return std::isnan(a); }
template <class T> bool is_subnormal(T a) { return std::fpclassify(a) == FP_SUBNORMAL; }
template <class T> bool is_normal(T a) { return std::isnormal(a) || a == 0; }
// clang-format on

/// The hardware multiplies by the reciprocal, and flushes that if it is subnormal.
f32 rough_quotient(f32 a, f32 b) { return std::fabs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b; }
f32 power_of_two(f32 a) { return std::exp2(a); }
f32 logarithm(f32 a) { return std::log2(a); }
f32 sine(f32 a) { return std::sin(a); }
f32 cosine(f32 a) { return std::cos(a); }
f32 hyperbolic_tangent(f32 a) { return std::tanh(a); }

/// A NaN loses to a number, and -0 is less than +0.
template <class T, bool is_maximum>
T extreme(T a, T b) {
    if (std::isnan(a)) return b;
    if (std::isnan(b)) return a;
    const bool a_is_less = a == b ? std::signbit(a) : a < b;
    return a_is_less == is_maximum ? b : a;
}

template <bool is_maximum>
f32 extreme_or_nan(f32 a, f32 b) {
    return std::isunordered(a, b) ? a + b : extreme<f32, is_maximum>(a, b);
}

template <class T>
void add_rows(InstructionTable& table) {
    const std::string type = name_of<T>();
    table.add("add", type, common_row<add<T>>());
    table.add("sub", type, common_row<subtract<T>>());
    table.add("mul", type, common_row<multiply<T>>());
    table.add("div", type, common_row<divide<T>, sizeof(T) == 4>());
    table.add("fma", type, common_row<fused<T>>());
    table.add("mad", type, common_row<fused<T>>());
    table.add("neg", type, common_row<negate<T>, sizeof(T) == 4>());
    table.add("abs", type, common_row<absolute<T>, sizeof(T) == 4>());
    table.add("min", type, common_row<extreme<T, false>, sizeof(T) == 4>());
    table.add("max", type, common_row<extreme<T, true>, sizeof(T) == 4>());
    table.add("rcp", type, row_of<reciprocal<T>>);
    table.add("rcp.approx", type, row_of<reciprocal<T>>);
    table.add("sqrt", type, row_of<root<T>>);
    table.add("rsqrt.approx", type, row_of<reciprocal_root<T>>);
    table.add("copysign", type, row_of<with_sign<T>>);
    table.add("testp.finite", type, row_of<is_finite<T>>);
    table.add("testp.infinite", type, row_of<is_infinite<T>>);
    table.add("testp.number", type, row_of<is_number<T>>);
    table.add("testp.notanumber", type, row_of<is_not_number<T>>);
    table.add("testp.normal", type, row_of<is_normal<T>>);
    table.add("testp.subnormal", type, row_of<is_subnormal<T>>);
    table.add("saturate", type, row_of<saturate<T>>); // The step behind `.sat`.
}

} // namespace floating
} // namespace

void add_float_rows(InstructionTable& table) {
    floating::add_rows<f32>(table);
    floating::add_rows<f64>(table);
    table.add("min.NaN", "f32", row_of<floating::extreme_or_nan<false>>);
    table.add("max.NaN", "f32", row_of<floating::extreme_or_nan<true>>);
    table.add("div.approx", "f32", row_of<floating::rough_quotient>);
    table.add("div.full", "f32", row_of<floating::divide<f32>>);
    table.add("sqrt.approx", "f32", row_of<floating::root<f32>>);
    table.add("ex2.approx", "f32", row_of<floating::power_of_two>);
    table.add("lg2.approx", "f32", row_of<floating::logarithm>);
    table.add("sin.approx", "f32", row_of<floating::sine>);
    table.add("cos.approx", "f32", row_of<floating::cosine>);
    table.add("tanh.approx", "f32", row_of<floating::hyperbolic_tangent>);
    table.add("flush", "f32", common_row<flush_subnormal>()); // The step behind `.ftz`.
}

} // namespace dslc::sim

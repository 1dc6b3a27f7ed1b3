// Every operator, built-in and conversion on edge values. The device, the checker's folder and the
// optimiser's folder must each give what the host's C++ gives.
#include "common/devices.hpp"

#include <bit>
#include <cmath>
#include <limits>

namespace dslc::test {
namespace {

__extension__ using Exact = __int128;

/// Any scalar in 64 bits: a float as a double's, an integer extended by its sign.
template <class T>
std::uint64_t packed(T value) {
    if constexpr (std::is_floating_point_v<T>)
        return std::bit_cast<std::uint64_t>(std::isnan(value) ? std::nan("") : static_cast<double>(value));
    else
        return static_cast<std::uint64_t>(static_cast<Exact>(value));
}

template <class T>
std::string type_name() {
    if constexpr (std::is_same_v<T, bool>)
        return "bool";
    else
        return (std::is_floating_point_v<T> ? "f"
                : std::is_signed_v<T>       ? "i"
                                            : "u") +
               std::to_string(8 * sizeof(T));
}

template <class T>
std::vector<T> edge_values() {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_floating_point_v<T>)
        return {0,
                T(-0.0),
                1,
                T(-2.5),
                T(0.5),
                std::nextafter(T(0.5), T(0)),
                T(300.7),
                T(-40000),
                T(3e9),
                T(1e19),
                Limits::denorm_min(),
                Limits::max(),
                -Limits::infinity(),
                Limits::quiet_NaN()};
    else
        return {T(0),          T(1),         T(2), T(7), T(31), T(-1), T(-7), T(0x1234567890abcdef),
                Limits::max(), Limits::min()};
}

/// An expression of `a` and `b`, and what it gives for some of their values.
struct Probe {
    std::string type;
    std::string expression;
    std::vector<std::uint64_t> operands; ///< a, b, a, b...
    std::vector<std::uint64_t> results;
};

/// `reference` gives nothing where the language has a fault.
template <class T>
Probe probe(const std::string& expression, auto reference) {
    Probe made{type_name<T>(), expression};
    const bool is_binary = expression.find(" b") != std::string::npos;
    for (const T a : edge_values<T>()) {
        for (const T b : is_binary ? edge_values<T>() : std::vector<T>{T(0)}) {
            const std::optional result = reference(a, b);
            if (!result) continue;
            made.operands.insert(made.operands.end(), {packed(a), packed(b)});
            made.results.push_back(packed(*result));
        }
    }
    return made;
}

class Operations : public OnEachDevice {
protected:
    /// One kernel for all the probes, since the driver takes a while over each.
    void verify(const std::vector<Probe>& probes) {
        std::vector<std::uint64_t> operands;
        std::vector<std::pair<const Probe*, std::size_t>> rows;
        std::string source = R"(
            u64 pack<T>(T x) {
                static if (same<T, f32> || same<T, f64>) return isnan(x) ? 0x7ff8000000000000 : bit_cast<u64>(f64(x));
                else return u64(x);
            }
            kernel k(const u64 x[n][2], u64 y[n][3], i32 n) block(1) {)";
        for (const Probe& one : probes) {
            const std::string range = "i32 i = " + std::to_string(rows.size()) + "; i < " +
                                      std::to_string(rows.size() + one.results.size());
            source +=
                "unroll(1) for (" + range + "; i++)" + statement(one, "", "x[i][0]", "x[i][1]", "y[i][0]");
            for (std::size_t at = 0; at < one.results.size(); ++at) {
                const std::string a = std::to_string(one.operands[2 * at]) + "u";
                const std::string b = std::to_string(one.operands[2 * at + 1]) + "u";
                const std::string row = "y[" + std::to_string(rows.size()) + "]";
                source += statement(one, "const ", a, b, row + "[1]") + statement(one, "", a, b, row + "[2]");
                rows.emplace_back(&one, at);
            }
            operands.insert(operands.end(), one.operands.begin(), one.operands.end());
        }
        const auto count = static_cast<std::int64_t>(rows.size());
        auto y = device().zeros<std::uint64_t>({count, 3});
        load(source + "}", {.checked = false}).kernel("k")(device().upload(operands, {count, 2}), y);

        const std::vector<std::uint64_t> got = y.download();
        for (std::size_t at = 0; at < got.size(); ++at) {
            const auto [one, number] = rows[at / 3];
            EXPECT_EQ(got[at], one->results[number])
                << one->type << " " << one->expression << ", way " << at % 3 << std::hex << ", a = 0x"
                << one->operands[2 * number] << ", b = 0x" << one->operands[2 * number + 1];
        }
    }

    template <class T>
    void verify_integers() {
        using Unsigned = std::make_unsigned_t<T>;
        constexpr int width = 8 * sizeof(T);
        const auto fitting = [](Exact exact) {
            return std::is_unsigned_v<T> || exact == T(exact) ? std::optional(T(exact)) : std::nullopt;
        };
        const auto dividing = [=](T a, T b, auto divide) {
            return b != 0 && fitting(Exact{a} / b) ? fitting(divide(Exact{a}, Exact{b})) : std::nullopt;
        };
        const auto shifting = [](T count, auto shift) {
            return Unsigned(count) < width ? std::optional(T(shift())) : std::nullopt;
        };
        const auto product = [](T a, T b) { return std::is_signed_v<T> ? Exact{a} * b : Exact(T(a * b)); };
        verify({
            probe<T>("a + b", [=](T a, T b) { return fitting(Exact{a} + b); }),
            probe<T>("a - b", [=](T a, T b) { return fitting(Exact{a} - b); }),
            probe<T>("a * b", [=](T a, T b) { return fitting(product(a, b)); }),
            probe<T>("a / b", [=](T a, T b) { return dividing(a, b, std::divides()); }),
            probe<T>("a % b", [=](T a, T b) { return dividing(a, b, std::modulus()); }),
            probe<T>("ceil_div(a, b)",
                     [=](T a, T b) {
                         return dividing(a, b, [](Exact x, Exact y) {
                             return x / y + (x % y != 0 && (x < 0) == (y < 0) ? 1 : 0);
                         });
                     }),
            probe<T>("a << b", [=](T a, T b) { return shifting(b, [=] { return Unsigned(a) << b; }); }),
            probe<T>("a >> b", [=](T a, T b) { return shifting(b, [=] { return a >> b; }); }),
            probe<T>(
                "(a & b) + 0u ^ (~a | b)",
                [](T a, T b) { return std::conditional_t<width == 32, Unsigned, T>((a & b) ^ (~a | b)); }),
            probe<T>("(a < b) + 2 * (a <= b) + 4 * (a == b)",
                     [](T a, T b) { return (a < b) + 2 * (a <= b) + 4 * (a == b); }),
            probe<T>("min(a, b)", [](T a, T b) { return std::min(a, b); }),
            probe<T>("max(a, b)", [](T a, T b) { return std::max(a, b); }),
            probe<T>("mul_hi(a, b)",
                     [](T a, T b) {
                         return T(__extension__ static_cast<unsigned __int128>(Exact{a}) * Exact{b} >> width);
                     }),
            probe<T>("a / 8 + a % 8", [](T a, T) { return T(a / 8 + a % 8); }),
            probe<T>("a / 7", [](T a, T) { return T(a / 7); }),
            probe<T>("a % 1000", [](T a, T) { return T(a % 1000); }),
            probe<T>("a / -3", [](T a, T) { return T(a / T(-3)); }),
            probe<T>("a % -16", [](T a, T) { return T(a % T(-16)); }),
            probe<T>("(a & 0x7fffffff) / 641", [](T a, T) { return T((a & 0x7fffffff) / 641); }),
            probe<T>("a / 2147483647", [](T a, T) { return T(a / 2147483647); }),
            probe<T>("a % 4 == 0", [](T a, T) { return a % 4 == 0; }),
            probe<T>("-a", [=](T a, T) { return fitting(-Exact{a}); }),
            probe<T>("abs(a)", [=](T a, T) { return fitting(Exact{a} < 0 ? -Exact{a} : a); }),
            probe<T>("popc(a)", [](T a, T) { return std::popcount(Unsigned(a)); }),
            probe<T>("clz(a)", [](T a, T) { return std::countl_zero(Unsigned(a)); }),
            probe<T>("ffs(a)", [](T a, T) { return a == 0 ? 0 : std::countr_zero(Unsigned(a)) + 1; }),
        });
    }

    template <class T>
    void verify_floats() {
        const auto least = [](T a, T b) { return a == b ? (std::signbit(a) ? a : b) : std::fmin(a, b); };
        verify({
            probe<T>("a + b", std::plus()),
            probe<T>("a - b", std::minus()),
            probe<T>("a * b", std::multiplies()),
            probe<T>("a / b", std::divides()),
            probe<T>("fma(a, b, a)", [](T a, T b) { return std::fma(a, b, a); }),
            probe<T>("(a < b) + 2 * (a >= b) + 4 * (a != b)",
                     [](T a, T b) { return (a < b) + 2 * (a >= b) + 4 * (a != b); }),
            probe<T>("min(a, b)", least),
            probe<T>("max(a, b)", [=](T a, T b) { return -least(-a, -b); }),
            probe<T>(
                "copysign(a, b)",
                [](T a, T b) { return std::isnan(b) ? std::nullopt : std::optional(std::copysign(a, b)); }),
            probe<T>("a / 4", [](T a, T) { return a / 4; }),
            probe<T>("-a", [](T a, T) { return -a; }),
            probe<T>("abs(a)", [](T a, T) { return std::abs(a); }),
            probe<T>("sqrt(a)", [](T a, T) { return std::sqrt(a); }),
            probe<T>("floor(a)", [](T a, T) { return std::floor(a); }),
            probe<T>("ceil(a)", [](T a, T) { return std::ceil(a); }),
            probe<T>("trunc(a)", [](T a, T) { return std::trunc(a); }),
            probe<T>("round(a)", [](T a, T) { return std::round(a); }),
            probe<T>("rint(a)", [](T a, T) { return std::rint(a); }),
            probe<T>("isnan(a) + 2 * isinf(a)",
                     [](T a, T) { return (std::isnan(a) ? 1 : 0) + (std::isinf(a) ? 2 : 0); }),
        });
    }

private:
    static std::string statement(const Probe& one, const std::string& qualifier, const std::string& a,
                                 const std::string& b, const std::string& place) {
        const auto unpacked = [&](const std::string& bits) {
            return one.type + (one.type[0] == 'f' ? "(bit_cast<f64>(u64(" + bits + ")))" : "(" + bits + ")");
        };
        return "{ " + qualifier + one.type + " a = " + unpacked(a) + ", b = " + unpacked(b) + "; " + place +
               " = pack(" + one.expression + "); }\n";
    }
};
DSLC_ON_EACH_DEVICE(Operations);

TEST_P(Operations, I32) { verify_integers<std::int32_t>(); }
TEST_P(Operations, U32) { verify_integers<std::uint32_t>(); }
TEST_P(Operations, I64) { verify_integers<std::int64_t>(); }
TEST_P(Operations, U64) { verify_integers<std::uint64_t>(); }
TEST_P(Operations, F32) { verify_floats<float>(); }
TEST_P(Operations, F64) { verify_floats<double>(); }

/// A float becomes an integer by truncating and saturating, and NaN becomes 0. All else is as in C++.
template <class To, class From>
To converted(From value) {
    if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>)
        return std::isnan(value)
                   ? 0
                   : static_cast<To>(std::clamp<long double>(value, std::numeric_limits<To>::min(),
                                                             std::numeric_limits<To>::max()));
    else
        return static_cast<To>(value);
}

template <class... Types>
struct EveryPair {
    template <class From>
    static void add_from(std::vector<Probe>& probes) {
        (probes.push_back(
             probe<From>(type_name<Types>() + "(a)", [](From a, From) { return converted<Types>(a); })),
         ...);
    }
    static void add(std::vector<Probe>& probes) { (add_from<Types>(probes), ...); }
};

TEST_P(Operations, Conversions) {
    std::vector<Probe> probes;
    EveryPair<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
              std::int64_t, std::uint64_t, float, double>::add(probes);
    verify(probes);
}

} // namespace
} // namespace dslc::test

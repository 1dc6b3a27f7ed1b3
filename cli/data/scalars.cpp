#include "cli/data/scalars.hpp"

#include "cli/errors.hpp"
#include "support/format.hpp"
#include "support/scalar.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>
#include <type_traits>

namespace dslc::cli {
namespace {

/// Calls `action` with a zero of the C++ type that stands for `type`.
template <class Action>
auto with_native_type(ScalarType type, Action action) {
    switch (type) {
    case ScalarType::boolean: return action(bool{});
    case ScalarType::i8: return action(std::int8_t{});
    case ScalarType::i16: return action(std::int16_t{});
    case ScalarType::i32: return action(std::int32_t{});
    case ScalarType::i64: return action(std::int64_t{});
    case ScalarType::u8: return action(std::uint8_t{});
    case ScalarType::u16: return action(std::uint16_t{});
    case ScalarType::u32: return action(std::uint32_t{});
    case ScalarType::u64: return action(std::uint64_t{});
    case ScalarType::f32: return action(float{});
    case ScalarType::f64: return action(double{});
    }
    throw InternalError("an unknown scalar type");
}

template <class T>
T read_native(const std::byte* from) {
    if constexpr (std::is_same_v<T, bool>) {
        return *from != std::byte{0}; // A file or a kernel may have left any byte there.
    } else {
        T value;
        std::memcpy(&value, from, sizeof value);
        return value;
    }
}

template <class T>
void write_native(T value, std::byte* to) {
    std::memcpy(to, &value, sizeof value);
}

std::optional<Int128> exact_integer(const Scalar& value) {
    const double* real = std::get_if<double>(&value);
    if (real && (std::trunc(*real) != *real || std::abs(*real) > 0x1p64)) return std::nullopt;
    return std::visit([](auto held) { return static_cast<Int128>(held); }, value);
}

template <class T>
std::optional<T> convert_if_fits(const Scalar& value) {
    if constexpr (std::is_floating_point_v<T>) {
        const T rounded = std::visit([](auto held) { return static_cast<T>(held); }, value);
        if (std::isinf(rounded) && !std::isinf(std::get<double>(value))) return std::nullopt;
        return rounded;
    } else {
        using Range = std::numeric_limits<T>;
        const std::optional<Int128> whole = exact_integer(value);
        if (!whole || *whole < Int128{Range::min()} || *whole > Int128{Range::max()}) return std::nullopt;
        return static_cast<T>(*whole);
    }
}

/// Like std::from_chars, but the number must be the whole text.
template <class T, class... Base>
std::errc read_whole(std::string_view text, T& value, Base... base) {
    const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
    return end == text.data() + text.size() ? status : std::errc::invalid_argument;
}

std::optional<Scalar> parse_integer(std::string_view text) {
    const bool negative = text.starts_with('-');
    if (negative) text.remove_prefix(1);
    const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
    if (hexadecimal) text.remove_prefix(2);

    std::uint64_t magnitude = 0;
    if (read_whole(text, magnitude, hexadecimal ? 16 : 10) != std::errc{}) return std::nullopt;
    if (!negative) return magnitude;
    if (magnitude > std::uint64_t{1} << 63) return std::nullopt;
    return static_cast<std::int64_t>(0 - magnitude);
}

/// Reads a float in its own precision, since going through a wider one would round twice.
template <class T>
std::errc parse_real(std::string_view text, Scalar& value) {
    T real = 0;
    const std::errc status = read_whole(text, real);
    value = double{real};
    return status;
}

std::errc parse_number(ScalarType type, std::string_view text, Scalar& value) {
    if (type == ScalarType::boolean && (text == "true" || text == "false")) {
        value = text == "true";
        return {};
    }
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    if (type == ScalarType::f32) return parse_real<float>(text, value);
    if (type == ScalarType::f64) return parse_real<double>(text, value);
    if (const std::optional<Scalar> whole = parse_integer(text)) {
        value = *whole;
        return {};
    }
    // 1e6 is a handy way to write an integer, as far as a double holds integers exactly.
    const std::errc status = parse_real<double>(text, value);
    const bool is_inexact = status == std::errc{} && std::abs(std::get<double>(value)) >= 0x1p53;
    return is_inexact ? std::errc::result_out_of_range : status;
}

} // namespace

Scalar load_scalar(ScalarType type, const std::byte* from) {
    return with_native_type(type, [&]<class T>(T) -> Scalar {
        const T value = read_native<T>(from);
        if constexpr (std::is_same_v<T, bool>)
            return value;
        else if constexpr (std::is_floating_point_v<T>)
            return double{value};
        else if constexpr (std::is_signed_v<T>)
            return std::int64_t{value};
        else
            return std::uint64_t{value};
    });
}

bool store_scalar(ScalarType type, const Scalar& value, std::byte* to) {
    return with_native_type(type, [&]<class T>(T) {
        const std::optional<T> converted = convert_if_fits<T>(value);
        if (converted) write_native(*converted, to);
        return converted.has_value();
    });
}

void store_count(ScalarType type, std::uint64_t count, std::byte* to) {
    if (type == ScalarType::boolean) count %= 2;
    with_native_type(type, [&]<class T>(T) { write_native(static_cast<T>(count), to); });
}

void parse_scalar(ScalarType type, std::string_view text, std::byte* to) {
    Scalar value;
    const std::errc status = parse_number(type, text, value);
    if (status == std::errc::invalid_argument)
        throw DataError(formatted("'{}' is not a value of type {}", text, to_string(type)));
    if (status != std::errc{} || !store_scalar(type, value, to))
        throw DataError(formatted("{} does not fit {}", text, to_string(type)));
}

void append_scalar(std::string& text, ScalarType type, const std::byte* from) {
    with_native_type(type, [&]<class T>(T) {
        const T value = read_native<T>(from);
        if constexpr (std::is_same_v<T, bool>) {
            text += value ? "true" : "false";
        } else if (std::isnan(value)) {
            text += "nan"; // Its sign differs between devices and means nothing.
        } else {
            std::array<char, 32> digits{};
            text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
        }
    });
}

} // namespace dslc::cli

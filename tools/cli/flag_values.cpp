#include "tools/cli/flag_values.hpp"

#include "dsl/support/format.hpp"
#include "dsl/support/scalar.hpp"
#include "tools/cli/data/scalars.hpp"
#include "tools/cli/errors.hpp"

#include <dslc/prove.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <sstream>

namespace dslc::cli {
namespace {

std::optional<std::int64_t> parse_count(std::string_view text) {
    std::int64_t count = 0;
    const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (status != std::errc{} || end != text.data() + text.size() || count < 0) return std::nullopt;
    return count;
}

} // namespace

std::size_t parse_bytes(const std::string& text) {
    if (const std::optional<std::int64_t> bytes = parse_count(text)) return static_cast<std::size_t>(*bytes);
    throw UsageError(formatted("--shared takes a count of bytes, not '{}'", text));
}

std::uint64_t parse_u64(std::string_view flag, std::string_view what, std::uint64_t least,
                        const std::string& text) {
    std::uint64_t number = 0;
    try {
        parse_scalar(ScalarType::u64, text, reinterpret_cast<std::byte*>(&number));
        if (number >= least) return number;
    } catch (const DataError&) { // The message below names the flag.
    }
    throw UsageError(formatted("{} takes {} from {} to 2^64 - 1, not '{}'", flag, what, least, text));
}

double parse_seconds(const std::string& text) {
    double seconds = 0;
    const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), seconds);
    if (status == std::errc{} && end == text.data() + text.size() && seconds > 0) return seconds;
    throw UsageError(formatted("--timeout takes a number of seconds above 0, not '{}'", text));
}

void parse_tolerance(const std::string& text, std::map<ScalarType, double>& tolerances) {
    const std::size_t sign = text.find('=');
    const bool has_type = sign != std::string::npos;
    const std::optional<ScalarType> type = scalar_named(text.substr(0, sign));
    double tolerance = 0;
    const auto [end, status] =
        std::from_chars(text.data() + (has_type ? sign + 1 : 0), text.data() + text.size(), tolerance);
    if (status != std::errc{} || end != text.data() + text.size() || !(tolerance >= 0) || (has_type && !type))
        throw UsageError(
            formatted("--tolerance takes a number from 0 up, as in 0.01 or bf16=0.05, not '{}'", text));
    for (const ScalarInfo& one : scalar_table)
        if (has_type ? one.type == type : is_any_float(one.type)) tolerances[one.type] = tolerance;
}

std::map<std::string, std::string> parse_variant(const std::string& text) {
    std::map<std::string, std::string> variant;
    std::istringstream words(text);
    for (std::string word; words >> word;) {
        const std::size_t sign = word.find('=');
        if (sign == std::string::npos || !variant.emplace(word.substr(0, sign), word.substr(sign + 1)).second)
            throw UsageError(formatted(
                "--only takes one value for each constant, as in 'TILE=64 SPLIT=2', not '{}'", text));
    }
    return variant;
}

std::string parse_fault(const std::string& text) {
    const std::vector<std::string> codes = provable_faults();
    if (std::ranges::count(codes, text) > 0) return text;
    throw UsageError(formatted("--skip takes one of {}, not '{}'", joined(codes, ", "), text));
}

std::vector<std::int64_t> parse_strides(const std::string& text) {
    std::vector<std::int64_t> strides;
    for (std::size_t first = 0; first <= text.size();) {
        const std::size_t end = std::min(text.find(',', first), text.size());
        const std::optional<std::int64_t> stride =
            parse_count(std::string_view(text).substr(first, end - first));
        if (!stride)
            throw UsageError(formatted("--strides takes counts of elements, as in q=96,8, not '{}'", text));
        strides.push_back(*stride);
        first = end + 1;
    }
    return strides;
}

Dim3 parse_dim3(std::string_view flag, const std::string& text, Dim3 size) {
    std::string_view rest = text;
    for (std::int64_t* const extent : {&size.x, &size.y, &size.z}) {
        const std::size_t comma = rest.find(',');
        const std::optional<std::int64_t> count = parse_count(rest.substr(0, comma));
        if (!count) break;
        *extent = *count;
        if (comma == std::string_view::npos) return size;
        rest.remove_prefix(comma + 1);
    }
    throw UsageError(formatted("{} takes X, X,Y or X,Y,Z, not '{}'", flag, text));
}

DeviceChoice parse_device(const std::string& text) {
    if (text == "auto") return {DeviceChoice::Kind::automatic};
    if (text == "sim") return {DeviceChoice::Kind::simulator};
    if (text == "sim:fast") return {.kind = DeviceChoice::Kind::simulator, .is_fast = true};
    if (text == "gpu") return {DeviceChoice::Kind::gpu};
    const std::optional<std::int64_t> index =
        text.starts_with("gpu:") ? parse_count(text.substr(4)) : std::nullopt;
    if (index && *index <= INT32_MAX) return {DeviceChoice::Kind::gpu, static_cast<int>(*index)};
    throw UsageError(formatted("--device takes auto, gpu, gpu:N, sim or sim:fast, not '{}'", text));
}

Request::Emit parse_emit(const std::string& text) {
    constexpr std::array<std::string_view, 5> forms{"ptx", "json", "header", "cubin", "ir"};
    const auto* form = std::ranges::find(forms, text);
    if (form != forms.end()) return static_cast<Request::Emit>(form - forms.begin());
    throw UsageError(formatted("--emit takes ptx, json, header, cubin or ir, not '{}'", text));
}

Assignment parse_assignment(std::string_view form, const std::string& text) {
    const std::size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos)
        throw UsageError(formatted("expected {}, found '{}'", form, text));
    return {text.substr(0, equals), text.substr(equals + 1)};
}

} // namespace dslc::cli

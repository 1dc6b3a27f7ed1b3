// Reads the value of one flag. Each throws UsageError, which says what the flag takes.
#pragma once

#include "tools/cli/request.hpp"

namespace dslc::cli {

std::size_t parse_bytes(const std::string& text);
/// Takes what a u64 parameter does, such as 1e9 and 0xff.
std::uint64_t parse_u64(std::string_view flag, std::string_view what, std::uint64_t least,
                        const std::string& text);
double parse_seconds(const std::string& text);
/// "bf16=0.05" sets that type's, and "0.05" that of each float type.
void parse_tolerance(const std::string& text, std::map<ScalarType, double>& tolerances);
/// "TILE=64 SPLIT=2", as a report names a variant.
std::map<std::string, std::string> parse_variant(const std::string& text);
std::string parse_fault(const std::string& text);
/// `size` gives the axes that are left out.
Dim3 parse_dim3(std::string_view flag, const std::string& text, Dim3 size = {});
std::vector<std::int64_t> parse_strides(const std::string& text);
DeviceChoice parse_device(const std::string& text);
Request::Emit parse_emit(const std::string& text);
Assignment parse_assignment(std::string_view form, const std::string& text);

} // namespace dslc::cli

#include "dsl/contract/targets.hpp"

#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"

#include <dslc/error.hpp>

#include <algorithm>
#include <array>
#include <charconv>

namespace dslc::contract {
namespace {

struct Architecture {
    int arch;
    std::string_view ptx_version;
    std::size_t shared_per_sm;
    std::size_t reserved_shared_per_block;
    int threads_per_sm;
    int blocks_per_sm;
    std::string_view specific_ptx_version{}; ///< Of the `a` form, if there is one.
};

/// Oldest first. The limits do not grow with the number.
constexpr std::array<Architecture, 12> architectures{{
    {75, "6.3", 65'536, 0, 1024, 16},
    {80, "7.0", 167'936, 1024, 2048, 32},
    {86, "7.1", 102'400, 1024, 1536, 16},
    {87, "7.4", 167'936, 1024, 1536, 16},
    {88, "9.0", 102'400, 1024, 1536, 16},
    {89, "7.8", 102'400, 1024, 1536, 24},
    {90, "7.8", 233'472, 1024, 2048, 32, "8.0"},
    {100, "8.6", 233'472, 1024, 2048, 32, "8.6"},
    {103, "8.8", 233'472, 1024, 2048, 32, "8.8"},
    {110, "9.0", 233'472, 1024, 1536, 24, "9.0"},
    {120, "8.7", 102'400, 1024, 1536, 24, "8.7"},
    {121, "8.8", 102'400, 1024, 1536, 24, "8.8"},
}};

Limits limits_of(const Architecture& row) {
    return {.shared_per_block = row.shared_per_sm - row.reserved_shared_per_block,
            .shared_per_sm = row.shared_per_sm,
            .reserved_shared_per_block = row.reserved_shared_per_block,
            .threads_per_block = 1024,
            .threads_per_sm = row.threads_per_sm,
            .blocks_per_sm = row.blocks_per_sm,
            .registers_per_sm = 65'536};
}

std::string name_of(const Architecture& row) { return Target{.arch = row.arch}.name(); }

std::string names_of(const Architecture& row) {
    return row.specific_ptx_version.empty() ? name_of(row) : formatted("{0}, {0}a", name_of(row));
}

const Architecture* find_architecture(std::string_view name) {
    const bool is_specific = name.ends_with('a');
    if (is_specific) name.remove_suffix(1);
    constexpr std::string_view prefix = "sm_";
    if (!name.starts_with(prefix) || name.starts_with("sm_0")) return nullptr;
    int arch = 0;
    const char* const end = name.data() + name.size();
    if (std::from_chars(name.data() + prefix.size(), end, arch).ptr != end) return nullptr;
    const auto* row = std::ranges::find(architectures, arch, &Architecture::arch);
    return row == architectures.end() || (is_specific && row->specific_ptx_version.empty()) ? nullptr : row;
}

[[noreturn]] void refuse_target(std::string_view name) {
    if (name.ends_with('a') || name.ends_with('f')) {
        const std::string_view plain = name.substr(0, name.size() - 1);
        if (find_architecture(plain) != nullptr)
            throw CompileError(to_string(Code::target),
                               formatted("dslc has no target '{}'; use {}", name, plain));
    }
    throw CompileError(to_string(Code::target), formatted("unknown architecture '{}'; dslc knows {}", name,
                                                          joined(architectures, ", ", names_of)));
}

} // namespace

std::string_view lowest_ptx_version(const Target& target) {
    const Architecture* row = find_architecture(target.name());
    if (row == nullptr) refuse_target(target.name());
    return target.specific ? row->specific_ptx_version : row->ptx_version;
}

bool is_supported(int capability) { return capability >= architectures.front().arch; }

Target target_for_device(int capability, const Limits& reported) {
    const auto* newer = std::ranges::upper_bound(architectures, capability, {}, &Architecture::arch);
    if (!is_supported(capability))
        throw DeviceError(to_string(Code::device),
                          formatted("the GPU has compute capability {}.{}, and dslc needs {} or newer",
                                    capability / 10, capability % 10, name_of(*newer)));
    return {.arch = std::prev(newer)->arch, .limits = reported};
}

} // namespace dslc::contract

namespace dslc {

Target Target::named(std::string_view name) {
    const auto* row = contract::find_architecture(name);
    if (row == nullptr) contract::refuse_target(name);
    return {.arch = row->arch, .limits = contract::limits_of(*row), .specific = name.ends_with('a')};
}

std::string Target::name() const { return "sm_" + std::to_string(arch) + (specific ? "a" : ""); }

} // namespace dslc

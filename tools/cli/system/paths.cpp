#include "tools/cli/system/paths.hpp"

#include <charconv>
#include <string>

#include <linux/magic.h>
#include <sys/vfs.h>

namespace dslc::cli {
namespace {

namespace fs = std::filesystem;

fs::path folder_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

bool lies_in_proc(const fs::path& path) {
    struct statfs system {};
    return statfs(folder_of(path).c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

} // namespace

fs::path follow_links(fs::path path) {
    constexpr int most_links = 40;
    std::error_code ignored;
    for (int hop = 0; hop < most_links && fs::is_symlink(path, ignored) && !lies_in_proc(path); ++hop)
        path = path.parent_path() / fs::read_symlink(path, ignored);
    return path;
}

bool names_open_file(const fs::path& path) { return lies_in_proc(follow_links(path)); }

std::optional<int> own_descriptor(const fs::path& path) {
    const fs::path end = follow_links(path);
    const std::string name = end.filename();
    int descriptor = 0;
    const auto [rest, status] = std::from_chars(name.data(), name.data() + name.size(), descriptor);
    if (status != std::errc{} || rest != name.data() + name.size()) return std::nullopt;
    for (const char* own : {"/proc/self/fd", "/proc/thread-self/fd"})
        if (std::error_code ignored; fs::equivalent(folder_of(end), own, ignored)) return descriptor;
    return std::nullopt;
}

bool is_same_regular_file(const fs::path& a, const fs::path& b) {
    std::error_code ignored;
    if (fs::exists(a, ignored)) return fs::is_regular_file(a, ignored) && fs::equivalent(a, b, ignored);
    const fs::path first = follow_links(a), second = follow_links(b);
    return first.filename() == second.filename() &&
           fs::equivalent(folder_of(first), folder_of(second), ignored);
}

} // namespace dslc::cli

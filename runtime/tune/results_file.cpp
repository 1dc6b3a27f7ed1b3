#include "runtime/tune/results_file.hpp"

#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace dslc::tuning {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t most_file_bytes = std::uintmax_t{256} << 20;

[[noreturn]] void throw_errno() { throw std::system_error(errno, std::generic_category()); }

struct CloseStream {
    void operator()(std::FILE* file) const { std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseStream>;

OpenFile open_file(const fs::path& path, const char* mode) {
    OpenFile file(std::fopen(path.c_str(), mode));
    if (!file) throw_errno();
    return file;
}

/// Empty if there is no file. Throws std::system_error, also for a pipe or a device, which might never end.
std::string text_in(const fs::path& path) {
    if (!fs::exists(path)) return {};
    const auto bytes = fs::file_size(path);
    if (bytes > most_file_bytes) throw std::system_error(std::make_error_code(std::errc::file_too_large));
    const OpenFile file = open_file(path, "rbe");
    std::string text; // The file may have been replaced since its size was asked.
    std::array<char, 4096> chunk{};
    while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get()))
        text.append(chunk.data(), count);
    if (std::ferror(file.get()) != 0) throw_errno();
    return text;
}

/// Writes under a name that no file has: `stem`, or else that with a number.
fs::path write_new_file(const std::string& stem, const std::string& text) {
    for (int number = 1;; ++number) {
        fs::path path = number == 1 ? stem : formatted("{}{}", stem, number);
        const OpenFile file(std::fopen(path.c_str(), "wbxe"));
        if (!file && errno == EEXIST) continue;
        if (!file) throw_errno();
        if (std::fwrite(text.data(), 1, text.size(), file.get()) == text.size() &&
            std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0)
            return path;
        const int cause = errno;
        std::remove(path.c_str());
        throw std::system_error(cause, std::generic_category());
    }
}

void replace_file(const fs::path& path, const std::string& text) {
    const fs::path draft = write_new_file(path.string() + ".draft", text);
    if (struct stat old{}; stat(path.c_str(), &old) == 0) chmod(draft.c_str(), old.st_mode & 0777);
    if (std::rename(draft.c_str(), path.c_str()) == 0) return;
    const int cause = errno;
    std::remove(draft.c_str());
    throw std::system_error(cause, std::generic_category());
}

/// The lock is the folder's, since the file is replaced and a lock file would be left lying. It ends with the
/// process. On a file system without locks, writers that meet may lose a result, but damage nothing.
OpenFile lock_folder(const fs::path& folder) {
    OpenFile lock = open_file(folder, "re");
    while (flock(fileno(lock.get()), LOCK_EX) != 0 && errno == EINTR) {
    }
    return lock;
}

/// Follows links, even to a file that is not there yet.
fs::path file_behind(fs::path path) {
    for (int depth = 0; depth < 40 && fs::is_symlink(path); ++depth)
        path = path.parent_path() / fs::read_symlink(path);
    return fs::weakly_canonical(fs::absolute(path));
}

Diagnostic file_warning(const std::string& path, std::string_view problem, std::string consequence) {
    return {.severity = Severity::warning,
            .code = to_string(Code::tuning),
            .message = formatted("the tuning file '{}' {}", path, problem),
            .notes = {{.message = std::move(consequence)}}};
}

} // namespace

Results read_results(const std::string& path, const Subject& subject, std::vector<Diagnostic>& warnings) {
    const std::string consequence =
        formatted("kernel '{}' runs with its defaults until it is tuned", subject.kernel);
    Results results;
    try {
        if (fs::exists(path)) results = parse_results(text_in(path));
    } catch (const Error& error) {
        warnings.push_back(file_warning(path, error.diagnostics().front().message, consequence));
    } catch (const std::system_error& error) {
        warnings.push_back(file_warning(path, "can't be read: " + error.code().message(), consequence));
    }
    const bool was_edited =
        std::ranges::any_of(results, [&](const Result& one) { return one.subject.is_edit_of(subject); });
    std::erase_if(results, [&](const Result& one) { return !one.subject.is_same_code(subject); });
    const bool has_other_default = drop_if_contradicted(results, subject);
    if (results.empty() && (was_edited || has_other_default))
        warnings.push_back(file_warning(
            path, formatted("is stale: kernel '{}' has changed since it was tuned", subject.kernel),
            consequence));
    return results;
}

bool save_result(const std::string& path, const Result& result, std::vector<Diagnostic>& warnings) {
    const std::string consequence = "these results are not kept";
    try {
        const fs::path file = file_behind(path);
        fs::create_directories(file.parent_path());
        const OpenFile lock = lock_folder(file.parent_path());
        const std::string old = text_in(file);
        if (fs::exists(file) && access(file.c_str(), W_OK) != 0) throw_errno();
        Results results;
        try {
            if (!old.empty()) results = parse_results(old);
        } catch (const ForeignText&) {
            throw;
        } catch (const Error& error) {
            if (file.extension() != ".json") throw; // It was probably never a tuning file.
            const fs::path copy = write_new_file(file.string() + ".damaged", old);
            warnings.push_back(
                file_warning(path, error.diagnostics().front().message,
                             formatted("it starts anew, and '{}' has what it held", copy.string())));
        }
        merge(results, result);
        replace_file(file, to_json(results));
        return true;
    } catch (const Error& error) {
        warnings.push_back(file_warning(path, error.diagnostics().front().message, consequence));
    } catch (const std::system_error& error) {
        warnings.push_back(file_warning(path, "can't be written: " + error.code().message(), consequence));
    }
    return false;
}

} // namespace dslc::tuning

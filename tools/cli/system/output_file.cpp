#include "tools/cli/system/output_file.hpp"

#include "dsl/support/format.hpp"
#include "tools/cli/errors.hpp"
#include "tools/cli/system/paths.hpp"

#include <cerrno>
#include <cstring>

#include <fcntl.h>
#include <unistd.h>

namespace dslc::cli {
namespace {

namespace fs = std::filesystem;

/// Shares the descriptor's position and mode. Opening its name anew would start at the file's beginning.
FileHandle open_descriptor(int descriptor) {
    const int flags = fcntl(descriptor, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) {
        errno = EBADF;
        return nullptr;
    }
    const int copy = dup(descriptor);
    return FileHandle(copy < 0 ? nullptr : fdopen(copy, "wb"));
}

} // namespace

OutputFile::OutputFile(fs::path path) : path_(std::move(path)) {
    std::error_code ignored;
    const fs::file_status old = fs::status(path_, ignored);
    if (const std::optional<int> descriptor = own_descriptor(path_)) {
        file_ = open_descriptor(*descriptor);
    } else if (old.type() == fs::file_type::not_found) {
        open_draft();
    } else if (old.type() == fs::file_type::regular && !names_open_file(path_)) {
        if (access(path_.c_str(), W_OK) != 0) fail();
        open_draft();
        fs::permissions(draft_, old.permissions(), ignored);
    } else {
        file_.reset(std::fopen(path_.c_str(), "ab"));
    }
    if (!file_) fail();
}

OutputFile::~OutputFile() {
    if (!draft_.empty()) std::remove(draft_.c_str());
}

void OutputFile::check_writable(const fs::path& path) {
    std::error_code ignored;
    if (fs::is_fifo(path, ignored)) return; // Its reader would take the trial for the whole output.
    const OutputFile trial(path);
}

void OutputFile::open_draft() {
    destination_ = follow_links(path_); // Renaming onto a link would leave its target as it was.
    for (int attempt = 0; !file_; ++attempt) {
        draft_ = destination_.parent_path() / formatted(".dslc-{}-{}.tmp", getpid(), attempt);
        file_.reset(std::fopen(draft_.c_str(), "wbx"));
        if (!file_ && errno != EEXIST) fail();
    }
}

void OutputFile::write(std::span<const std::byte> bytes) {
    if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail();
}

void OutputFile::close() {
    if (file_ && std::fclose(file_.release()) != 0) fail();
}

void OutputFile::commit() {
    close();
    if (!draft_.empty() && std::rename(draft_.c_str(), destination_.c_str()) != 0) fail();
    draft_.clear();
}

void OutputFile::fail() const {
    const char* const reason = std::strerror(errno);
    throw FileError(formatted("can't write '{}': {}", path_.string(), reason));
}

void write_standard_output(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
        throw FileError(formatted("can't write to standard output: {}", std::strerror(errno)));
}

} // namespace dslc::cli

// Writing files and standard output. Failures are FileErrors that give the system's reason.
#pragma once

#include "tools/cli/system/file_handle.hpp"

#include <cstddef>
#include <filesystem>
#include <span>
#include <string_view>

namespace dslc::cli {

/// A file that is written whole or not at all. The bytes go to a draft beside it, which `commit` renames and
/// the destructor otherwise removes. A device, a pipe or an open file such as /dev/stdout can't be replaced,
/// and is written directly, after what it holds.
class OutputFile {
public:
    explicit OutputFile(std::filesystem::path path);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    /// Throws if the file could not be written, without touching it. Spares a long run a late failure.
    static void check_writable(const std::filesystem::path& path);

    void write(std::span<const std::byte> bytes);
    void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
    /// Ends the writing. A full disk shows here at the latest, so close every file before committing any.
    void close();
    void commit();

private:
    void open_draft();
    [[noreturn]] void fail() const;

    std::filesystem::path path_;        ///< As the user spelled it.
    std::filesystem::path destination_; ///< Where its links lead.
    std::filesystem::path draft_;       ///< Empty if there is none.
    FileHandle file_;
};

void write_standard_output(std::string_view text);

} // namespace dslc::cli

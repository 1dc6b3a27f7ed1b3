// Reading files and standard input. Failures are FileErrors that give the system's reason.
#pragma once

#include "tools/cli/system/file_handle.hpp"

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

namespace dslc::cli {

class InputFile {
public:
    explicit InputFile(std::filesystem::path path);

    /// Gives the count of bytes read, which falls short only at the end of the file.
    std::size_t read(std::span<std::byte> bytes);
    /// Unknown for a pipe.
    std::optional<std::size_t> bytes_left() const;

private:
    [[noreturn]] void fail() const;

    std::filesystem::path path_;
    FileHandle file_;
};

std::string read_standard_input();

} // namespace dslc::cli

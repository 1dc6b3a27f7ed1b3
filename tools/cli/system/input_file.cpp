#include "tools/cli/system/input_file.hpp"

#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"
#include "tools/cli/errors.hpp"

#include <array>
#include <cerrno>
#include <cstring>

#include <sys/stat.h>

namespace dslc::cli {

InputFile::InputFile(std::filesystem::path path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "rb")) {
    if (!file_) fail();
}

std::size_t InputFile::read(std::span<std::byte> bytes) {
    if (bytes.empty()) return 0;
    const std::size_t count = std::fread(bytes.data(), 1, bytes.size(), file_.get());
    if (std::ferror(file_.get())) fail();
    return count;
}

std::optional<std::size_t> InputFile::bytes_left() const {
    struct stat status {};
    if (fstat(fileno(file_.get()), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
    return status.st_size - std::ftell(file_.get());
}

void InputFile::fail() const {
    const char* const reason = std::strerror(errno);
    throw FileError(formatted("can't read '{}': {}", path_.string(), reason));
}

std::string read_standard_input() {
    constexpr std::size_t longest = 1 << 26; // As for any source. An endless pipe must not take all memory.
    std::string text;
    std::array<char, 1 << 14> piece{};
    while (const std::size_t count = std::fread(piece.data(), 1, piece.size(), stdin)) {
        text.append(piece.data(), count);
        if (text.size() > longest)
            throw Error(to_string(Code::limit), "standard input is longer than 64 MiB");
    }
    if (std::ferror(stdin)) throw FileError(formatted("can't read standard input: {}", std::strerror(errno)));
    return text;
}

} // namespace dslc::cli

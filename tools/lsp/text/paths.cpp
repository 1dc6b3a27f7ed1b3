#include "tools/lsp/text/paths.hpp"

#include "dsl/source/sources.hpp"
#include "dsl/support/format.hpp"
#include "runtime/compile/parsed.hpp"
#include "tools/lsp/text/positions.hpp"

#include <cerrno>
#include <charconv>
#include <filesystem>
#include <fstream>

namespace dslc::lsp {

std::string path_of_uri(std::string_view uri) {
    std::string_view rest;
    for (const std::string_view start : {"file:/", "file:///", "file://localhost/"})
        if (uri.starts_with(start)) rest = uri.substr(start.size() - 1);
    if (rest.empty() || rest.starts_with("//")) return formatted("<{}>", uri);
    std::string path;
    while (!rest.empty()) {
        unsigned char byte = 0;
        const bool is_escape = rest[0] == '%' && rest.size() >= 3 &&
                               std::from_chars(&rest[1], &rest[1] + 2, byte, 16).ptr == &rest[1] + 2;
        path += is_escape ? static_cast<char>(byte) : rest[0];
        rest.remove_prefix(is_escape ? 3 : 1);
    }
    return path;
}

std::string uri_of_path(std::string_view path) {
    std::string uri = "file://";
    for (const char c : path) {
        if ((is_in_word(c) && (c & 0x80) == 0) || c == '/' || c == '.' || c == '-' || c == '~')
            uri += c;
        else
            uri += formatted("%{:02X}", static_cast<unsigned>(static_cast<unsigned char>(c)));
    }
    return uri;
}

std::string identity_of(const std::string& path) {
    return is_on_disk(path) ? pipeline::identity_of(path).string() : path;
}

std::error_code read_regular_file(const std::string& path, std::string& text) {
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    if (error) return error;
    if (size > Sources::max_bytes) return std::make_error_code(std::errc::file_too_large);
    std::ifstream file(path, std::ios::binary);
    if (!file) return {errno, std::generic_category()};
    text.resize(size);
    file.read(text.data(), static_cast<std::streamsize>(size));
    text.resize(static_cast<std::size_t>(file.gcount()));
    return {};
}

} // namespace dslc::lsp

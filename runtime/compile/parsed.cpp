#include "runtime/compile/parsed.hpp"

#include "dsl/std/library.hpp"
#include "dsl/support/format.hpp"
#include "parser/parser.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

namespace dslc::pipeline {
namespace {

namespace fs = std::filesystem;

constexpr int max_import_depth = 64;

struct CloseFile {
    void operator()(std::FILE* file) const { std::fclose(file); }
};

/// Stops just past the most that a source may hold, since a device or a pipe may never end.
std::error_code read_file(const fs::path& path, std::string& text) {
    const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "rb"));
    std::array<char, 4096> chunk{};
    while (file && text.size() <= Sources::max_bytes) {
        const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get());
        if (count == 0) break;
        text.append(chunk.data(), count);
    }
    return !file || std::ferror(file.get()) != 0 ? std::error_code(errno, std::generic_category())
                                                 : std::error_code();
}

/// One name for a file, however the imports reach it.
fs::path identity_of(const fs::path& path) {
    std::error_code error;
    const fs::path resolved = fs::weakly_canonical(path, error);
    return error ? path : resolved;
}

} // namespace

std::string read_source(const fs::path& path) {
    std::string text;
    if (const std::error_code error = read_file(path, text))
        throw CompileError(to_string(Code::file),
                           formatted("can't read '{}': {}", path.string(), error.message()));
    return text;
}

Parsed::Parsed(std::string_view source, const Options& options) {
    add_file(options.file_name, source, 0);
    for (const auto& [name, value] : options.defines)
        unit_.defines.emplace_back(name,
                                   parser::parse_value(sources_.add(formatted("<value of {}>", name), value),
                                                       sources_, tree_, diagnostics_));
    diagnostics_.throw_if_failed();
    unit_.parse_library = [this](const std::string& path) { return library_file(path); };
}

void Parsed::add_file(const std::string& name, std::string_view text, int depth) {
    const syntax::Node file = parser::parse_file(sources_.add(name, text), sources_, tree_, diagnostics_);
    for (const syntax::Node declaration : file.children())
        if (declaration.is(syntax::Kind::import) && !syntax::is_library_import(declaration))
            import_file(declaration, depth + 1);
    for (const syntax::Node declaration : file.children()) unit_.declarations.push_back(declaration);
}

void Parsed::import_file(syntax::Node import, int depth) {
    const Span span = import[0].span();
    // A source with no imports never touches the file system.
    if (imported_.empty()) imported_.insert(identity_of(sources_.file(0).name));
    const fs::path path =
        fs::path(sources_.file_of(span).name).parent_path() / syntax::string_value(import[0]);
    if (!imported_.insert(identity_of(path)).second) return;
    imports_.push_back(path.string());
    if (depth > max_import_depth)
        diagnostics_.exceed(span, formatted("imports nest more than {} deep", max_import_depth));

    std::string text;
    if (const std::error_code error = read_file(path, text))
        diagnostics_.error(Code::file, span,
                           formatted("can't read '{}': {}", path.string(), error.message()));
    else
        add_file(path.string(), text, depth);
}

std::optional<syntax::Node> Parsed::library_file(const std::string& path) {
    if (const auto known = library_.find(path); known != library_.end()) return known->second;
    const std::span<const LibraryFile> files = library_files();
    const auto file = std::ranges::find(files, path, &LibraryFile::path);
    if (file == files.end()) return std::nullopt;
    // The checker may have errors of its own under way, which must not end this parse.
    Diagnostics separate(sources_);
    return library_[path] =
               parser::parse_file(sources_.add(path, file->text, true), sources_, tree_, separate);
}

syntax::Node Parsed::kernel_name(std::string_view text) {
    if (const auto known = kernel_names_.find(text); known != kernel_names_.end()) return known->second;
    const syntax::Node name =
        parser::parse_value(sources_.add("<kernel name>", text), sources_, tree_, diagnostics_);
    return kernel_names_.emplace(text, name).first->second;
}

} // namespace dslc::pipeline

#include "runtime/compile/parsed.hpp"

#include "dsl/support/format.hpp"
#include "parser/parser.hpp"

#include <algorithm>
#include <array>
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

ImportReader reader_of(const std::map<std::string, std::string>& texts) {
    return [&texts](const fs::path& path, std::string& text) {
        if (const auto known = texts.find(path.string()); known != texts.end()) text = known->second;
        return std::error_code();
    };
}

} // namespace

fs::path identity_of(const fs::path& path) {
    std::error_code error;
    const fs::path resolved = fs::weakly_canonical(path, error);
    return error ? path : resolved;
}

std::string read_source(const fs::path& path) {
    std::string text;
    if (const std::error_code error = read_file(path, text))
        throw CompileError(to_string(Code::file),
                           formatted("can't read '{}': {}", path.string(), error.message()));
    return text;
}

Parsed::Parsed(std::string_view source, const Options& options, ImportReader read_import)
    : read_import_(std::move(read_import)) {
    if (!read_import_ && options.imports) read_import_ = reader_of(*options.imports);
    add_file(options.file_name, source, 0);
    correct_guesses();
    for (const ParsedFile& file : files_) {
        errors_.insert(errors_.end(), file.errors.begin(), file.errors.end());
        add_damage(file.damage);
    }
    for (const std::size_t file : file_order_)
        for (const syntax::Node declaration : files_[file].tree.root().children())
            unit_.declarations.push_back(declaration);
    std::ranges::sort(unit_.damage.declarations, {}, &Span::begin);
    for (const ParsedFile& file : files_) library_.read_named_in(file.tree);
    for (const auto& [name, value] : options.defines) add_define(name, value);
}

void Parsed::add_file(const std::string& name, std::string_view text, int depth) {
    const SourceFile& source = sources_.add(name, text);
    files_.push_back({parser::parse_declarations(source, source.text, sources_), &source});
    const ParsedFile& file = files_.back();
    const std::size_t number = files_.size() - 1;
    can_be_checked_ = can_be_checked_ && !file.is_abandoned;

    const syntax::Nodes declarations = file.tree.root().children();
    for (const syntax::Node declaration : declarations)
        if (declaration.is(syntax::Kind::import) && can_be_checked_) import_file({declaration}, depth + 1);
    file_order_.push_back(number);
}

/// Parses a file again if it took a name for a generic that another file declares as a value.
void Parsed::correct_guesses() {
    if (files_.size() == 1 || !can_be_checked_ ||
        std::ranges::all_of(files_, [](const ParsedFile& file) { return file.guesses.empty(); }))
        return;
    std::set<std::string_view> values;
    for (const ParsedFile& file : files_) parser::add_exported_values(*file.source, sources_, values);
    for (ParsedFile& file : files_) {
        if (std::ranges::none_of(file.guesses, [&](std::string_view name) { return values.contains(name); }))
            continue;
        file = {parser::parse_declarations(*file.source, file.source->text, sources_, values), file.source};
        can_be_checked_ = can_be_checked_ && !file.is_abandoned;
    }
}

void Parsed::add_damage(const syntax::Damage& damage) {
    syntax::Damage& all = unit_.damage;
    all.declarations.insert(all.declarations.end(), damage.declarations.begin(), damage.declarations.end());
    all.lost_names.insert(damage.lost_names.begin(), damage.lost_names.end());
    all.may_have_lost_any_name = all.may_have_lost_any_name || damage.may_have_lost_any_name;
}

void Parsed::import_file(syntax::Import import, int depth) {
    const Span span = import.path().span();
    const std::string name = syntax::string_value(import.path());
    if (import.is_of_library()) {
        if (!library_.import_file(name))
            refuse_import(Code::file, span, formatted("the standard library has no '{}'", name));
        return;
    }
    // A source with no imports never touches the file system.
    if (imported_.empty()) imported_.insert(identity_of(sources_.file(0).name));
    const fs::path path = fs::path(sources_.file_of(span).name).parent_path() / name;
    if (!imported_.insert(identity_of(path)).second) return;
    imports_.push_back(path.string());
    if (depth > max_import_depth) {
        can_be_checked_ = false;
        return refuse_import(Code::limit, span,
                             formatted("imports nest more than {} deep", max_import_depth));
    }
    std::string text;
    if (const std::error_code error = read_import_ ? read_import_(path, text) : read_file(path, text))
        refuse_import(Code::file, span, formatted("can't read '{}': {}", path.string(), error.message()));
    else
        add_file(path.string(), text, depth);
}

void Parsed::refuse_import(Code code, Span span, std::string message) {
    errors_.push_back({Severity::error, to_string(code), std::move(message), sources_.locate(span)});
    unit_.damage.may_have_lost_any_name = true;
}

void Parsed::add_define(const std::string& name, std::string_view text) {
    syntax::ParseResult value =
        parser::parse_value(sources_.add(formatted("<value of {}>", name), text), sources_);
    errors_.insert(errors_.end(), value.errors.begin(), value.errors.end());
    // The program would be checked with another value than the host means.
    if (value.errors.empty())
        unit_.defines.emplace_back(name, keep_value(std::move(value.tree)));
    else
        can_be_checked_ = false;
}

syntax::Node Parsed::keep_value(syntax::Tree tree) {
    library_.read_named_in(tree);
    return values_.emplace_back(std::move(tree)).root().children()[0];
}

void Parsed::report_errors() {
    if (errors_.empty()) return;
    if (!can_be_checked_) throw CompileError(errors_);
    diagnostics_.adopt(errors_);
    diagnostics_.ignore(unit_.damage.declarations);
}

syntax::Node Parsed::host_text(std::string_view text) {
    if (const auto known = host_texts_.find(text); known != host_texts_.end()) return known->second;
    syntax::ParseResult value = parser::parse_value(sources_.add("<kernel name>", text), sources_);
    if (!value.errors.empty()) throw CompileError(std::move(value.errors));
    return host_texts_.emplace(text, keep_value(std::move(value.tree))).first->second;
}

} // namespace dslc::pipeline

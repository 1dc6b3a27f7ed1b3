#include "dsl/check/builtins/builtins.hpp"
#include "dsl/support/format.hpp"
#include "tools/lsp/features/describe.hpp"
#include "tools/lsp/features/mending.hpp"
#include "tools/lsp/text/paths.hpp"

#include <algorithm>

namespace dslc::lsp {
namespace {

namespace item_kind {
enum : std::uint8_t {
    method = 2,
    function,
    field = 5,
    variable,
    type = 7,
    enumeration = 13,
    keyword,
    file = 17,
    folder = 19,
    enumerator,
    constant,
    structure,
    generic = 25
};
} // namespace item_kind

namespace item_rank {
enum : std::uint8_t { local, global, built_in, keyword, not_imported };
} // namespace item_rank

constexpr std::string_view keywords[] = {
    "align",    "asm",           "auto",     "break",    "case",        "class",  "const",
    "constant", "continue",      "default",  "do",       "else",        "enum",   "extern",
    "false",    "for",           "if",       "import",   "instantiate", "kernel", "local",
    "mutable",  "null",          "operator", "parallel", "restrict",    "return", "shared",
    "static",   "static_assert", "strided",  "struct",   "switch",      "this",   "true",
    "union",    "unroll",        "using",    "void",     "volatile",    "while",  "zeroed"};

int item_kind_of(const Symbol& symbol) {
    switch (symbol.what) {
    case Symbol::Is::variable:
    case Symbol::Is::parameter:
    case Symbol::Is::shared: return item_kind::variable;
    case Symbol::Is::constant: return item_kind::constant;
    case Symbol::Is::field: return item_kind::field;
    case Symbol::Is::function: return symbol.owner != nullptr ? item_kind::method : item_kind::function;
    case Symbol::Is::kernel: return item_kind::function;
    case Symbol::Is::structure: return item_kind::structure;
    case Symbol::Is::enumeration: return item_kind::enumeration;
    case Symbol::Is::enumerator: return item_kind::enumerator;
    case Symbol::Is::alias: return item_kind::type;
    case Symbol::Is::generic: return item_kind::generic;
    }
    return item_kind::variable;
}

int item_kind_of(const check::Builtin* builtin) {
    using Form = check::Builtin::Form;
    if (builtin == nullptr || builtin->form <= Form::shaped_function) return item_kind::function;
    return builtin->form == Form::type ? item_kind::type : item_kind::constant;
}

/// A name that is added first hides any later one.
class Completer {
public:
    Completer(const Analysis& analysis, const Manual& manual) : analysis_(analysis), manual_(manual) {}

    std::vector<Completion> take() { return std::move(items_); }

    void add_members(const Use& use) {
        const Receiver receiver = receiver_of(analysis_, analysis_.root(), use.access);
        if (receiver.depth > 0) return;
        const bool has_object = !use.access.is(Kind::qualified);
        if (receiver.owner != nullptr)
            for (const Symbol* member : receiver.owner->members) {
                const bool needs_object =
                    member->is(Symbol::Is::field) || (member->is(Symbol::Is::function) && !member->is_static);
                if (has_object ? member->is_value() || member->is(Symbol::Is::function) : !needs_object)
                    add(*member, item_rank::local);
            }
        if (!has_object) return;
        const check::Builtin* builtin = check::find_builtin({receiver.built_in});
        const bool has_axes = builtin != nullptr && builtin->form == check::Builtin::Form::axes;
        for (const char lane :
             std::string_view("xyzw").substr(0, has_axes ? 3 : static_cast<std::size_t>(receiver.lanes)))
            add({std::string(1, lane), item_kind::field});
        if (builtin != nullptr && !has_axes) add_options(builtin->name);
    }

    void add_clauses() {
        for (const auto& [name, entry] : manual_.clauses())
            add({name, item_kind::keyword, entry.form, entry.text});
    }

    void add_locals(const Use& use) {
        std::vector<const Symbol*> visible;
        for (const Symbol& symbol : analysis_.root().symbols)
            if (FileIndex::is_visible(symbol, use)) visible.push_back(&symbol);
        std::ranges::stable_sort(visible, {},
                                 [](const Symbol* one) { return one->visible.end - one->visible.begin; });
        for (const Symbol* symbol : visible) add(*symbol, item_rank::local);
    }

    /// Importing from the standard library would put its line at `import_point`.
    void add_globals(Point import_point) {
        for (const FileIndex& file : analysis_.files()) add_top_level(file, item_rank::global);
        for (const FileIndex& file : analysis_.library().files())
            if (analysis_.imports(file)) add_top_level(file, item_rank::global);
        for (const auto& [name, entry] : manual_.built_ins())
            add({name, item_kind_of(check::find_builtin({name})), entry.form, entry.text,
                 item_rank::built_in});
        for (const ScalarInfo& scalar : scalar_table)
            for (const char* suffix : {"", "x2", "x4", "x8", "x16"})
                if (std::string name = formatted("{}{}", scalar.name, suffix); lanes_of_type(name) > 0)
                    add({.label = std::move(name), .kind = item_kind::type, .rank = item_rank::built_in});
        for (const std::string_view keyword : keywords)
            add({.label = std::string(keyword), .kind = item_kind::keyword, .rank = item_rank::keyword});
        for (const FileIndex& file : analysis_.library().files()) {
            if (analysis_.imports(file) || !StandardLibrary::is_public(file)) continue;
            const std::size_t first = items_.size();
            add_top_level(file, item_rank::not_imported);
            for (Completion& item : std::span(items_).subspan(first)) {
                item.import =
                    Edit{{import_point, import_point}, formatted("import \"{}\";\n", file.source.name)};
                item.markdown = formatted("Imports `{}`.\n\n{}", file.source.name, item.markdown);
            }
        }
    }

private:
    void add(Completion item) {
        if (labels_.insert(item.label).second) items_.push_back(std::move(item));
    }

    void add(const Symbol& symbol, int rank) {
        const bool is_private = symbol.file->source.is_library && symbol.name.starts_with('_');
        if (is_private || symbol.name.empty() || !std::ranges::all_of(symbol.name, is_in_word)) return;
        add({std::string(symbol.name), item_kind_of(symbol), signature_of(symbol), comment_of(symbol), rank});
    }

    void add_top_level(const FileIndex& file, int rank) {
        for (const Symbol& symbol : file.symbols)
            if (symbol.is_global) add(symbol, rank);
    }

    /// The manual lists them, as `order.relaxed` or `.acquire`.
    void add_options(std::string_view owner) {
        const std::string_view text = manual_.find(owner, false)->text;
        for (std::size_t dot = text.find('.'); dot != std::string_view::npos; dot = text.find('.', dot + 1)) {
            const Span word = word_at(text, static_cast<std::uint32_t>(dot) + 1);
            if (word.end > word.begin && text.substr(word.end).starts_with('`'))
                add({std::string(text.substr(word.begin, word.end - word.begin)), item_kind::enumerator, "",
                     std::string(text)});
        }
    }

    const Analysis& analysis_;
    const Manual& manual_;
    std::set<std::string> labels_;
    std::vector<Completion> items_;
};

/// Below the last import, or else above the first declaration and its comment.
Point place_for_import(const FileIndex& file) {
    if (!file.imports.empty()) {
        const std::size_t line = file.range(file.span_of(file.imports.back())).end.line + 1;
        if (line < file.source.line_starts.size()) return {line, 0};
    }
    const syntax::Nodes declarations = file.parsed.tree.root().children();
    if (declarations.empty()) return {};
    return point_at(file.source, start_of_comments_above(file, file.span_of(declarations[0]).begin));
}

/// `typed` is the path so far. One name of it is completed at a time.
Completions complete_import(const Cursor& cursor, std::string_view typed) {
    namespace fs = std::filesystem;
    const FileIndex& file = cursor.file();
    const std::string_view folder = typed.substr(0, typed.rfind('/') + 1);
    const auto end = static_cast<std::uint32_t>(
        std::min(file.source.text.find_first_of("\"/;\n", cursor.offset), file.source.text.size()));
    Completions found{
        file.range({cursor.offset - static_cast<std::uint32_t>(typed.size() - folder.size()), end})};
    if (folder.empty()) found.items.push_back({"std/", item_kind::folder, "the standard library"});
    if (folder == "std/")
        for (const FileIndex& one : cursor.analysis->library().files())
            if (StandardLibrary::is_public(one))
                found.items.push_back({one.source.name.substr(folder.size()), item_kind::file});
    if (folder.starts_with("std/") || !is_on_disk(file.source.name)) return found;
    std::error_code error;
    std::error_code ignored;
    for (fs::directory_iterator entry(fs::path(file.source.name).parent_path() / folder, error), last;
         entry != last; entry.increment(error)) {
        const std::string name = entry->path().filename();
        if (name.starts_with('.') || name.find_first_of("\"\\\n") != std::string::npos) continue;
        if (entry->is_directory(ignored) && (name != "std" || !folder.empty()))
            found.items.push_back({name + "/", item_kind::folder});
        else if (name.ends_with(".dsl") && identity_of(entry->path()) != file.identity)
            found.items.push_back({name, item_kind::file});
    }
    return found;
}

/// Where the string or the character starts that is open at an offset.
std::optional<std::uint32_t> open_quote(const FileIndex& file, std::uint32_t offset) {
    const std::string& text = file.source.text;
    std::optional<std::uint32_t> open;
    for (std::uint32_t at = file.source.line_starts[point_at(file.source, offset).line]; at < offset; ++at) {
        if (!open && (text[at] == '"' || text[at] == '\'') && !file.is_in_comment(at))
            open = at;
        else if (open && text[at] == '\\')
            ++at;
        else if (open && text[at] == text[*open])
            open.reset();
    }
    return open;
}

/// `unroll f` and `a * b` parse as declarations too, but start with no type.
bool is_new_name(const Analysis& analysis, const Use& use) {
    if (use.declared == nullptr) return false;
    if (!use.declared->declaration.is(Kind::variables)) return true;
    const Use* type = analysis.root().use_of(syntax::Variables{use.declared->declaration}.type().base());
    if (type == nullptr) return true;
    const std::vector<const Symbol*> symbols = meaning_of(analysis, analysis.root(), *type).symbols;
    return symbols.empty()
               ? std::ranges::count(keywords, type->name) == 0 || type->name == "auto" || type->name == "void"
               : !symbols[0]->is_value();
}

} // namespace

Completions complete(const Cursor& cursor) {
    const FileIndex& file = cursor.file();
    if (file.is_in_comment(cursor.offset)) return {};
    if (const std::optional<std::uint32_t> quote = open_quote(file, cursor.offset)) {
        const std::string_view head = file.text({0, *quote});
        const bool is_import = head.substr(0, head.find_last_not_of(" \t\n") + 1).ends_with("import");
        return is_import ? complete_import(cursor, file.text({*quote + 1, cursor.offset})) : Completions();
    }
    const Span word = word_at(file.source.text, cursor.offset);
    const std::string_view lead = file.text({0, word.begin});
    // Nothing follows `1.` or `0x`.
    const Span previous = word_at(lead, lead.ends_with('.') ? word.begin - 1 : word.begin);
    const auto is_number = [&](Span span) {
        return span.end > span.begin &&
               std::isdigit(static_cast<unsigned char>(file.source.text[span.begin])) != 0;
    };
    if (is_number(word) || is_number(previous)) return {};

    const SharedAnalysis mended = mend(cursor, word, true);
    const Analysis& analysis = mended ? *mended : *cursor.analysis;
    const Use* found = mended ? analysis.root().use_at(word.begin) : nullptr;
    const Use use = found != nullptr ? *found : Use{.span = word, .sees_fields = true};
    const bool follows_object = lead.ends_with('.') || lead.ends_with("->") || lead.ends_with("::");
    Completer completer(analysis, cursor.manual);
    if (use.how == Use::As::member) {
        completer.add_members(use);
    } else if (use.how == Use::As::clause) {
        completer.add_clauses();
    } else if (use.how == Use::As::top_level || (!follows_object && (!is_new_name(analysis, use)))) {
        if (use.how != Use::As::top_level) completer.add_locals(use);
        completer.add_globals(place_for_import(file));
    }
    return {file.range(word), completer.take()};
}

} // namespace dslc::lsp

// Definitions, references and the outline.
#include "tools/lsp/features/describe.hpp"
#include "tools/lsp/features/features.hpp"

#include <algorithm>

namespace dslc::lsp {
namespace {

bool has_same(const std::vector<const Symbol*>& symbols, const Symbol& wanted) {
    return std::ranges::any_of(symbols, [&](const Symbol* one) { return one->is_same(wanted); });
}

/// Gathers the uses of some symbols from several programs, each once.
class UseFinder {
public:
    UseFinder(std::string_view name, Meaning wanted, bool with_declaration)
        : name_(name), wanted_(std::move(wanted)), with_declaration_(with_declaration) {}

    void search(const Analysis& analysis, const FileIndex& file) {
        for (const Use& use : file.uses) {
            if (use.name != name_ || (use.declared != nullptr && !with_declaration_)) continue;
            const Meaning meaning = meaning_of(analysis, file, use);
            const bool is_wanted = wanted_.symbols.empty()
                                       ? meaning.is_built_in
                                       : std::ranges::any_of(meaning.symbols, [&](const Symbol* one) {
                                             return has_same(wanted_.symbols, *one);
                                         });
            if (is_wanted) found_.try_emplace({file.identity, use.span.begin}, file.location(use.span));
        }
    }

    std::vector<Location> found() const {
        std::vector<Location> locations;
        locations.reserve(found_.size());
        for (const auto& [place, location] : found_) locations.push_back(location);
        return locations;
    }

private:
    std::string_view name_;
    Meaning wanted_;
    bool with_declaration_;
    std::map<std::pair<std::string, std::uint32_t>, Location> found_;
};

int outline_kind(const Symbol& symbol) {
    enum : std::uint8_t {
        method = 6,
        field = 8,
        enumeration = 10,
        function = 12,
        variable,
        constant,
        enumerator = 22,
        structure,
        type = 26
    };
    switch (symbol.what) {
    case Symbol::Is::variable:
    case Symbol::Is::parameter:
    case Symbol::Is::shared: return variable;
    case Symbol::Is::constant: return constant;
    case Symbol::Is::field: return field;
    case Symbol::Is::function: return symbol.owner != nullptr ? method : function;
    case Symbol::Is::kernel: return function;
    case Symbol::Is::structure: return structure;
    case Symbol::Is::enumeration: return enumeration;
    case Symbol::Is::enumerator: return enumerator;
    case Symbol::Is::alias:
    case Symbol::Is::generic: return type;
    }
    return variable;
}

OutlineEntry entry_for(const Symbol& symbol) {
    const FileIndex& file = *symbol.file;
    OutlineEntry entry{std::string(symbol.name), symbol.members.empty() ? signature_of(symbol) : "",
                       outline_kind(symbol), file.range(symbol.whole), file.range(symbol.span)};
    for (const Symbol* member : symbol.members)
        if (member->owner == &symbol) entry.children.push_back(entry_for(*member));
    return entry;
}

} // namespace

Meaning meaning_at(const Cursor& cursor) {
    const Use* use = cursor.use();
    if (use == nullptr) return {};
    Meaning own = meaning_of(*cursor.analysis, cursor.file(), *use);
    if (!own.is_guess && (own.is_built_in || !own.symbols.empty())) return own;
    Meaning theirs;
    for (const SharedAnalysis& importer : cursor.importers()) {
        const FileIndex& file = *importer->find_by_identity(cursor.file().identity);
        const Use* same = file.use_at(use->span.begin);
        const Meaning found = same != nullptr ? meaning_of(*importer, file, *same) : Meaning();
        for (const Symbol* symbol : found.symbols)
            if (!found.is_guess && !has_same(theirs.symbols, *symbol)) theirs.symbols.push_back(symbol);
    }
    return theirs.symbols.empty() ? own : theirs;
}

std::vector<Location> definitions(const Cursor& cursor) {
    std::vector<Location> found;
    for (const Symbol* symbol : meaning_at(cursor).symbols)
        found.push_back(symbol->file->location(symbol->span));
    for (const syntax::Import import : cursor.file().imports)
        if (touches(cursor.file().span_of(import.path()), cursor.offset))
            if (const FileIndex* file = cursor.analysis->imported_by(cursor.file(), import))
                found.push_back({file->path, {}});
    return found;
}

std::vector<SharedAnalysis> programs_that_see(const Cursor& cursor, const Symbol& symbol,
                                              std::string_view word) {
    std::vector<SharedAnalysis> programs;
    if (!symbol.is_local) programs = cursor.workspace.programs_with({symbol.file}, word);
    if (std::ranges::count(programs, cursor.analysis) == 0) programs.push_back(cursor.analysis);
    return programs;
}

std::vector<Location> references(const Cursor& cursor, bool with_declaration, bool is_everywhere) {
    const Use* use = cursor.use();
    if (use == nullptr) return {};
    const Meaning meaning = meaning_at(cursor);
    UseFinder finder(use->name, meaning, with_declaration);
    finder.search(*cursor.analysis, cursor.file());
    if (!is_everywhere) return finder.found();
    std::set<std::string> searched;
    for (const Symbol* symbol : meaning.symbols) {
        if (symbol->is_local || !searched.insert(symbol->file->identity).second) continue;
        for (const SharedAnalysis& program : programs_that_see(cursor, *symbol, use->name)) {
            for (const FileIndex& file : program->files()) finder.search(*program, file);
            for (const FileIndex& file : program->library().files())
                if (program->imports(file) || program->is_of_library()) finder.search(*program, file);
        }
    }
    return finder.found();
}

std::vector<OutlineEntry> outline(const FileIndex& file) {
    std::vector<OutlineEntry> entries;
    const Symbol* latest = nullptr;
    for (const Symbol& symbol : file.symbols) {
        if (symbol.is_global && symbol.owner == nullptr) {
            entries.push_back(entry_for(symbol));
            latest = &symbol;
        } else if (symbol.is(Symbol::Is::shared) && latest != nullptr &&
                   holds(latest->whole, symbol.span.begin)) {
            entries.back().children.push_back(entry_for(symbol));
        }
    }
    return entries;
}

} // namespace dslc::lsp

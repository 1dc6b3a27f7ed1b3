#include "dsl/support/format.hpp"
#include "tools/lsp/features/describe.hpp"
#include "tools/lsp/features/features.hpp"

#include <algorithm>

namespace dslc::lsp {
namespace {

std::string paragraphs(std::vector<std::string> texts) {
    std::erase(texts, "");
    return joined(texts, "\n\n");
}

/// Whether a fact only repeats the type that the declaration spells out.
bool is_evident(const Symbol& symbol, const std::string& fact) {
    if (symbol.is(Symbol::Is::function))
        return fact == formatted("returns {}", syntax::Function{{{symbol.declaration}}}.result().text());
    if (!symbol.declaration.is(Kind::variables)) return false;
    std::string written(syntax::Variables{symbol.declaration}.type().base().text());
    for (std::size_t rank = symbol.declarator.extents().size(); rank > 0; --rank) written += "[]";
    return fact == written;
}

std::string describe_symbol(const Cursor& cursor, const Symbol& symbol) {
    std::vector<std::string> facts = facts_of(*cursor.analysis, symbol);
    // A generic may have its instances in the files that import it.
    if (facts.empty())
        for (const SharedAnalysis& importer : cursor.importers())
            for (std::string& fact : facts_of(*importer, symbol))
                if (std::ranges::count(facts, fact) == 0) facts.push_back(std::move(fact));
    std::string code = signature_of(symbol);
    if (facts.size() != 1 || !is_evident(symbol, facts[0]))
        for (const std::string& fact : facts) code += "\n// " + fact;
    const bool is_elsewhere = symbol.file->identity != cursor.file().identity;
    const std::string& name = symbol.file->source.name;
    if (is_elsewhere)
        code += "\n// from " +
                (symbol.file->source.is_library ? name : std::filesystem::path(name).filename().string());
    return paragraphs({code_block(code), comment_of(symbol)});
}

std::string describe_built_in(const Cursor& cursor, const Use& use) {
    std::string_view name = use.name;
    if (use.how == Use::As::member) {
        name = receiver_of(*cursor.analysis, cursor.file(), use.access).built_in;
        if (const std::size_t lane = std::string_view("xyzw").find(use.name); name.empty() && lane < 4)
            return code_block(formatted(".{}\n// element {} of a vector", use.name, lane));
    }
    if (const Manual::Entry* entry = cursor.manual.find(name, use.how == Use::As::clause))
        return paragraphs({code_block(entry->form), entry->text, entry->background});
    const std::int64_t lanes = lanes_of_type(name);
    for (const ScalarInfo& scalar : scalar_table)
        if (lanes > 0 && scalar.name == name.substr(0, name.find('x')))
            return code_block(formatted("{}\n// {}{}", name,
                                        lanes > 1 ? formatted("vec<{}, {}>, ", scalar.name, lanes) : "",
                                        counted(static_cast<std::uint64_t>(lanes) * scalar.size, "byte")));
    return {};
}

} // namespace

std::optional<Hover> hover(const Cursor& cursor) {
    constexpr std::size_t most_meanings = 8;
    const Use* use = cursor.use();
    if (use == nullptr) return std::nullopt;
    const Meaning meaning = meaning_at(cursor);
    std::vector<std::string> parts;
    for (const Symbol* symbol : meaning.symbols)
        if (parts.size() < most_meanings) parts.push_back(describe_symbol(cursor, *symbol));
    if (meaning.is_built_in) parts.push_back(describe_built_in(cursor, *use));
    std::erase(parts, "");
    if (parts.empty()) return std::nullopt;
    return Hover{(meaning.is_guess ? "Depending on the types, this may be:\n\n" : "") +
                     joined(parts, "\n\n---\n\n"),
                 cursor.file().range(use->span)};
}

} // namespace dslc::lsp

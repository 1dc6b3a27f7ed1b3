#include "tools/lsp/features/mending.hpp"

#include "parser/parser.hpp"
#include "tools/lsp/text/tokens.hpp"

#include <algorithm>

namespace dslc::lsp {
namespace {

using parser::Token;
using parser::TokenKind;

constexpr std::string_view placeholder = "_typing_";

/// The brackets that are open at the end of some tokens.
class OpenBrackets {
public:
    explicit OpenBrackets(const Cursor& cursor) : cursor_(cursor) {}

    void add(const Token& token, const Token* previous) {
        const std::string_view before = previous != nullptr ? previous->text : "";
        if (token.is("(") || token.is("[") || token.is("{") || (token.is("<") && is_generic(before))) {
            open_.push_back({token.text[0], token.is("(") && before == "for" ? 2 : 0});
        } else if (token.is(">") && ends_with('<')) {
            open_.pop_back();
        } else if (token.is(";") && !open_.empty() && open_.back().semicolons > 0) {
            --open_.back().semicolons;
        } else if (token.is(";") || token.is("}")) {
            while (!open_.empty() && !ends_with('{')) open_.pop_back();
            if (token.is("}") && !open_.empty()) open_.pop_back();
        } else if (token.is(")") || token.is("]")) {
            while (ends_with('<')) open_.pop_back();
            if (!open_.empty() && !ends_with('{')) open_.pop_back();
        }
    }

    bool ends_with(char opener) const { return !open_.empty() && open_.back().opener == opener; }

    /// What closes those inside the innermost block, if that is taken to lie outside so many braces.
    std::string closers(int braces, std::string_view angle) const {
        std::string text;
        for (auto one = open_.rbegin(); one != open_.rend() && (one->opener != '{' || braces-- > 0); ++one) {
            text.append(static_cast<std::size_t>(one->semicolons), ';');
            text += one->opener == '<' ? angle : one->opener == '(' ? ")" : one->opener == '[' ? "]" : "}";
        }
        return text;
    }

private:
    struct Bracket {
        char opener;
        int semicolons; ///< That a `for` still lacks.
    };

    bool is_generic(std::string_view name) const {
        const std::vector<const Symbol*> symbols = cursor_.analysis->globals(cursor_.file(), name);
        if (!symbols.empty()) return syntax::Definition::matches(symbols[0]->declaration);
        const Manual::Entry* built_in = cursor_.manual.find(name, false);
        return built_in != nullptr && built_in->form.find('<') != std::string::npos;
    }

    const Cursor& cursor_;
    std::vector<Bracket> open_;
};

bool ends_operand(const Token& token) {
    if (token.kind == TokenKind::punctuation) return token.is(")") || token.is("]") || token.is("}");
    return token.kind != TokenKind::reserved || token.is("true") || token.is("false") || token.is("null");
}

bool parses_at(Node node, std::uint32_t offset) {
    if (node.is(Kind::error)) return false;
    for (const Node child : node.children())
        if (child.is_present() && holds(child.span(), offset)) return parses_at(child, offset);
    return !node.is(Kind::list) && !node.is(Kind::structure);
}

/// Whether the token at an offset is part of a statement or a declaration.
bool parses_at(const std::string& text, std::uint32_t offset) {
    Sources sources;
    const SourceFile& file = sources.add("", text);
    const syntax::ParseResult parsed = parser::parse_declarations(file, file.text, sources);
    return !parsed.is_abandoned && parses_at(parsed.tree.root(), file.base + offset);
}

} // namespace

SharedAnalysis mend(const Cursor& cursor, Span gap, bool needs_name) {
    const std::string& text = cursor.file().source.text;
    const auto line_end = static_cast<std::uint32_t>(std::min(text.find('\n', gap.end), text.size()));
    const Tokens tokens(text);
    OpenBrackets open(cursor);
    const Token* previous = nullptr;
    std::ptrdiff_t unclosed = 0; // Braces, in all but the rest of the line.
    for (const Token& token : tokens.all()) {
        if (token.span.begin < gap.begin) open.add(token, std::exchange(previous, &token));
        if (token.span.begin < gap.begin || token.span.begin >= line_end)
            unclosed += token.is("{") ? 1 : token.is("}") ? -1 : 0;
    }
    const bool has_name = needs_name || previous == nullptr || !ends_operand(*previous);
    if (!needs_name && previous == nullptr) return nullptr;
    const std::uint32_t probe = has_name ? gap.begin : previous->span.begin;
    const std::string head = text.substr(0, gap.begin).append(has_name ? placeholder : "");
    const auto analyze = [&](const std::string& draft) {
        return cursor.workspace.analyze(cursor.file().source.name, {{cursor.file().identity, draft}});
    };
    // `f<a` would pass for a comparison.
    const bool lacks_angle = open.ends_with('<') && text.find('>', gap.end) >= line_end;
    if (const std::string draft = head + text.substr(gap.end); !lacks_angle && parses_at(draft, probe))
        return analyze(draft);

    // The rest of the line is given up. Each try is a parse, so the likeliest come first.
    std::set<std::string> tried;
    for (const int braces : {0, 1, 2})
        for (const char* angle : {">()", ">", "> _typed_"})
            for (const char* end : {";", "", " {}", " _typed_;", ":", ": 0;"}) {
                std::string finish = open.closers(braces, angle) + end;
                const std::ptrdiff_t missing =
                    unclosed + std::ranges::count(finish, '{') - std::ranges::count(finish, '}');
                // A block that the line opened at its end is closed further down.
                finish.append(static_cast<std::size_t>(std::abs(missing)), missing > 0 ? '}' : '{');
                if (missing > 0) finish += ';';
                if (!tried.insert(finish).second) continue;
                const std::string draft = head + finish.append(text, line_end);
                if (parses_at(draft, probe)) return analyze(draft);
            }
    return nullptr;
}

} // namespace dslc::lsp

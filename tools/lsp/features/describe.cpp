#include "tools/lsp/features/describe.hpp"

#include "dsl/check/expressions/values.hpp"
#include "dsl/support/format.hpp"

#include <algorithm>

namespace dslc::lsp {
namespace {

constexpr std::size_t longest_declaration = 600;

std::uint32_t start_of_line(const FileIndex& file, std::uint32_t offset) {
    return std::ranges::upper_bound(file.source.line_starts, offset)[-1];
}

bool is_only(std::string_view text, std::string_view characters) {
    return text.find_first_not_of(characters) == std::string_view::npos;
}

auto first_comment_from(const FileIndex& file, std::uint32_t offset) {
    return std::ranges::lower_bound(file.parsed.comments, file.source.base + offset, {}, &Span::begin);
}

std::string cut_short(std::string text) {
    if (text.size() <= longest_declaration) return text;
    text.resize(std::min(text.rfind(' ', longest_declaration), longest_declaration));
    return text + " ...";
}

std::string variable_signature(const Symbol& symbol) {
    const FileIndex& file = *symbol.file;
    Span declarator = file.span_of(symbol.declarator);
    const Node value = symbol.declarator.initializer();
    const bool hides_value = symbol.is(Symbol::Is::variable) && value.is_present() &&
                             !syntax::Variables{symbol.declaration}.type().text().starts_with("const");
    if (value.is(Kind::lambda))
        declarator.end = file.span_of(syntax::Routine{{value}}.body()).begin;
    else if (hides_value)
        declarator.end = file.span_of(value).begin;
    const Span first = file.span_of(syntax::Variables{symbol.declaration}.declarators()[0]);
    std::string text =
        first.begin == declarator.begin
            ? on_one_line(file, {symbol.whole.begin, declarator.end})
            : on_one_line(file, {symbol.whole.begin, first.begin}) + " " + on_one_line(file, declarator);
    if (hides_value) text.erase(text.find_last_not_of(" =") + 1);
    if (symbol.is(Symbol::Is::shared) && symbol.whole == file.span_of(symbol.declaration))
        text.insert(0, "shared ");
    return text;
}

std::string structure_signature(const Symbol& symbol) {
    const FileIndex& file = *symbol.file;
    const syntax::Structure structure{{symbol.declaration}};
    const Span head = structure.generics().empty() ? symbol.span : file.span_of(structure.generics().span());
    std::string text = on_one_line(file, {symbol.whole.begin, head.end}) + " {";
    for (const Symbol* member : symbol.members)
        if (member->is(Symbol::Is::field)) text += formatted(" {};", variable_signature(*member));
    return text + " }";
}

void append_comment(std::string& markdown, std::string_view comment) {
    if (comment.starts_with("/*") && comment.size() >= 4 && comment.ends_with("*/")) comment.remove_suffix(2);
    for (std::size_t end = 0; end != std::string_view::npos; comment.remove_prefix(end + 1)) {
        end = comment.find('\n');
        std::string_view line = comment.substr(0, end);
        line.remove_prefix(std::min(line.find_first_not_of(" \t/*"), line.size()));
        // Code in backticks stays code. All else that Markdown would act on is escaped.
        const bool has_code = std::ranges::count(line, '`') % 2 == 0 &&
                              line.find("``") == std::string_view::npos &&
                              line.find('\\') == std::string_view::npos;
        bool is_code = false;
        for (const char c : line) {
            if (c == '`' && has_code)
                is_code = !is_code;
            else if (!is_code && std::string_view("\\`*_[]<>#&~|").find(c) != std::string_view::npos)
                markdown += '\\';
            markdown += c;
        }
        markdown += '\n';
    }
}

std::string spell_value(const Analysis& analysis, const check::Type* type, ir::Bits bits) {
    if (const check::Enclosure* enumeration = type->is_enum() ? analysis.enclosure_of(type) : nullptr)
        for (const auto& one : enumeration->names.entries())
            if (one.value.bits == bits)
                return formatted("{} ({})", one.name.text, decimal(check::integer_value(type, bits)));
    if (type->is(ScalarType::boolean)) return bits != 0 ? "true" : "false";
    if (type->is_integer()) return decimal(check::integer_value(type, bits));
    const double real = check::real_value(type, bits);
    return type->is(ScalarType::f64) ? formatted("{}", real) : formatted("{}", static_cast<float>(real));
}

std::string with_size(const check::Type* type) {
    const bool is_plain = type->is_number() || type->is_pointer() || type->is_in_registers();
    if (is_plain || type->size <= 0 || type->size >= check::saturated_size) return type->name;
    return formatted("{}, {}", type->name, counted(static_cast<std::uint64_t>(type->size), "byte"));
}

std::string fact_of(const Analysis& analysis, const check::Entity& entity) {
    using Is = check::Entity::Is;
    const check::Type* type = entity.is(Is::variable) ? entity.variable->type : entity.type;
    if (entity.is(Is::builtin)) return std::string(entity.builtin->name);
    if (type == nullptr) return entity.global != nullptr ? entity.global->title() : "";
    if (type->is_error()) return {};
    const bool is_closure = type->is(check::TypeKind::structure) && type->is(check::Role::plain) &&
                            analysis.enclosure_of(type) == nullptr;
    if (is_closure && !entity.is(Is::function)) return type->name;
    if (entity.is(Is::function)) return "returns " + type->name;
    if (entity.is(Is::constant) && type->is(check::TypeKind::scalar))
        return formatted("{} = {}", type->name, spell_value(analysis, type, entity.bits));
    return with_size(type);
}

} // namespace

std::string on_one_line(const FileIndex& file, Span span) {
    std::string line;
    auto comment = first_comment_from(file, span.begin);
    for (std::uint32_t at = span.begin; at < span.end && line.size() <= 4 * longest_declaration; ++at) {
        char c = file.source.text[at];
        if (comment != file.parsed.comments.end() && file.span_of(*comment).begin == at) {
            at = file.span_of(*comment++).end - 1;
            c = ' ';
        }
        if (c != ' ' && c != '\n' && c != '\t')
            line += c;
        else if (!line.empty() && !line.ends_with(' ') && !line.ends_with('('))
            line += ' ';
    }
    if (line.ends_with(' ')) line.pop_back();
    return line;
}

std::string signature_of(const Symbol& symbol) {
    const FileIndex& file = *symbol.file;
    const Node node = symbol.declaration;
    if (node.is(Kind::variables))
        return cut_short((symbol.is_static ? "static " : "") + variable_signature(symbol));
    if (node.is(Kind::structure)) return cut_short(structure_signature(symbol));
    if (syntax::Routine::matches(node))
        return cut_short(
            (symbol.is_static ? "static " : "") +
            on_one_line(file, {symbol.whole.begin, file.span_of(syntax::Routine{{node}}.body()).begin}));
    std::string text = on_one_line(file, symbol.whole);
    if (text.ends_with(';')) text.pop_back();
    if (symbol.is(Symbol::Is::enumerator) && symbol.owner != nullptr)
        text = formatted("{}::{}", symbol.owner->name, text);
    return cut_short(text);
}

std::uint32_t start_of_comments_above(const FileIndex& file, std::uint32_t offset) {
    std::uint32_t start = start_of_line(file, offset);
    for (auto next = first_comment_from(file, start); next != file.parsed.comments.begin(); --next) {
        const Span comment = file.span_of(next[-1]);
        const std::uint32_t line = start_of_line(file, comment.begin);
        if (comment.end > start) break;
        const std::string_view gap = file.text({comment.end, start});
        if (!is_only(gap, " \t\n") || std::ranges::count(gap, '\n') > 1 ||
            !is_only(file.text({line, comment.begin}), " \t"))
            break;
        start = line;
    }
    return start;
}

std::string comment_of(const Symbol& symbol) {
    const FileIndex& file = *symbol.file;
    const std::vector<Span>& comments = file.parsed.comments;
    std::string markdown;
    const std::uint32_t line = start_of_line(file, symbol.whole.begin);
    std::string_view before = file.text({line, symbol.whole.begin});
    if (symbol.is_static) before = before.substr(0, before.rfind("static"));
    if (is_only(before, " \t"))
        for (auto one = first_comment_from(file, start_of_comments_above(file, line));
             one != comments.end() && file.span_of(*one).begin < line; ++one)
            append_comment(markdown, file.text(file.span_of(*one)));
    if (const auto next = first_comment_from(file, symbol.whole.end); next != comments.end())
        if (const Span after = file.span_of(*next);
            is_only(file.text({symbol.whole.end, after.begin}), " \t;,"))
            append_comment(markdown, file.text(after));
    if (markdown.ends_with('\n')) markdown.pop_back();
    return markdown;
}

std::vector<std::string> facts_of(const Analysis& analysis, const Symbol& symbol) {
    constexpr std::size_t most = 8;
    std::vector<std::string> facts;
    for (const check::Entity& entity : analysis.entities_of(symbol)) {
        // An enumerator is met both as an integer and as a value of its enum.
        if (symbol.is(Symbol::Is::enumerator) && entity.type != nullptr && entity.type->is_enum()) continue;
        std::string fact = fact_of(analysis, entity);
        if (fact.empty() || std::ranges::count(facts, fact) > 0) continue;
        facts.push_back(facts.size() < most ? std::move(fact) : "...");
        if (facts.size() > most) break;
    }
    return facts;
}

std::string code_block(std::string_view text, std::string_view language) {
    std::string fence = "```";
    while (text.find(fence) != std::string_view::npos) fence += fence;
    if (text.ends_with('\n')) text.remove_suffix(1);
    return formatted("{0}{1}\n{2}\n{0}", fence, language, text);
}

} // namespace dslc::lsp

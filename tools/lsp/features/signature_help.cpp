#include "dsl/support/format.hpp"
#include "tools/lsp/features/describe.hpp"
#include "tools/lsp/features/mending.hpp"

#include <algorithm>

namespace dslc::lsp {
namespace {

/// The innermost list of arguments around a cursor.
struct ArgumentList {
    const Use* callee = nullptr;
    char opener = '('; ///< Or '<' or '{'.
    std::size_t active = 0;
};

const Use* callee_in(const FileIndex& file, Node node) {
    node = syntax::GenericName{node}.name();
    if (node.is(Kind::member) || node.is(Kind::arrow) || node.is(Kind::qualified))
        node = syntax::Member{node}.field();
    return node.is(Kind::name) ? file.use_of(node) : nullptr;
}

void find_argument_list(const FileIndex& file, Node node, std::uint32_t offset, ArgumentList& found) {
    if (node.is(Kind::block)) found = {}; // The body of a lambda.
    const bool is_construct = node.is(Kind::construct);
    if (node.is(Kind::call) || node.is(Kind::generic) || node.is(Kind::clause) || is_construct) {
        const Node head = node.children()[0];
        const Use* callee = callee_in(file, head);
        if (callee != nullptr && file.span_of(head).end < offset && offset < file.span_of(node).end) {
            found = {callee, is_construct ? '{' : node.is(Kind::generic) ? '<' : '('};
            const syntax::Nodes arguments = is_construct ? syntax::Construct{node}.braces().children()
                                            : node.is(Kind::generic) ? syntax::GenericName{node}.arguments()
                                            : node.is(Kind::call)    ? syntax::Call{node}.arguments()
                                                                     : syntax::Clause{node}.arguments();
            for (const Node argument : arguments)
                if (file.source.text.find_first_not_of(" \t\n", file.span_of(argument).end) < offset)
                    ++found.active;
        }
    }
    for (const Node child : node.children())
        if (child.is_present() && holds(file.span_of(child), offset))
            find_argument_list(file, child, offset, found);
}

void append_list(CallForm& form, std::string_view brackets, const std::vector<std::string>& items,
                 const ArgumentList& list) {
    form.label += brackets[0];
    for (const std::string& item : items) {
        if (&item != items.data()) form.label += ", ";
        const std::size_t start = utf16_length(form.label);
        if (brackets[0] == list.opener) form.parameters.emplace_back(start, start + utf16_length(item));
        form.label += item;
    }
    form.label += brackets[1];
}

template <class Items>
std::vector<std::string> texts_of(const FileIndex& file, const Items& items) {
    std::vector<std::string> texts;
    for (const Node item : items) texts.push_back(on_one_line(file, file.span_of(item)));
    return texts;
}

std::optional<CallForm> form_of(const Symbol& symbol, const ArgumentList& list) {
    const FileIndex& file = *symbol.file;
    const bool is_lambda = symbol.declarator.is_present() && symbol.declarator.initializer().is_present() &&
                           symbol.declarator.initializer().is(Kind::lambda);
    const syntax::Definition definition{is_lambda ? symbol.declarator.initializer() : symbol.declaration};
    if (!is_lambda && !syntax::Definition::matches(definition)) return std::nullopt;
    CallForm form{is_lambda ? std::string(symbol.name)
                            : on_one_line(file, {symbol.whole.begin, symbol.span.end}),
                  comment_of(symbol)};
    if (!definition.generics().empty()) append_list(form, "<>", texts_of(file, definition.generics()), list);
    std::vector<std::string> fields;
    for (const Symbol* member : symbol.members)
        if (member->is(Symbol::Is::field)) fields.push_back(signature_of(*member));
    if (definition.is(Kind::structure))
        append_list(form, "{}", fields, list);
    else
        append_list(form, "()", texts_of(file, syntax::Routine{definition}.parameters()), list);
    form.active_parameter = list.active;
    return form;
}

/// The parameters of a form such as "slice<extents...>(a, firsts...)" or "shfl(v, lane[, mask[, width]])".
CallForm form_of(const Manual::Entry& entry, const ArgumentList& list) {
    CallForm form{entry.form, entry.text, {}, list.active};
    const std::string& label = form.label;
    for (std::size_t at = label.find(list.opener);
         at < label.size() && label[at] != (list.opener == '(' ? ')' : '>');) {
        const std::size_t start = label.find_first_not_of(" [,", at + 1);
        at = std::min(label.find_first_of(",[]>)", start), label.size());
        if (at > start) form.parameters.emplace_back(start, at);
        if (at > start && label.substr(start, at - start).ends_with("..."))
            form.active_parameter = std::min(form.active_parameter, form.parameters.size() - 1);
    }
    return form;
}

} // namespace

SignatureHelp signature_help(const Cursor& cursor) {
    if (cursor.file().is_in_comment(cursor.offset)) return {};
    SharedAnalysis analysis = cursor.analysis;
    ArgumentList list;
    const auto search = [&] {
        list = {};
        find_argument_list(analysis->root(), analysis->root().parsed.tree.root(), cursor.offset, list);
    };
    search();
    // What is half written may have parsed as something else, together with the next line.
    if (list.callee == nullptr || !cursor.file().parsed.errors.empty()) {
        const std::uint32_t end = word_at(cursor.file().source.text, cursor.offset).end;
        if (SharedAnalysis mended = mend(cursor, {end, end}, false)) analysis = std::move(mended);
        search();
    }
    if (list.callee == nullptr) return {};

    const Meaning meaning = meaning_of(*analysis, analysis->root(), *list.callee);
    SignatureHelp help;
    const auto fits = [&](const CallForm& form) { return form.active_parameter < form.parameters.size(); };
    std::optional<std::size_t> chosen;
    if (!meaning.symbols.empty())
        for (const Symbol* symbol : with_overloads(*analysis, *meaning.symbols[0]))
            if (std::optional<CallForm> form = form_of(*symbol, list)) {
                if (fits(*form) && (!chosen || symbol == meaning.symbols[0])) chosen = help.forms.size();
                help.forms.push_back(std::move(*form));
            }
    help.active = chosen.value_or(0);
    if (const Manual::Entry* entry =
            cursor.manual.find(list.callee->name, list.callee->how == Use::As::clause))
        if (meaning.is_built_in) help.forms.push_back(form_of(*entry, list));
    return help;
}

} // namespace dslc::lsp

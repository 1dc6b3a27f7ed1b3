#include "tools/lsp/features/manual.hpp"

#include "dsl/check/builtins/builtins.hpp"
#include "dsl/support/format.hpp"
#include "tools/lsp/text/positions.hpp"

#include <vector>

namespace dslc::lsp {
namespace {

#include "manual_pages.inc"

std::vector<std::string> pieces_of(std::string_view text, std::string_view separator) {
    std::vector<std::string> pieces;
    for (std::size_t end = 0; end != std::string_view::npos;) {
        end = text.find(separator);
        pieces.emplace_back(text.substr(0, end));
        text.remove_prefix(end == std::string_view::npos ? 0 : end + separator.size());
    }
    return pieces;
}

/// On one line, and with links as their text, since they lead nowhere from an editor.
std::string as_prose(std::string_view text) {
    std::string prose;
    bool is_code = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        is_code = is_code != (text[at] == '`');
        if (!is_code && text.substr(at).starts_with("]("))
            at = std::min(text.find(')', at), text.size());
        else if (is_code || text[at] != '[')
            prose += text[at] == '\n' ? ' ' : text[at];
    }
    prose.erase(prose.find_last_not_of(' ') + 1);
    return prose.erase(0, prose.find_first_not_of(' '));
}

std::vector<std::string> code_spans(std::string_view text) {
    std::vector<std::string> spans;
    const std::vector<std::string> pieces = pieces_of(text, "`");
    for (std::size_t at = 1; at < pieces.size(); at += 2) spans.push_back(pieces[at]);
    return spans;
}

std::string first_word(std::string_view text) { return std::string(text.substr(0, word_at(text, 0).end)); }

/// A row of a table, or a paragraph.
struct Passage {
    std::string table; ///< The heading of the first column.
    std::vector<std::string> subjects;
    std::string text;
    std::string background;
};

Passage row_of(const std::vector<std::string>& headings, const std::vector<std::string>& cells) {
    if (headings.size() < 2 || cells.size() < 2) return {};
    Passage row{as_prose(headings[1]), code_spans(cells[1])};
    std::vector<std::string> lines;
    if (row.subjects.size() > 1) lines.push_back(as_prose(cells[1]));
    for (std::size_t at = 2; at + 1 < std::min(cells.size(), headings.size()); ++at)
        if (const std::string cell = as_prose(cells[at]); !cell.empty())
            lines.push_back(formatted("**{}:** {}", as_prose(headings[at]), cell));
    row.text = joined(lines, "\n\n");
    return row;
}

/// The rows come before the paragraphs, which mention many names in passing.
std::vector<Passage> passages_in(std::string_view page) {
    std::vector<Passage> rows;
    std::vector<Passage> paragraphs;
    std::string previous; // The paragraph just before.
    for (const std::string& block : pieces_of(page, "\n\n")) {
        const std::vector<std::string> lines = pieces_of(block, "\n");
        if (block.starts_with('|')) {
            const std::vector<std::string> headings = pieces_of(lines[0], "|");
            for (std::size_t at = 2; at < lines.size() && lines[at].starts_with('|'); ++at) {
                Passage& row = rows.emplace_back(row_of(headings, pieces_of(lines[at], "|")));
                if (row.table == "Name") row.background = previous;
            }
        }
        if (block.starts_with('|') || block.starts_with('#') || block.starts_with("```")) {
            previous.clear();
            continue;
        }
        // What is nothing but names is a list, which the paragraph before it explains.
        const std::vector<std::string> spans = code_spans(block);
        const std::string prose = as_prose(block);
        const bool is_list = !spans.empty() && prose == formatted("`{}`", joined(spans, "` `"));
        paragraphs.push_back({{}, spans, is_list ? previous : prose});
        previous = is_list ? "" : prose;
        if (previous.ends_with(':')) previous.back() = '.';
    }
    rows.insert(rows.end(), paragraphs.begin(), paragraphs.end());
    return rows;
}

} // namespace

Manual::Manual() {
    for (const check::Builtin& builtin : check::builtins())
        if (!builtin.name.starts_with('_'))
            built_ins_[std::string(builtin.name)].form = formatted("{}{}", builtin.name, builtin.usage);
    for (const Passage& passage : passages_in(tensor_cores_page))
        if (passage.table == "Type" && !passage.subjects.empty())
            if (const auto found = built_ins_.find(first_word(passage.subjects[0]));
                found != built_ins_.end() && found->second.text.empty())
                found->second.text = passage.text;
    for (const Passage& passage : passages_in(builtins_page))
        for (const std::string& subject : passage.subjects) {
            const auto found = built_ins_.find(first_word(subject));
            if (found != built_ins_.end() && found->second.form == subject && found->second.text.empty())
                found->second = {subject, passage.text, passage.background};
        }
    for (const Passage& passage : passages_in(language_page))
        for (const std::string& subject : passage.subjects) {
            if (passage.table == "Clause") clauses_[first_word(subject)] = {subject, passage.text};
            if (subject.find("tune(") != std::string::npos)
                built_ins_.insert({"tune", {"tune(choices...)", passage.text}});
        }
}

const Manual::Entry* Manual::find(std::string_view name, bool is_clause) const {
    const Entries& entries = is_clause ? clauses_ : built_ins_;
    const auto found = entries.find(name);
    return found != entries.end() ? &found->second : nullptr;
}

} // namespace dslc::lsp

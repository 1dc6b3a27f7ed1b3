#include "dsl/support/format.hpp"
#include "tools/lsp/features/features.hpp"

#include <algorithm>

namespace dslc::lsp {
namespace {

bool leads_to(const Analysis& analysis, const FileIndex* from, const FileIndex* wanted,
              std::set<const FileIndex*>& seen) {
    if (from == wanted) return true;
    if (from == nullptr || from->source.is_library || !seen.insert(from).second) return false;
    return std::ranges::any_of(from->imports, [&](syntax::Import import) {
        return leads_to(analysis, analysis.imported_by(*from, import), wanted, seen);
    });
}

/// Where in the root a diagnostic of another file belongs. A warning that the root has no part in has no
/// place.
std::optional<Range> place_in_root(const Analysis& analysis, const Diagnostic& diagnostic,
                                   const FileIndex* file) {
    const FileIndex& root = analysis.root();
    for (const Note& note : diagnostic.notes)
        if (note.location.line > 0 && note.location.file == root.source.name)
            return range_of(root.source, note.location);
    if (file == nullptr) return Range();
    if (diagnostic.severity == Severity::warning && diagnostic.code != "unproved") return std::nullopt;
    std::set<const FileIndex*> seen{&root};
    for (const syntax::Import import : root.imports)
        if (leads_to(analysis, analysis.imported_by(root, import), file, seen))
            return root.range(root.span_of(import.path()));
    return Range();
}

std::optional<Problem> problem_of(const Analysis& analysis, const Diagnostic& diagnostic) {
    Problem problem{diagnostic.severity, diagnostic.code, diagnostic.message};
    const SourceLocation& place = diagnostic.location;
    const FileIndex* file = analysis.find_file(place.file);
    if (file == &analysis.root()) {
        problem.range = range_of(file->source, place);
    } else if (const std::optional<Range> range = place_in_root(analysis, diagnostic, file)) {
        problem.range = *range;
        if (!place.file.empty())
            problem.message = formatted("in {}:{}: {}", std::filesystem::path(place.file).filename().string(),
                                        place.line, problem.message);
        if (file != nullptr)
            problem.related.push_back({{file->path, range_of(file->source, place)}, "it is here"});
    } else {
        return std::nullopt;
    }
    for (const Note& note : diagnostic.notes) {
        const FileIndex* noted = note.location.line > 0 ? analysis.find_file(note.location.file) : nullptr;
        if (noted != nullptr)
            problem.related.push_back({{noted->path, range_of(noted->source, note.location)}, note.message});
        else
            problem.message += "\n" + note.message;
    }
    if (!diagnostic.detail.empty())
        problem.message += "\n" + diagnostic.detail.substr(0, diagnostic.detail.find_last_not_of('\n') + 1);
    return problem;
}

} // namespace

std::vector<Problem> problems_of(const Analysis& analysis, const std::vector<Diagnostic>& diagnostics) {
    std::vector<Problem> problems;
    for (const Diagnostic& diagnostic : diagnostics)
        if (std::optional<Problem> problem = problem_of(analysis, diagnostic))
            problems.push_back(std::move(*problem));
    return problems;
}

} // namespace dslc::lsp

// A rename is tried before it is offered: every program that it touches is checked again with the new name,
// and each name in them must then mean what it did.
#include "dsl/support/format.hpp"
#include "tools/lsp/features/features.hpp"
#include "tools/lsp/text/tokens.hpp"

#include <algorithm>

namespace dslc::lsp {
namespace {

std::string place_of(const FileIndex& file, Span span) {
    return formatted("{}:{}",
                     file.source.is_library ? file.source.name
                                            : std::filesystem::path(file.path).filename().string(),
                     file.range(span).start.line + 1);
}

/// The symbol at the cursor, with its overloads, which keep one name so that every call keeps its choice.
std::vector<const Symbol*> symbols_to_rename(const Cursor& cursor) {
    const Use* use = cursor.use();
    if (use == nullptr) throw Refusal("there is no name here");
    const Meaning meaning = meaning_at(cursor);
    if (meaning.symbols.empty())
        throw Refusal(formatted("'{}' is {}", use->name, meaning.is_built_in ? "built in" : "not declared"));
    if (meaning.is_guess)
        throw Refusal(formatted("what '{}' means here depends on types that are not known", use->name));
    const Symbol& symbol = *meaning.symbols[0];
    if (cursor.workspace.library().has_copy_at(symbol.file->identity))
        throw Refusal(formatted("'{}' belongs to the standard library", use->name));
    if (!std::ranges::all_of(symbol.name, is_in_word)) throw Refusal("an operator can't be renamed");
    return with_overloads(*cursor.analysis, symbol);
}

void require_name(const std::string& text) {
    const Tokens tokens(text);
    const bool is_word = tokens.all().size() == 1 && tokens.all()[0].text == text;
    if (is_word && tokens.all()[0].kind == parser::TokenKind::reserved)
        throw Refusal(formatted("'{}' is reserved", text));
    if (!is_word || tokens.all()[0].kind != parser::TokenKind::name)
        throw Refusal(formatted("'{}' is not a name", text));
}

bool share_scope(const Symbol& a, const Symbol& b) {
    if (a.is_global && b.is_global) return true;
    if (a.owner != nullptr && b.owner != nullptr) return a.owner->is_same(*b.owner);
    return !a.is_global && !b.is_global && a.file->identity == b.file->identity &&
           a.visible.end == b.visible.end;
}

/// A meaning in terms that a rename leaves alone: each declaration's file, and its number among the names
/// there.
std::pair<std::set<std::pair<std::string, std::ptrdiff_t>>, bool> fingerprint(const Meaning& meaning) {
    std::set<std::pair<std::string, std::ptrdiff_t>> declarations;
    for (const Symbol* one : meaning.symbols)
        declarations.emplace(one->file->identity,
                             one->file->use_at(one->span.begin) - one->file->uses.data());
    return {declarations, meaning.is_built_in};
}

/// A name can change how a text parses, as in `f<a + 1>(x)`.
bool have_same_shape(Node a, Node b) {
    if (a.kind() != b.kind() || a.children().size() != b.children().size()) return false;
    for (std::size_t at = 0; at < a.children().size(); ++at)
        if (!have_same_shape(a.children()[at], b.children()[at])) return false;
    return true;
}

class Renaming {
public:
    Renaming(const Cursor& cursor, std::string new_name)
        : cursor_(cursor), symbols_(symbols_to_rename(cursor)), old_name_(symbols_[0]->name),
          new_name_(std::move(new_name)) {}

    std::map<std::string, std::vector<Range>> carry_out() {
        refuse_defined();
        require_name(new_name_);
        if (new_name_ == old_name_) return {};
        survey_all();
        for (const auto& [identity, file] : files_) settle(file);

        Drafts drafts;
        std::map<std::string, std::vector<Range>> edits;
        for (const auto& [identity, file] : files_) {
            std::string draft;
            std::uint32_t done = 0;
            // Of several buffers of one file, the edits go to the one that the user is in.
            const std::string& path =
                identity == cursor_.file().identity ? cursor_.file().path : file.index->path;
            for (const auto& [offset, finding] : file.findings) {
                if (!finding.means_it) continue;
                draft.append(file.index->text({done, offset})).append(new_name_);
                done = span_at(offset).end;
                edits[path].push_back(file.index->range(span_at(offset)));
            }
            if (done > 0) drafts[identity] = draft + file.index->source.text.substr(done);
        }
        for (const SharedAnalysis& program : programs_)
            compare(*program, *cursor_.workspace.analyze(program->root().source.name, drafts));
        return edits;
    }

private:
    /// What all programs together say of one use of the old name.
    struct Finding {
        bool means_it = false;
        bool means_another = false;
        bool may_mean_it = false;
    };

    struct File {
        const FileIndex* index = nullptr;
        std::map<std::uint32_t, Finding> findings;
    };

    Span span_at(std::uint32_t offset) const {
        return {offset, offset + static_cast<std::uint32_t>(old_name_.size())};
    }

    bool is_renamed(const Symbol* symbol) const {
        return std::ranges::any_of(symbols_, [&](const Symbol* one) { return one->is_same(*symbol); });
    }

    /// A file that will change may also be part of programs that don't see the symbol, and mean another
    /// there.
    void survey_all() {
        std::set<std::string> known;
        for (std::vector<SharedAnalysis> found = programs_that_see(cursor_, *symbols_[0], "");
             !found.empty();) {
            for (const SharedAnalysis& program : found) {
                known.insert(program->root().identity);
                survey(*programs_.emplace_back(program));
            }
            if (symbols_[0]->is_local) return;
            std::vector<const FileIndex*> changing;
            for (const auto& [identity, file] : files_)
                if (!file.index->source.is_library &&
                    std::ranges::any_of(file.findings, [](const auto& one) { return one.second.means_it; }))
                    changing.push_back(file.index);
            found = cursor_.workspace.programs_with(changing, "", known);
        }
    }

    void survey(const Analysis& program) {
        const bool sees_symbol = program.find_by_identity(symbols_[0]->file->identity) != nullptr;
        for (const FileIndex& file : program.files()) {
            refuse_rivals(file);
            if (sees_symbol) refuse_collision(file);
            refuse_unparsed(file);
            survey(program, file);
        }
        for (const FileIndex& file : program.library().files())
            if (program.imports(file)) survey(program, file);
    }

    void survey(const Analysis& program, const FileIndex& file) {
        for (const Use& use : file.uses) {
            if (use.name != old_name_) continue;
            const Meaning meaning = meaning_of(program, file, use);
            Finding& finding =
                files_.try_emplace(file.identity, File{&file}).first->second.findings[use.span.begin];
            finding.means_another = finding.means_another || meaning.is_built_in;
            for (const Symbol* symbol : meaning.symbols) {
                if (is_renamed(symbol))
                    (meaning.is_guess ? finding.may_mean_it : finding.means_it) = true;
                else if (!meaning.is_guess)
                    finding.means_another = true;
            }
        }
    }

    void refuse_defined() const {
        for (const Symbol* symbol : symbols_)
            if (symbol->is_global && (symbol->is(Symbol::Is::constant) || symbol->is(Symbol::Is::alias)))
                for (const std::string& name : {std::string(symbol->name), new_name_})
                    if (cursor_.workspace.settings().defines.contains(name))
                        throw Refusal(formatted("the editor's settings define '{}'", name));
    }

    /// Edits that suit one text would garble the other.
    void refuse_rivals(const FileIndex& file) const {
        const Buffer* buffer = cursor_.workspace.find_buffer(file.path);
        if (const Buffer* rival = buffer != nullptr ? cursor_.workspace.find_rival(*buffer) : nullptr)
            throw Refusal(formatted("{} is also open as {}, with another text", buffer->path, rival->path));
    }

    void refuse_collision(const FileIndex& file) const {
        const auto named = file.by_name.find(new_name_);
        if (named == file.by_name.end()) return;
        for (const Symbol* other : named->second)
            if (share_scope(*symbols_[0], *other))
                throw Refusal(
                    formatted("'{}' is already declared, at {}", new_name_, place_of(file, other->span)));
    }

    void refuse_unparsed(const FileIndex& file) const {
        const Symbol& symbol = *symbols_[0];
        if (file.parsed.errors.empty() || (symbol.is_local && file.identity != symbol.file->identity)) return;
        const bool is_bounded = symbol.is_local && symbol.owner == nullptr;
        // A stray brace may have cut the scope short.
        Span scope = symbol.visible;
        for (const Span damaged : file.parsed.damage.declarations)
            if (holds(file.span_of(damaged), symbol.span.begin)) scope.end = file.span_of(damaged).end;
        const Tokens tokens(file.source.text);
        if (tokens.all().empty() && file.source.text.find(old_name_) != std::string::npos)
            throw Refusal(formatted("{} does not parse", file.path));
        for (const parser::Token& token : tokens.all())
            if (token.text == old_name_ && (!is_bounded || holds(scope, token.span.begin)))
                if (const Use* use = file.use_at(token.span.begin); use == nullptr || use->span != token.span)
                    throw Refusal(formatted("'{}' also stands in code that does not parse, at {}", old_name_,
                                            place_of(file, token.span)));
    }

    void settle(const File& file) const {
        for (const auto& [offset, finding] : file.findings) {
            const auto refuse = [&, at = offset](std::string_view why) {
                throw Refusal(
                    formatted("the '{}' at {} {}", old_name_, place_of(*file.index, span_at(at)), why));
            };
            if (finding.means_it && file.index->source.is_library)
                refuse("means this one, and is in the standard library");
            if (finding.means_it && finding.means_another)
                refuse("means this one in some instances or programs, and another in others");
            if (finding.may_mean_it && !finding.means_it && !finding.means_another)
                refuse("may mean this one: that depends on types that only an instance has");
        }
    }

    void compare(const Analysis& before, const Analysis& after) const {
        for (const FileIndex& old_file : before.files()) {
            const FileIndex* new_file = after.find_by_identity(old_file.identity);
            if (new_file == nullptr ||
                !have_same_shape(old_file.parsed.tree.root(), new_file->parsed.tree.root()))
                throw Refusal(formatted("with the name '{}', {} would be read in another way", new_name_,
                                        old_file.path));
            for (std::size_t number = 0; number < old_file.uses.size(); ++number) {
                const Use& was = old_file.uses[number];
                const Use& is = new_file->uses[number];
                if (was.name != old_name_ && was.name != new_name_) continue;
                const Meaning old_meaning = meaning_of(before, old_file, was);
                const Meaning new_meaning = meaning_of(after, *new_file, is);
                // These are lists of all members of a name. `settle` has dealt with them.
                if (old_meaning.is_guess && new_meaning.is_guess && was.how == Use::As::member) continue;
                if (fingerprint(old_meaning) != fingerprint(new_meaning))
                    throw Refusal(formatted("the '{}' at {} would change its meaning", was.name,
                                            place_of(old_file, was.span)));
            }
        }
        if (after.error_count() <= before.error_count()) return;
        for (const Diagnostic& error : after.diagnostics())
            if (error.severity == Severity::error &&
                std::ranges::count(before.diagnostics(), error.message, &Diagnostic::message) == 0)
                throw Refusal(formatted("that would be an error: {}", error.message));
        throw Refusal("that would be an error");
    }

    const Cursor& cursor_;
    std::vector<const Symbol*> symbols_;
    std::string_view old_name_;
    std::string new_name_;
    std::vector<SharedAnalysis> programs_;
    std::map<std::string, File> files_; ///< By their identities.
};

} // namespace

const Use& prepare_rename(const Cursor& cursor) {
    symbols_to_rename(cursor);
    return *cursor.use();
}

std::map<std::string, std::vector<Range>> rename(const Cursor& cursor, const std::string& new_name) {
    return Renaming(cursor, new_name).carry_out();
}

} // namespace dslc::lsp

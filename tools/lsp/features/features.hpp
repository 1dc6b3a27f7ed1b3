// The answers to an editor's questions, as plain values. The enumerations have the protocol's numbers.
#pragma once

#include "tools/lsp/features/manual.hpp"
#include "tools/lsp/names/resolver.hpp"
#include "tools/lsp/workspace/workspace.hpp"

namespace dslc::lsp {

/// A place in an open file.
struct Cursor {
    Workspace& workspace;
    const Manual& manual;
    SharedAnalysis analysis;
    std::uint32_t offset = 0;
    /// Filled when it is first needed, and keeps the importers' symbols alive.
    mutable std::optional<std::vector<SharedAnalysis>> known_importers{};

    const FileIndex& file() const { return analysis->root(); }
    const Use* use() const { return file().use_at(offset); }
    /// The open files that import this one.
    const std::vector<SharedAnalysis>& importers() const {
        if (!known_importers) known_importers = workspace.open_importers(file());
        return *known_importers;
    }
};

// ---- problems.cpp

/// A diagnostic, placed in the file that is open.
struct Problem {
    struct Related {
        Location location;
        std::string message;
    };

    Severity severity = Severity::error;
    std::string code;
    std::string message;
    Range range;
    std::vector<Related> related;
};

/// What lies in another file is shown where this one instantiates or imports it.
std::vector<Problem> problems_of(const Analysis& analysis, const std::vector<Diagnostic>& diagnostics);

// ---- navigation.cpp

/// What the name at the cursor means. A generic that has no instance in its own file may have some in the
/// open files that import it.
Meaning meaning_at(const Cursor& cursor);
std::vector<Location> definitions(const Cursor& cursor);
/// `is_everywhere` is false for those in the cursor's file alone.
std::vector<Location> references(const Cursor& cursor, bool with_declaration, bool is_everywhere);
/// The programs that may name a symbol. See Workspace::programs_with for the word.
std::vector<SharedAnalysis> programs_that_see(const Cursor& cursor, const Symbol& symbol,
                                              std::string_view word);

struct OutlineEntry {
    std::string name;
    std::string detail;
    int kind = 0;
    Range whole;
    Range range;
    std::vector<OutlineEntry> children;
};

std::vector<OutlineEntry> outline(const FileIndex& file);

// ---- hover.cpp

struct Hover {
    std::string markdown;
    Range range;
};

std::optional<Hover> hover(const Cursor& cursor);

// ---- completion.cpp

struct Completion {
    std::string label;
    int kind = 0;
    std::string detail;
    std::string markdown;
    int rank = 0;               ///< Lower ones come first.
    std::optional<Edit> import; ///< What brings it into the program.
};

struct Completions {
    Range replaced;
    std::vector<Completion> items;
};

Completions complete(const Cursor& cursor);

// ---- signature_help.cpp

struct CallForm {
    std::string label;
    std::string markdown;
    std::vector<std::pair<std::size_t, std::size_t>> parameters; ///< Where each is in the label, in UTF-16.
    std::size_t active_parameter = 0;
};

struct SignatureHelp {
    std::vector<CallForm> forms; ///< None outside a call.
    std::size_t active = 0;
};

SignatureHelp signature_help(const Cursor& cursor);

// ---- rename.cpp

/// Says why a request that is well formed will not be carried out.
struct Refusal : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The name at the cursor. Throws Refusal.
const Use& prepare_rename(const Cursor& cursor);
/// The places that get the new name, by their paths. Throws Refusal.
std::map<std::string, std::vector<Range>> rename(const Cursor& cursor, const std::string& new_name);

} // namespace dslc::lsp

// The manual's words on built-ins and clauses. Its pages are built into the program, so each is stated once.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace dslc::lsp {

class Manual {
public:
    /// All in Markdown, but for the form.
    struct Entry {
        std::string form; ///< "shfl(v, lane[, mask[, width]])"
        std::string text;
        std::string background; ///< What its section says of all its rows.
    };
    using Entries = std::map<std::string, Entry, std::less<>>;

    Manual();

    /// All that a program may name, and `tune`.
    const Entries& built_ins() const { return built_ins_; }
    const Entries& clauses() const { return clauses_; }
    const Entry* find(std::string_view name, bool is_clause) const;

private:
    Entries built_ins_;
    Entries clauses_;
};

} // namespace dslc::lsp

// What the names in a kernel's launch expressions stand for, and how errors speak of them.
#pragma once

#include "dsl/contract/image.hpp"
#include "dsl/contract/launch/evaluate.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dslc::contract {

/// Throws LaunchError (`launch`).
[[noreturn]] void refuse(const SourceLocation& location, std::string message, std::vector<Note> notes = {});

struct Scope {
    const Contract& contract;
    Bindings bindings{};

    /// Absent if something that it needs is not known. Refuses overflow and division by zero.
    std::optional<Int128> try_value(const SourceExpr& source) const;
    /// Also refuses what is not known, by name.
    Int128 value(const SourceExpr& source) const;

    /// As those above, and they refuse a negative extent of the named array.
    std::optional<std::int64_t> try_extent(const SourceExpr& source, std::string_view array) const;
    std::int64_t extent(const SourceExpr& source, std::string_view array) const;

    /// Adds what an expression needs and is not known: parameters' names, "block", "grid" and "sm_count".
    void add_unknowns(const Expr& expr, std::vector<std::string>& names) const;
    /// The values that an expression uses, " (n = 6, blockDim.x = 32)", or nothing.
    std::string values_in(const Expr& expr) const;

private:
    [[noreturn]] void refuse_unknown(const SourceExpr& source) const;
};

} // namespace dslc::contract

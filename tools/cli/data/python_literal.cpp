#include "tools/cli/data/python_literal.hpp"

#include "dsl/support/format.hpp"
#include "tools/cli/errors.hpp"

#include <algorithm>
#include <charconv>

namespace dslc::cli {
namespace {

class LiteralParser {
public:
    explicit LiteralParser(std::string_view text) : rest_(text), size_(text.size()) {}

    PythonLiteral whole_text() {
        PythonLiteral literal = value(0);
        skip_space();
        if (!rest_.empty()) fail("nothing more");
        return literal;
    }

private:
    using Kind = PythonLiteral::Kind;
    static constexpr int deepest = 64;

    PythonLiteral value(int depth) {
        if (depth > deepest) fail("less nesting");
        if (accept("True")) return {.kind = Kind::boolean, .number = 1};
        if (accept("False")) return {.kind = Kind::boolean, .number = 0};
        if (accept("'")) return string_until('\'');
        if (accept("\"")) return string_until('"');
        if (accept("(")) return items_until(")", Kind::tuple, depth);
        if (accept("[")) return items_until("]", Kind::list, depth);
        if (accept("{")) return items_until("}", Kind::dictionary, depth);
        return integer();
    }

    PythonLiteral items_until(std::string_view closer, Kind kind, int depth) {
        PythonLiteral literal{.kind = kind};
        while (!accept(closer)) {
            literal.items.push_back(value(depth + 1));
            if (kind == Kind::dictionary) {
                expect(":");
                literal.items.push_back(value(depth + 1));
            }
            if (accept(",")) continue;
            expect(closer);
            break;
        }
        return literal;
    }

    /// Escapes are left as they stand: no dtype, and no name that a struct's field can have, needs one.
    PythonLiteral string_until(char quote) {
        std::size_t end = 0;
        while (end < rest_.size() && rest_[end] != quote) end += rest_[end] == '\\' ? 2 : 1;
        if (end >= rest_.size()) fail("a closing quote");
        PythonLiteral literal{.kind = Kind::string, .text = std::string(rest_.substr(0, end))};
        rest_.remove_prefix(end + 1);
        return literal;
    }

    PythonLiteral integer() {
        PythonLiteral literal{.kind = Kind::integer};
        const auto [end, status] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), literal.number);
        if (status != std::errc{}) fail("a value");
        rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
        accept("L"); // Python 2 marked its long integers.
        return literal;
    }

    void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

    bool accept(std::string_view token) {
        skip_space();
        if (!rest_.starts_with(token)) return false;
        rest_.remove_prefix(token.size());
        return true;
    }

    void expect(std::string_view token) {
        if (!accept(token)) fail(formatted("'{}'", token));
    }

    [[noreturn]] void fail(std::string_view expected) const {
        throw DataError(formatted("its header is malformed: expected {} at byte {} of it", expected,
                                  size_ - rest_.size()));
    }

    std::string_view rest_;
    std::size_t size_;
};

} // namespace

PythonLiteral parse_python_literal(std::string_view text) { return LiteralParser(text).whole_text(); }

} // namespace dslc::cli

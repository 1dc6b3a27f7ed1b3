// Reads PTX text into the form of syntax.hpp. It does not recurse, so no nesting can overflow the stack.
#include "dsl/support/format.hpp"
#include "runtime/sim/ptx/error.hpp"
#include "runtime/sim/ptx/lexer.hpp"
#include "runtime/sim/ptx/syntax.hpp"

#include <algorithm>
#include <charconv>

namespace dslc::sim::ptx {
namespace {

constexpr u64 largest_variable = u64{1} << 30;
constexpr u64 largest_alignment = u64{1} << 16;

template <class T, class... Base>
std::optional<T> parse_whole(std::string_view text, Base... base) {
    T value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
    return value;
}

std::optional<Literal> parse_literal(std::string_view text) {
    const auto digits = [&](Literal::Kind kind, std::size_t prefix, int base) -> std::optional<Literal> {
        if (text.ends_with('U')) text.remove_suffix(1);
        const auto bits = parse_whole<u64>(text.substr(prefix), base);
        return bits ? std::optional(Literal{kind, *bits}) : std::nullopt;
    };
    const int radix = text.size() > 2 && text[0] == '0' ? text[1] | ('a' ^ 'A') : 0;
    if (radix == 'f') return digits(Literal::Kind::single, 2, 16);
    if (radix == 'd') return digits(Literal::Kind::double_precision, 2, 16);
    if (radix == 'x') return digits(Literal::Kind::integer, 2, 16);
    if (radix == 'b') return digits(Literal::Kind::integer, 2, 2);
    if (text.find_first_of(".eE") == std::string_view::npos)
        return digits(Literal::Kind::integer, 0, text[0] == '0' ? 8 : 10);
    const auto decimal = parse_whole<f64>(text);
    if (!decimal) return std::nullopt;
    return Literal{Literal::Kind::double_precision, std::bit_cast<u64>(*decimal)};
}

Literal negated(Literal literal) {
    if (literal.kind == Literal::Kind::integer) return {literal.kind, 0 - literal.bits};
    return {literal.kind, literal.bits ^ u64{1} << (literal.kind == Literal::Kind::single ? 31 : 63)};
}

class Reader {
public:
    Reader(std::string_view text, std::string_view wanted) : lexer_(text), wanted_(wanted) {}

    Entry read_module() {
        while (lexer_.peek().kind != Token::Kind::end) read_directive();
        if (!found_) throw PtxError(0, formatted("the PTX has no entry called '{}'", wanted_));
        return std::move(entry_);
    }

private:
    bool at_directive() const { return lexer_.peek().text.starts_with('.'); }

    void read_directive() {
        if (skip_annotation() || lexer_.accept(".visible") || lexer_.accept(".weak")) return;
        if (lexer_.accept(".address_size")) return lexer_.expect("64");
        const bool is_extern = lexer_.accept(".extern");
        if (lexer_.accept(".func") || lexer_.accept(".section")) return skip_definition();
        if (lexer_.accept(".entry")) return read_kernel();
        read_variables(is_extern);
    }

    /// Skips a directive that says nothing about what the code does.
    bool skip_annotation() {
        const u32 line = lexer_.peek().line;
        if (lexer_.accept(".version")) {
            lexer_.next();
        } else if (lexer_.accept(".target") || lexer_.accept(".pragma")) {
            do lexer_.next();
            while (lexer_.accept(","));
            lexer_.accept(";");
        } else if (lexer_.accept(".file") || lexer_.accept(".loc")) {
            while (lexer_.peek().kind != Token::Kind::end && lexer_.peek().line == line) lexer_.next();
        } else {
            return false;
        }
        return true;
    }

    void skip_definition() {
        for (std::size_t depth = 0;;) {
            if (lexer_.peek().kind == Token::Kind::end) lexer_.expected("'}'");
            const std::string_view text = lexer_.next().text;
            if (text == "{") ++depth;
            if ((text == "}" && depth-- <= 1) || (text == ";" && depth == 0)) return;
        }
    }

    void read_kernel() {
        if (lexer_.expect_word() != wanted_ || found_) return skip_definition();
        found_ = in_entry_ = true;
        if (lexer_.accept("(") && !lexer_.accept(")")) {
            do read_parameter();
            while (lexer_.accept(","));
            lexer_.expect(")");
        }
        while (at_directive())
            if (!skip_annotation()) read_entry_directive();
        read_body();
        in_entry_ = false;
    }

    void read_entry_directive() {
        const Token name = lexer_.next();
        Directive directive{name.line, name.text};
        if (lexer_.peek().kind == Token::Kind::number) {
            do directive.values.push_back(read_literal().bits);
            while (lexer_.accept(","));
        }
        entry_.directives.push_back(std::move(directive));
    }

    void read_body() {
        lexer_.expect("{");
        while (true) {
            if (lexer_.accept("{")) {
                entry_.parent_scopes.push_back(scope_);
                scope_ = static_cast<ScopeId>(entry_.parent_scopes.size() - 1);
            } else if (lexer_.accept("}")) {
                if (scope_ == 0) return;
                scope_ = entry_.parent_scopes[scope_];
            } else if (lexer_.accept(".reg")) {
                read_registers(false);
            } else if (lexer_.accept(".param")) {
                read_registers(true);
            } else if (!at_directive()) {
                read_label_or_statement();
            } else if (!skip_annotation()) {
                read_variables(false);
            }
        }
    }

    Type read_type() {
        const auto type = at_directive() ? type_named(lexer_.peek().text.substr(1)) : std::nullopt;
        if (!type) lexer_.expected("a type that the simulator knows");
        lexer_.next();
        return *type;
    }

    void read_registers(bool are_call_parameters) {
        const Type type = read_type();
        do {
            RegisterDeclaration declaration{scope_, lexer_.expect_word(), type, {}, are_call_parameters};
            if (lexer_.accept("<")) {
                declaration.count = read_literal().bits;
                lexer_.expect(">");
            }
            entry_.registers.push_back(declaration);
        } while (lexer_.accept(","));
        lexer_.expect(";");
    }

    /// What the variables of one declaration share.
    struct Prefix {
        VariableDeclaration variable;
        Type type;
    };

    Prefix read_prefix() {
        const auto space = at_directive() ? space_named(lexer_.peek().text.substr(1)) : std::nullopt;
        if (!space) lexer_.expected("a directive that the simulator knows");
        VariableDeclaration variable{
            .line = lexer_.next().line, .scope = scope_, .space = *space, .is_in_entry = in_entry_};
        if (lexer_.accept(".align")) variable.alignment = read_literal().bits;
        if (!std::has_single_bit(variable.alignment) || variable.alignment > largest_alignment)
            throw PtxError(variable.line, formatted("{} is no valid alignment", variable.alignment));
        const Type type = read_type();
        variable.alignment = std::max<u64>(variable.alignment, type.size);
        return {variable, type};
    }

    void read_parameter() {
        const Prefix prefix = read_prefix();
        // `.ptr .global .align 16` describes what the parameter points to.
        while (at_directive() || lexer_.peek().kind == Token::Kind::number) lexer_.next();
        read_variable(prefix);
    }

    void read_variables(bool is_extern) {
        Prefix prefix = read_prefix();
        prefix.variable.is_extern = is_extern;
        do read_variable(prefix);
        while (lexer_.accept(","));
        lexer_.expect(";");
    }

    void read_variable(const Prefix& prefix) {
        VariableDeclaration variable = prefix.variable;
        variable.name = lexer_.expect_word();
        variable.size = prefix.type.size;
        while (lexer_.accept("[")) {
            const u64 extent = lexer_.peek().text == "]" ? 0 : read_literal().bits;
            variable.size *= std::min(extent, largest_variable + 1);
            if (variable.size > largest_variable)
                throw PtxError(variable.line, formatted("'{}' is too large to simulate", variable.name));
            lexer_.expect("]");
        }
        if (lexer_.accept("=")) variable.initializer = read_initializer(prefix.type);
        variable.size = std::max<u64>(variable.size, variable.initializer.size());
        entry_.variables.push_back(std::move(variable));
    }

    std::vector<std::byte> read_initializer(Type type) {
        std::vector<std::byte> bytes;
        std::size_t depth = 0;
        do {
            while (lexer_.accept("{")) ++depth;
            const u64 bits = read_literal().as(type);
            for (u32 at = 0; at < type.size; ++at) bytes.push_back(static_cast<std::byte>(bits >> 8 * at));
            while (depth > 0 && lexer_.accept("}")) --depth;
        } while (depth > 0 && lexer_.accept(","));
        return bytes;
    }

    Literal read_literal() {
        const bool is_negative = lexer_.accept("-");
        const bool is_number = lexer_.peek().kind == Token::Kind::number;
        const auto literal = is_number ? parse_literal(lexer_.peek().text) : std::nullopt;
        if (!literal) lexer_.expected("a number");
        lexer_.next();
        return is_negative ? negated(*literal) : *literal;
    }

    void read_label_or_statement() {
        Statement statement{.line = lexer_.peek().line, .scope = scope_};
        if (lexer_.accept("@")) statement.guard = read_simple_operand();
        statement.opcode = lexer_.expect_word();
        if (lexer_.accept(":"))
            return entry_.labels.push_back({scope_, statement.opcode, entry_.statements.size()});
        if (lexer_.peek().text != ";") {
            do statement.operands.push_back(read_operand());
            while (lexer_.accept(","));
        }
        lexer_.expect(";");
        entry_.statements.push_back(std::move(statement));
    }

    Operand read_operand() {
        if (lexer_.accept("[")) {
            Operand address = read_simple_operand();
            address.kind = Operand::Kind::address;
            if (lexer_.accept(",")) {
                lexer_.expect("{");
                address.elements = read_list("}").elements;
            }
            lexer_.expect("]");
            return address;
        }
        if (lexer_.accept("{")) return read_list("}");
        if (lexer_.accept("(")) return read_list(")");
        Operand first = read_simple_operand();
        if (!lexer_.accept("|")) return first;
        return {.kind = Operand::Kind::pair, .elements = {first, read_simple_operand()}};
    }

    Operand read_list(std::string_view closer) {
        Operand list{.kind = Operand::Kind::list};
        do list.elements.push_back(read_simple_operand());
        while (lexer_.accept(","));
        lexer_.expect(closer);
        return list;
    }

    Operand read_simple_operand() {
        Operand operand{.is_negated = lexer_.accept("!")};
        if (lexer_.peek().kind != Token::Kind::word)
            return {.kind = Operand::Kind::literal, .literal = read_literal()};
        operand.name = lexer_.next().text;
        if (lexer_.accept("+") || lexer_.peek().text == "-") operand.literal = read_literal();
        return operand;
    }

    Lexer lexer_;
    std::string_view wanted_;
    bool found_ = false, in_entry_ = false;
    ScopeId scope_ = 0;
    Entry entry_;
};

} // namespace

Entry read_entry(std::string_view text, std::string_view name) { return Reader(text, name).read_module(); }

} // namespace dslc::sim::ptx

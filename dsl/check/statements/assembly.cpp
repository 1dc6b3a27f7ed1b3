// `asm` statements: their text, and their operands against their constraints.
#include "dsl/check/declarations/declarations.hpp"
#include "dsl/support/format.hpp"

#include <charconv>

namespace dslc::check {
namespace {

constexpr std::size_t max_assembly_operands = 200;

bool suits(char constraint, const Expr& value) {
    const Type* type = value.type;
    const bool is_bits = type->is_integer() || type->is(TypeKind::vector) || type->is_half();
    switch (constraint) {
    case 'h': return is_bits && type->size == 2;
    case 'r': return is_bits && type->size == 4;
    case 'l': return (is_bits && type->size == 8) || type->is(TypeKind::pointer);
    case 'f': return type->is(ScalarType::f32);
    case 'd': return type->is(ScalarType::f64);
    default: return value.is(ExprKind::constant) && type->is_integral();
    }
}

const Expr* check_assembly_operand(Scope& scope, syntax::AssemblyOperand operand, bool is_output,
                                   ir::Assembly& assembly) {
    const std::string constraint = syntax::string_value(operand.constraint());
    const bool has_form =
        constraint.size() == (is_output ? 2 : 1) &&
        (!is_output || constraint[0] == '=' || constraint[0] == '+') &&
        std::string_view(is_output ? "hrlfd" : "hrlfdn").find(constraint.back()) != std::string_view::npos;
    if (!has_form)
        return scope.fail(operand.constraint().span(),
                          is_output ? "an output's constraint is '=' or '+', then one of h, r, l, f and d"
                                    : "an input's constraint is one of h, r, l, f, d and n");
    const char letter = constraint.back();
    assembly.operands.push_back({letter, constraint[0] != '=', is_output});

    const Expr* expr = check_expr(scope, operand.value());
    if (is_output && !require_writable(scope, *expr)) return scope.failed(operand.span());
    if (!is_output)
        expr = letter == 'd' && expr->type->is(TypeKind::open_float)
                   ? convert(scope, expr, scope.types.scalar(ScalarType::f64))
                   : settled_value(scope, expr);
    if (expr->failed() || suits(letter, *expr)) return expr;
    return scope.fail(
        operand.value().span(), formatted("the constraint '{}' does not take {}", letter, expr->type->name),
        {{{}, "h, r and l take 16, 32 and 64 bits, f takes f32, d takes f64, and n an integer constant"}});
}

/// Cuts the text at each `%N`, and reads `%%` as '%'. Says what is wrong with it, if anything.
std::string split_template(std::string_view text, ir::Assembly& assembly) {
    assembly.pieces.emplace_back();
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        if (c != '\n' && c != '\t' && (c < ' ' || c > '~')) return "PTX is ASCII, and this text is not";
        std::size_t number = 0;
        const auto [end, error] = std::from_chars(text.data() + at + 1, text.data() + text.size(), number);
        if (c != '%' || error == std::errc::invalid_argument) {
            assembly.pieces.back().text += c;
            at += text.substr(at).starts_with("%%") ? 1 : 0;
            continue;
        }
        if (error != std::errc{} || number >= assembly.operands.size())
            return formatted("the text names {}, and has {}", std::string_view(text.data() + at, end),
                             counted(assembly.operands.size(), "operand"));
        assembly.pieces.back().operand = number;
        assembly.pieces.emplace_back();
        at = static_cast<std::size_t>(end - text.data()) - 1;
    }
    return "";
}

} // namespace

const Expr* check_assembly(Scope& scope, syntax::Assembly node) {
    if (node.outputs().size() + node.inputs().size() > max_assembly_operands)
        return scope.fail(node.span(), formatted("'asm' takes at most {} operands", max_assembly_operands),
                          {}, Code::limit);
    ir::Assembly& assembly = scope.context.assemblies.emplace_back();
    Exprs operands;
    for (const bool is_output : {true, false})
        for (const syntax::AssemblyOperand operand : is_output ? node.outputs() : node.inputs())
            operands.push_back(check_assembly_operand(scope, operand, is_output, assembly));
    if (any_failed(operands)) return scope.failed(node.span());

    std::string text;
    for (const Node part : node.strings()) text += syntax::string_value(part);
    scope.context.spend(text.size() / 4, node.span());
    if (std::string mistake = split_template(text, assembly); !mistake.empty())
        return scope.fail(node.strings().span(), std::move(mistake), {}, Code::syntax);
    return scope.add(Expr{.kind = ExprKind::intrinsic,
                          .type = scope.types.nothing(),
                          .span = node.span(),
                          .operands = std::move(operands),
                          .op = ir::Op::assembly,
                          .calls = true,
                          .assembly = &assembly});
}

} // namespace dslc::check

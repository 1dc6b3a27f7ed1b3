// A kernel's entry: its parameters, its shared memory and the launch expressions that give their shapes.
#include "dsl/lower/lowering.hpp"

#include "dsl/support/format.hpp"

#include <bit>

namespace dslc::lower {
namespace {

using contract::ExprOp;

constexpr std::size_t max_instructions = 4'000'000;
constexpr std::size_t max_steps = 4 * max_instructions;
constexpr std::size_t typical_instructions = 2048;
constexpr int max_inlined_depth = 2048;
constexpr std::int64_t max_constant_bytes = 64 * 1024;

/// Learns from `n % 4 == 0`, alone or under `&&`, that n ends in two zero bits.
void note_multiples(const contract::Expr& holds, std::vector<int>& zeros) {
    const auto is_zero = [](const contract::Expr& expr) {
        return expr.op == ExprOp::constant && expr.value == 0;
    };
    if (holds.op == ExprOp::select && is_zero(holds.operands[2])) {
        note_multiples(holds.operands[0], zeros);
        note_multiples(holds.operands[1], zeros);
    }
    if (holds.op != ExprOp::equal || !is_zero(holds.operands[1]) || holds.operands[0].op != ExprOp::remainder)
        return;
    const std::vector<contract::Expr>& parts = holds.operands[0].operands;
    if (parts[0].op != ExprOp::parameter || parts[1].op != ExprOp::constant || parts[1].value == 0) return;
    int& known = zeros[static_cast<std::size_t>(parts[0].value)];
    known = std::max(known, std::countr_zero(static_cast<std::uint64_t>(parts[1].value)));
}

} // namespace

ir::Function lower_kernel(const check::Kernel& kernel, Settings settings, ir::Context& context,
                          const Sources& sources, Diagnostics& diagnostics) {
    context.block = kernel.block;
    context.is_checked = settings.checked;
    context.measures_addresses = kernel.function.measures_addresses;
    for (const Parameter& parameter : kernel.contract.parameters)
        context.parameter_zeros.push_back(
            parameter.kind == Parameter::Kind::value ? 0 : std::countr_zero(parameter.alignment));
    for (const contract::SourceExpr& requirement : kernel.contract.requirements)
        note_multiples(requirement.expr, context.parameter_zeros);
    context.is_extent.resize(kernel.contract.parameters.size());
    for (const std::vector<contract::SourceExpr>& extents : kernel.contract.extents)
        for (const contract::SourceExpr& extent : extents)
            if (extent.expr.op == ExprOp::parameter)
                context.is_extent[static_cast<std::size_t>(extent.expr.value)] = true;
    return Lowering(kernel, settings, context, sources, diagnostics).run();
}

Lowering::Lowering(const check::Kernel& kernel, Settings settings, ir::Context& context,
                   const Sources& sources, Diagnostics& diagnostics)
    : kernel_(kernel), settings_(settings), context_(context), sources_(sources), diagnostics_(diagnostics),
      b_(context, typical_instructions) {
    context.origins.reserve(typical_instructions);
}

ir::Function Lowering::run() && {
    context_.functions.push_back(kernel_.function.name);
    at(kernel_.function.span);
    // Calls that multiply need not be inlined to be counted.
    if (kernel_.function.inlined_calls > max_instructions) spend(max_steps + 1);
    fixed_.survey(kernel_.function);
    bind_parameters();
    bind_shared();
    statement(*kernel_.function.body);
    b_.ret();
    context_.touches_multicast_tiles = std::ranges::any_of(
        multicast_tiles_, [&](std::int64_t array) { return touched_tiles_.contains(array); });
    return std::move(b_).finish();
}

void Lowering::bind_parameters() {
    const auto& parameters = kernel_.function.parameters;
    const auto read_parameter = [&](std::size_t number, const check::Type* leaf, std::int64_t offset) {
        const Parameter& declared = kernel_.contract.parameters[number];
        const bool is_pointer = leaf->is(TypeKind::pointer) || leaf->is(TypeKind::array);
        const ScalarType scalar = is_pointer ? ScalarType::u64 : leaf->scalar;
        const Value bits = b_.make({.op = Op::parameter,
                                    .type = ir::register_type(scalar),
                                    .kind = declared.is_const && declared.is_restrict,
                                    .scalar = scalar,
                                    .imm = static_cast<std::int64_t>(number) << 32 | offset});
        // The host can only hand over global memory.
        return is_pointer ? b_.from_generic(ir::Space::global, bits) : bits;
    };

    entry_values_.resize(parameters.size());
    for (std::size_t number = 0; number < parameters.size(); ++number) {
        const check::Variable& parameter = *parameters[number];
        if (parameter.storage == check::Storage::view) continue;
        Values scalars;
        for_each_leaf(parameter.type, [&](const check::Type* leaf, std::int64_t offset) {
            const Value scalar = read_parameter(number, leaf, offset);
            scalars.push_back(leaf->is(TypeKind::pointer) ? b_.to_generic(ir::Space::global, scalar)
                                                          : scalar);
        });
        if (parameter.launch_value) entry_values_[number] = scalars[0];
        bind_value(parameter, scalars);
    }
    for (std::size_t number = 0; number < parameters.size(); ++number) {
        const check::Variable& array = *parameters[number];
        if (array.storage != check::Storage::view) continue;
        const Value address =
            kernel_.contract.parameters[number].is_tensor_map()
                ? b_.make(
                      {.op = Op::tensor_map, .type = ir::Type::i64, .imm = static_cast<std::int64_t>(number)})
                : read_parameter(number, array.type, 0);
        places_[&array] = array_place(array, ir::Space::global, address);
    }
}

void Lowering::bind_shared() {
    for (std::size_t number = 0; number < kernel_.shared.size(); ++number) {
        const check::Variable& variable = *kernel_.shared[number];
        const contract::PlacedArray& placed = kernel_.contract.shared.arrays[number];
        const Value region = b_.make({.op = Op::symbol,
                                      .type = ir::Type::i32,
                                      .space = ir::Space::shared,
                                      .imm = static_cast<std::int64_t>(placed.region)});
        const Value offset = b_.resize(launch_value(placed.offset), ir::Type::i32);
        Place array = array_place(variable, ir::Space::shared, b_.binary(Op::add, region, offset));
        array.shared_array = static_cast<std::int64_t>(number);
        if (variable.is_unsized) {
            const Value room = b_.binary(Op::subtract, b_.special(ir::Special::dynamic_shared_bytes), offset);
            // As on the host, there is room for no row that is empty, or that takes more than 32 bits to
            // count.
            const Value bytes = launch_value(placed.bytes);
            const Value may_fit =
                b_.binary(Op::less, b_.binary(Op::add, bytes, -1), INT32_MAX, ir::flag::is_unsigned);
            const Value row = b_.select(may_fit, b_.resize(bytes, ir::Type::i32), b_.i32(INT32_MAX));
            array.extents.insert(array.extents.begin(),
                                 b_.binary(Op::divide, room, row, ir::flag::is_unsigned));
        }
        places_[&variable] = std::move(array);
    }
}

Place Lowering::array_place(const check::Variable& variable, ir::Space space, Value address) {
    Place array{
        .space = space, .address = address, .type = variable.type, .name = {std::string(variable.name)}};
    const check::Type* dimension = variable.is_unsized ? variable.type->element : variable.type;
    for (const contract::SourceExpr& extent : variable.extents) {
        array.extents.push_back(convert({launch_value(extent.expr), extent.expr.type}, dimension->scalar));
        dimension = dimension->element;
    }
    return array;
}

/// The host has evaluated the same expression and found no fault in it, so this needs no checks.
Value Lowering::launch_value(const contract::Expr& expr) {
    std::vector<Typed> parts;
    for (const contract::Expr& operand : expr.operands)
        parts.push_back({launch_value(operand), operand.type});
    const auto axis = static_cast<int>(expr.value);
    switch (expr.op) {
    case ExprOp::constant: return b_.constant(ir::register_type(expr.type), expr.value);
    case ExprOp::parameter: return entry_values_[static_cast<std::size_t>(expr.value)];
    case ExprOp::block_dim: return b_.special(ir::along(ir::Special::block_dim_x, axis));
    case ExprOp::grid_dim: return b_.special(ir::along(ir::Special::grid_dim_x, axis));
    case ExprOp::sm_count: return b_.special(ir::Special::sm_count);
    case ExprOp::convert: return convert(parts[0], expr.type);
    case ExprOp::select: return b_.select(parts[0].value, parts[1].value, parts[2].value);
    default:
        return arithmetic(
            std::ranges::find(check::launch_operations, expr.op, &check::LaunchOperation::host)->op, parts);
    }
}

Place Lowering::table_place(const check::Variable& table) {
    const bool is_text = table.storage == check::Storage::text;
    const ir::Space space = is_text ? ir::Space::global : ir::Space::constant;
    const auto [entry, is_new] = table_numbers_.try_emplace(&table, std::ssize(context_.tables));
    const std::int64_t number = entry->second;
    if (is_new) {
        // The kernels of a module share tables by name. No name of the program's starts with a digit. A text
        // is named for what it says, so that the way the source was saved changes nothing.
        const std::string_view text(reinterpret_cast<const char*>(table.bytes.data()), table.bytes.size());
        const std::string name =
            is_text ? formatted("{}text", std::hash<std::string_view>()(text))
                    : (sources_.file_of(table.span).is_library ? "0" : "") + std::string(table.name);
        const std::int64_t alignment = std::max(table.alignment, table.type->alignment);
        context_.tables.push_back({name, alignment, table.bytes, space});
        if (!is_text) table_bytes_ = align_up(table_bytes_, alignment) + table.type->size;
        if (table_bytes_ > max_constant_bytes)
            diagnostics_.exceed(
                table.span,
                formatted("with '{}', the tables of kernel '{}' pass the {} bytes of constant memory",
                          table.name, kernel_.function.name, with_commas(max_constant_bytes)));
    }
    const Value address =
        b_.make({.op = Op::symbol, .type = ir::address_type(space), .space = space, .imm = number});
    return {.space = space,
            .address = address,
            .type = table.type,
            .extents = fixed_extents(table.type),
            .name = {std::string(table.name)}};
}

Place Lowering::new_local(std::string_view name, const check::Type* type, std::int64_t alignment,
                          bool zeroed) {
    spend(name.size() / 8);
    if (type->innermost()->is(check::Role::accumulator)) return new_registers(name, type, zeroed);
    context_.slots.push_back({std::string(name), type->size, std::max(alignment, type->alignment)});
    const Value address = b_.make({.op = Op::local,
                                   .type = ir::Type::i32,
                                   .flags = zeroed ? ir::flag::zeroed : ir::Flags{},
                                   .imm = static_cast<std::int64_t>(context_.slots.size()) - 1});
    return {.space = ir::Space::local,
            .address = address,
            .type = type,
            .extents = fixed_extents(type),
            .name = {std::string(name)},
            .slot = std::ssize(context_.slots) - 1};
}

Place Lowering::new_registers(std::string_view name, const check::Type* type, bool zeroed) {
    Place registers{.space = ir::Space::registers,
                    .address = b_.i32(context_.register_bytes),
                    .type = type,
                    .extents = fixed_extents(type),
                    .name = {std::string(name)}};
    context_.register_bytes += type->size;
    if (zeroed) write(registers, zeros(type));
    return registers;
}

void Lowering::at(Span span) {
    const ir::Origin& current = context_.origins[b_.origin()];
    if (current.span == span && current.caller == frame_.call) return;
    b_.set_origin(static_cast<std::uint32_t>(context_.origins.size()));
    context_.origins.push_back({span, frame_.call, frame_.function});
}

DepthGuard Lowering::nest(Span span) {
    spend(1);
    return {depth_, max_inlined_depth, diagnostics_, span};
}

void Lowering::spend(std::size_t steps) {
    steps_spent_ += steps;
    if (steps_spent_ > max_steps || b_.function().size() > max_instructions ||
        context_.origins.size() > max_instructions)
        diagnostics_.exceed(kernel_.function.span,
                            formatted("with its calls inlined, kernel '{}' has more than {} operations",
                                      kernel_.function.name, with_commas(max_instructions)));
}

} // namespace dslc::lower

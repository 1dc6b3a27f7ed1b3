// A kernel's entry: its parameters, and the storage of tables and local variables.
#include "dsl/lower/lowering.hpp"

#include "dsl/lower/assumptions.hpp"
#include "dsl/support/format.hpp"

namespace dslc::lower {
namespace {

constexpr std::size_t max_instructions = 4'000'000;
constexpr std::size_t max_steps = 4 * max_instructions;
constexpr std::size_t typical_instructions = 1024;
constexpr std::size_t typical_variables = 16;
constexpr int max_inlined_depth = 2048;
constexpr std::int64_t max_constant_bytes = 64 * 1024;

} // namespace

ir::Function lower_kernel(const check::Kernel& kernel, Settings settings, ir::Context& context,
                          const Sources& sources, Diagnostics& diagnostics) {
    context.block = kernel.block;
    context.is_checked = settings.checked;
    context.measures_addresses = kernel.function.measures_addresses;
    note_assumptions(kernel.contract, context);
    return Lowering(kernel, settings, context, sources, diagnostics).run();
}

Lowering::Lowering(const check::Kernel& kernel, Settings settings, ir::Context& context,
                   const Sources& sources, Diagnostics& diagnostics)
    : kernel_(kernel), settings_(settings), context_(context), sources_(sources), diagnostics_(diagnostics),
      b_(context, typical_instructions) {
    context.origins.reserve(typical_instructions);
    context.arrays.reserve(typical_variables);
    context.slots.reserve(typical_variables);
}

ir::Function Lowering::run() && {
    context_.functions.push_back(kernel_.function.name);
    at(kernel_.function.span);
    // Calls that multiply need not be inlined to be counted.
    if (kernel_.function.inlined_calls > max_instructions) spend(max_steps + 1);
    fixed_.survey(kernel_.function);
    bind_parameters();
    bind_shared();
    if (!kernel_.awaits_launch) await_launch(ir::LaunchWait::plain);
    statement(*kernel_.function.body);
    b_.ret();
    context_.touches_multicast_tiles = std::ranges::any_of(
        multicast_tiles_, [&](std::int64_t array) { return touched_tiles_.contains(array); });
    return std::move(b_).finish();
}

/// A pointer or an array is an address in global memory, which is all that the host can hand over.
Value Lowering::parameter_scalar(std::size_t number, const check::Type* leaf, std::int64_t offset) {
    const Parameter& declared = kernel_.contract.parameters[number];
    const bool is_pointer = leaf->is(TypeKind::pointer) || leaf->is(TypeKind::array);
    // The read-only cache takes no notice of a wait for the launch before, which may be writing the array.
    const bool is_read_only = declared.is_const && declared.is_restrict && !kernel_.contract.is_overlapped;
    const Value bits = b_.make(ir::view::Parameter{.number = number,
                                                   .offset = offset,
                                                   .scalar = is_pointer ? ScalarType::u64 : leaf->scalar,
                                                   .is_read_only = is_read_only});
    return is_pointer ? b_.from_generic(ir::Space::global, bits) : bits;
}

void Lowering::bind_parameters() {
    const auto& parameters = kernel_.function.parameters;
    for (std::size_t number = 0; number < parameters.size(); ++number) {
        const check::Variable& parameter = *parameters[number];
        if (parameter.storage == check::Storage::view) continue;
        Values scalars;
        for_each_leaf(parameter.type, [&](const check::Type* leaf, std::int64_t offset) {
            Value scalar = parameter_scalar(number, leaf, offset);
            if (parameter.type->is(TypeKind::pointer))
                scalar = argument_array(number, leaf->element, scalar, {});
            scalars.push_back(leaf->is(TypeKind::pointer) ? b_.to_generic(ir::Space::global, scalar)
                                                          : scalar);
        });
        bind_value(parameter, scalars);
    }
    for (std::size_t number = 0; number < parameters.size(); ++number) {
        const check::Variable& variable = *parameters[number];
        if (variable.storage != check::Storage::view) continue;
        places_[&variable] = array_parameter(number);
    }
}

Place Lowering::table_place(const check::Variable& table) {
    const bool is_text = table.storage == check::Storage::text;
    const ir::Space space = is_text ? ir::Space::global : ir::Space::constant;
    const auto [entry, is_new] = table_numbers_.try_emplace(&table, context_.tables.size());
    const std::size_t number = entry->second;
    if (is_new) {
        // The kernels of a module share tables by name. No name of the program's starts with a digit. A text
        // is named for what it says, so that the way the source was saved changes nothing.
        const std::string_view text(reinterpret_cast<const char*>(table.bytes.data()), table.bytes.size());
        const std::string name =
            is_text ? formatted("{}text", std::hash<std::string_view>()(text))
                    : (sources_.file_of(table.span).is_library ? "0" : "") + std::string(table.name);
        const std::int64_t alignment = std::max(table.alignment, table.type->alignment);
        context_.tables.push_back(
            {name, alignment, table.bytes, space,
             add_array(is_text ? "text" : table.name, space, number, table.type, alignment)});
        if (!is_text) table_bytes_ = align_up(table_bytes_, alignment) + table.type->size;
        if (table_bytes_ > max_constant_bytes)
            diagnostics_.exceed(
                table.span,
                formatted("with '{}', the tables of kernel '{}' pass the {} bytes of constant memory",
                          table.name, kernel_.function.name, with_commas(max_constant_bytes)));
    }
    return {.space = space,
            .address = b_.make(ir::view::Symbol{space, number}),
            .type = table.type,
            .extents = fixed_extents(table.type),
            .name = {std::string(table.name)}};
}

Place Lowering::new_local(std::string_view name, const check::Type* type, std::int64_t alignment,
                          bool zeroed) {
    spend(name.size() / 8);
    if (type->innermost()->is(check::Role::accumulator)) return new_registers(name, type, zeroed);
    context_.slots.push_back({std::string(name), type->size, std::max(alignment, type->alignment)});
    slot_types_.push_back(type);
    const Value address =
        b_.make(ir::view::Local{context_.slots.size() - 1, zeroed ? ir::flag::zeroed : ir::Flags{}});
    return {.space = ir::Space::local,
            .address = address,
            .type = type,
            .extents = fixed_extents(type),
            .name = {std::string(name)},
            .slot = std::ssize(context_.slots) - 1};
}

Place Lowering::new_local(const check::Variable& variable, bool zeroed) {
    Place local = new_local(variable.name, variable.type, variable.alignment, zeroed);
    if (local.space != ir::Space::local) return local;
    context_.slots.back().span = variable.span;
    context_.slots.back().may_be_in_memory = variable.may_be_in_memory;
    return local;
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

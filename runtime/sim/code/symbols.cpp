#include "runtime/sim/code/symbols.hpp"

#include "dsl/support/format.hpp"
#include "dsl/support/scalar.hpp"
#include "runtime/sim/ptx/error.hpp"

#include <algorithm>
#include <charconv>
#include <unordered_set>

namespace dslc::sim {
namespace {

/// How the variables of a space are laid out. Gaps keep a stray pointer from reaching the next variable;
/// shared memory has none, because its addresses decide banks and must be the GPU's.
struct SpaceRule {
    Segment Kernel::*segment;
    Address first_address;
    Address gap;
    u64 most_bytes;
};

constexpr std::array<SpaceRule, 5> space_rules{{
    {&Kernel::globals, Address{7} << 60, Address{1} << 36, 1U << 30},
    {&Kernel::shared, shared_base, 0, 1U << 20},
    {&Kernel::local, 1U << 20, 1U << 18, 1U << 20},
    {&Kernel::constants, 1U << 20, 1U << 18, 1U << 24},
    {&Kernel::parameters, 1U << 20, 1U << 16, 1U << 20},
}};

struct SpecialRow {
    std::string_view name;
    u32 (*value)(const ThreadFacts&);
};

template <Triple ThreadFacts::*triple, std::size_t axis>
u32 component(const ThreadFacts& facts) {
    return (facts.*triple)[axis];
}

template <Triple ThreadFacts::*triple, std::size_t axis>
u32 in_clusters(const ThreadFacts& facts) {
    return (facts.*triple)[axis] / facts.cluster_size[axis];
}

template <std::size_t axis>
u32 within_cluster(const ThreadFacts& facts) {
    return facts.block[axis] % facts.cluster_size[axis];
}

u32 rank_in_cluster(const ThreadFacts& facts) {
    const Triple& size = facts.cluster_size;
    return within_cluster<0>(facts) +
           size[0] * (within_cluster<1>(facts) + size[1] * within_cluster<2>(facts));
}

u32 blocks_in_cluster(const ThreadFacts& facts) {
    return facts.cluster_size[0] * facts.cluster_size[1] * facts.cluster_size[2];
}

constexpr auto special_rows = std::to_array<SpecialRow>({
    {"%tid.x", component<&ThreadFacts::thread, 0>},
    {"%tid.y", component<&ThreadFacts::thread, 1>},
    {"%tid.z", component<&ThreadFacts::thread, 2>},
    {"%ntid.x", component<&ThreadFacts::block_size, 0>},
    {"%ntid.y", component<&ThreadFacts::block_size, 1>},
    {"%ntid.z", component<&ThreadFacts::block_size, 2>},
    {"%ctaid.x", component<&ThreadFacts::block, 0>},
    {"%ctaid.y", component<&ThreadFacts::block, 1>},
    {"%ctaid.z", component<&ThreadFacts::block, 2>},
    {"%nctaid.x", component<&ThreadFacts::grid_size, 0>},
    {"%nctaid.y", component<&ThreadFacts::grid_size, 1>},
    {"%nctaid.z", component<&ThreadFacts::grid_size, 2>},
    {"%clusterid.x", in_clusters<&ThreadFacts::block, 0>},
    {"%clusterid.y", in_clusters<&ThreadFacts::block, 1>},
    {"%clusterid.z", in_clusters<&ThreadFacts::block, 2>},
    {"%nclusterid.x", in_clusters<&ThreadFacts::grid_size, 0>},
    {"%nclusterid.y", in_clusters<&ThreadFacts::grid_size, 1>},
    {"%nclusterid.z", in_clusters<&ThreadFacts::grid_size, 2>},
    {"%cluster_ctaid.x", within_cluster<0>},
    {"%cluster_ctaid.y", within_cluster<1>},
    {"%cluster_ctaid.z", within_cluster<2>},
    {"%cluster_nctaid.x", component<&ThreadFacts::cluster_size, 0>},
    {"%cluster_nctaid.y", component<&ThreadFacts::cluster_size, 1>},
    {"%cluster_nctaid.z", component<&ThreadFacts::cluster_size, 2>},
    {"%cluster_ctarank", rank_in_cluster},
    {"%cluster_nctarank", blocks_in_cluster},
    {"%laneid", [](const ThreadFacts& facts) { return facts.lane; }},
    {"%warpid", [](const ThreadFacts& facts) { return facts.warp; }},
    {"%smid", [](const ThreadFacts& facts) { return facts.block[0] % std::max(facts.sm_count, 1U); }},
    {"%nsmid", [](const ThreadFacts& facts) { return facts.sm_count; }},
    {"%dynamic_smem_size", [](const ThreadFacts& facts) { return facts.dynamic_shared_bytes; }},
    {"%lanemask_eq", [](const ThreadFacts& facts) { return only(facts.lane); }},
    {"%lanemask_lt", [](const ThreadFacts& facts) { return lanes_below(facts.lane); }},
    {"%lanemask_le", [](const ThreadFacts& facts) { return lanes_below(facts.lane + 1); }},
    {"%lanemask_gt", [](const ThreadFacts& facts) { return ~lanes_below(facts.lane + 1); }},
    {"%lanemask_ge", [](const ThreadFacts& facts) { return ~lanes_below(facts.lane); }},
    {"%envreg1", [](const ThreadFacts&) { return static_cast<u32>(grid_workspace >> 32); }},
    {"%envreg2", [](const ThreadFacts&) { return static_cast<u32>(grid_workspace); }},
    {"WARP_SZ", [](const ThreadFacts&) { return warp_size; }},
});

/// The names that may be variables.
std::unordered_set<std::string_view> names_used(const ptx::Entry& entry) {
    std::unordered_set<std::string_view> names;
    for (const ptx::Statement& statement : entry.statements)
        for (const ptx::Operand& operand : statement.operands)
            if (!operand.name.starts_with('%')) names.insert(operand.name);
    return names;
}

} // namespace

Symbols::Symbols(const ptx::Entry& entry, Kernel& kernel) : entry_(entry), kernel_(kernel) {
    for (const ptx::RegisterDeclaration& declaration : entry.registers) {
        auto& declarations = declaration.count ? register_ranges_ : single_registers_;
        declarations[{declaration.scope, declaration.name}] = &declaration;
    }
    for (const ptx::Label& label : entry.labels) labels_[{label.scope, label.name}] = label.statement;
    lay_out_variables();
}

void Symbols::lay_out_variables() {
    const auto used = names_used(entry_);
    std::vector<std::string_view> dynamic_names;
    u64 dynamic_alignment = 16;
    for (const ptx::VariableDeclaration& variable : entry_.variables) {
        if (variable.is_extern && variable.space == Space::shared) {
            dynamic_names.push_back(variable.name);
            dynamic_alignment = std::max(dynamic_alignment, variable.alignment);
        } else if (variable.is_in_entry || used.contains(variable.name)) {
            place(variable);
        }
    }
    kernel_.dynamic_shared_address = shared_base + align_up(kernel_.shared.size, dynamic_alignment);
    for (const std::string_view name : dynamic_names)
        variables_[{0, name}] = {Space::shared, kernel_.dynamic_shared_address};
}

void Symbols::place(const ptx::VariableDeclaration& declaration) {
    const SpaceRule& rule = space_rules.at(static_cast<std::size_t>(declaration.space));
    Segment& segment = kernel_.*rule.segment;
    const Address free = segment.variables.empty()
                             ? rule.first_address
                             : segment.variables.back().address + segment.variables.back().size + rule.gap;
    const Variable variable{std::string(declaration.name), align_up(free, declaration.alignment),
                            declaration.size, align_up(segment.size, declaration.alignment)};
    segment.size = variable.offset + variable.size;
    if (segment.size > rule.most_bytes || (declaration.space != Space::global && free >> 31 != 0))
        throw PtxError(declaration.line, formatted("the simulator has no room for '{}'", declaration.name));

    if (declaration.space == Space::global || declaration.space == Space::constant) {
        segment.initial_bytes.resize(segment.size);
        std::ranges::copy(declaration.initializer, segment.initial_bytes.data() + variable.offset);
    }
    segment.variables.push_back(variable);
    variables_[{declaration.scope, declaration.name}] = {declaration.space, variable.address};
}

const ptx::RegisterDeclaration* Symbols::find_declaration(ptx::ScopeId scope, std::string_view name) const {
    if (const auto single = single_registers_.find({scope, name}); single != single_registers_.end())
        return single->second;
    // `%f642` may be number 2 of `%f64<9>` as well as number 642 of `%f<700>`.
    for (std::size_t cut = name.find_last_not_of("0123456789") + 1; cut < name.size(); ++cut) {
        const auto range = register_ranges_.find({scope, name.substr(0, cut)});
        u64 number = ~u64{0};
        std::from_chars(name.data() + cut, name.data() + name.size(), number);
        if (range != register_ranges_.end() && number < range->second->count) return range->second;
    }
    return nullptr;
}

std::optional<Symbols::NamedRegister> Symbols::find_register(ptx::ScopeId scope, std::string_view name) {
    for (;; scope = entry_.parent_scopes[scope]) {
        if (const auto known = registers_.find({scope, name}); known != registers_.end())
            return known->second;
        if (const auto* declaration = find_declaration(scope, name))
            return registers_[{scope, name}] = {new_register(), declaration->type, false,
                                                declaration->is_call_parameter};
        if (scope == 0) return add_special_register(name);
    }
}

std::optional<Symbols::NamedRegister> Symbols::add_special_register(std::string_view name) {
    const auto* row = std::ranges::find(special_rows, name, &SpecialRow::name);
    if (row == special_rows.end()) return std::nullopt;
    kernel_.special_registers.push_back(
        {new_register(), row->value, name.starts_with("%tid") || name.starts_with("%lane")});
    return registers_[{0, name}] = {kernel_.special_registers.back().where, {ptx::Type::Kind::bits, 4}, true};
}

std::optional<Symbols::NamedAddress> Symbols::find_variable(ptx::ScopeId scope, std::string_view name) const {
    for (;; scope = entry_.parent_scopes[scope]) {
        if (const auto found = variables_.find({scope, name}); found != variables_.end())
            return found->second;
        if (scope == 0 || find_declaration(scope, name) != nullptr) return std::nullopt;
    }
}

std::optional<std::size_t> Symbols::find_label(ptx::ScopeId scope, std::string_view name) const {
    for (;; scope = entry_.parent_scopes[scope]) {
        if (const auto found = labels_.find({scope, name}); found != labels_.end()) return found->second;
        if (scope == 0) return std::nullopt;
    }
}

Register Symbols::constant(u64 bits) {
    const auto [found, is_new] = constants_.emplace(bits, constant_bank | constants_.size());
    if (is_new) kernel_.constant_registers.insert(kernel_.constant_registers.end(), warp_size, bits);
    return found->second;
}

} // namespace dslc::sim

// Gives each name in an entry its meaning: a register's index, a variable's address, a label's place.
#pragma once

#include "runtime/sim/code/kernel.hpp"
#include "runtime/sim/ptx/syntax.hpp"

#include <unordered_map>

namespace dslc::sim {

class Symbols {
public:
    struct NamedRegister {
        Register index = 0;
        ptx::Type type;
        bool is_read_only = false;
        bool is_call_parameter = false;
    };

    struct NamedAddress {
        Space space = Space::global;
        Address address = 0;
    };

    /// Lays out the entry's variables in the kernel's segments.
    Symbols(const ptx::Entry& entry, Kernel& kernel);

    /// A register gets its index when it is first asked for, so those never used take no room.
    std::optional<NamedRegister> find_register(ptx::ScopeId scope, std::string_view name);
    std::optional<NamedAddress> find_variable(ptx::ScopeId scope, std::string_view name) const;
    /// The index of the statement after the label.
    std::optional<std::size_t> find_label(ptx::ScopeId scope, std::string_view name) const;

    Register new_register() { return kernel_.register_count++; }
    Register constant(u64 bits);

private:
    using ScopedName = std::pair<ptx::ScopeId, std::string_view>;
    struct ScopedNameHash {
        std::size_t operator()(const ScopedName& key) const {
            return mix(std::hash<std::string_view>()(key.second), key.first);
        }
    };
    template <class T>
    using Scoped = std::unordered_map<ScopedName, T, ScopedNameHash>;

    void lay_out_variables();
    void place(const ptx::VariableDeclaration& declaration);
    const ptx::RegisterDeclaration* find_declaration(ptx::ScopeId scope, std::string_view name) const;
    std::optional<NamedRegister> add_special_register(std::string_view name);

    const ptx::Entry& entry_;
    Kernel& kernel_;
    Scoped<const ptx::RegisterDeclaration*> single_registers_, register_ranges_;
    Scoped<NamedRegister> registers_;
    Scoped<std::size_t> labels_;
    Scoped<NamedAddress> variables_;
    std::unordered_map<u64, Register> constants_;
};

} // namespace dslc::sim

// The read-only data of a module. Its kernels share 64 KiB of constant memory, so a kernel whose tables don't
// fit beside the earlier ones reads them all from one array in global memory.
#pragma once

#include "dsl/ir/function.hpp"

#include <map>
#include <string>

namespace dslc::emit {

inline constexpr std::string_view overflow_symbol = "dslc_tables";
std::string table_symbol(const ir::Table& table);

class Tables {
public:
    /// Whether constant memory still has room for all the tables of a kernel.
    bool has_room_for(const ir::Context& context) const;
    /// Gives the table a symbol of its own. It must outlive this object.
    void add(const ir::Table& table);
    /// Puts the table in the array at `overflow_symbol`, and returns its offset.
    std::int64_t add_to_overflow(const ir::Table& table);

    std::string declarations() const;

private:
    // By name, which is the order of their declarations.
    std::map<std::string_view, const ir::Table*> constants_;
    std::map<std::string_view, const ir::Table*> texts_;
    std::map<std::string_view, std::int64_t> offsets_;
    ir::Table overflow_{.space = ir::Space::global};
};

} // namespace dslc::emit

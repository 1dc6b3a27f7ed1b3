#include "emit/tables.hpp"

#include "dsl/support/format.hpp"
#include "dsl/support/scalar.hpp"
#include "emit/symbols.hpp"

namespace dslc::emit {
namespace {

std::string declare_table(const ir::Table& table, std::string_view symbol) {
    constexpr std::size_t bytes_in_line = 16;
    std::string text = formatted(".{} .align {} .b8 {}[{}] = {{", to_string(table.space), table.alignment,
                                 symbol, table.bytes.size());
    for (std::size_t at = 0; at < table.bytes.size(); ++at)
        text.append(at == 0 ? "" : ",")
            .append(at % bytes_in_line == 0 ? "\n    " : " ")
            .append(std::to_string(table.bytes[at]));
    return text + "};\n";
}

} // namespace

std::string table_symbol(const ir::Table& table) { return symbol_for("c_", table.name); }

bool Tables::has_room_for(const ir::Context& context) const {
    constexpr std::int64_t constant_memory = 64 * 1024;
    std::map<std::string_view, const ir::Table*> all = constants_;
    for (const ir::Table& table : context.tables)
        if (table.space == ir::Space::constant) all.try_emplace(table.name, &table);
    std::int64_t bytes = 0;
    for (const auto& [name, table] : all)
        bytes = align_up(bytes, table->alignment) + std::ssize(table->bytes);
    return bytes <= constant_memory;
}

void Tables::add(const ir::Table& table) {
    (table.space == ir::Space::constant ? constants_ : texts_).try_emplace(table.name, &table);
}

std::int64_t Tables::add_to_overflow(const ir::Table& table) {
    const auto [entry, is_new] = offsets_.try_emplace(
        table.name, align_up<std::int64_t>(std::ssize(overflow_.bytes), table.alignment));
    if (is_new) {
        overflow_.alignment = std::max(overflow_.alignment, table.alignment);
        overflow_.bytes.resize(static_cast<std::size_t>(entry->second));
        overflow_.bytes.insert(overflow_.bytes.end(), table.bytes.begin(), table.bytes.end());
    }
    return entry->second;
}

std::string Tables::declarations() const {
    std::string text;
    for (const auto* group : {&texts_, &constants_})
        for (const auto& [name, table] : *group) text += declare_table(*table, table_symbol(*table));
    return offsets_.empty() ? text : text + declare_table(overflow_, overflow_symbol);
}

} // namespace dslc::emit

#include "runtime/sim/ptx/syntax.hpp"

#include <utility>

namespace dslc::sim::ptx {

std::optional<Type> type_named(std::string_view name) {
    using enum Type::Kind;
    static constexpr std::array<std::pair<std::string_view, Type>, 19> types{{
        {"pred", {predicate, 1}},
        {"b8", {bits, 1}},
        {"b16", {bits, 2}},
        {"b32", {bits, 4}},
        {"b64", {bits, 8}},
        {"u8", {unsigned_integer, 1}},
        {"u16", {unsigned_integer, 2}},
        {"u32", {unsigned_integer, 4}},
        {"u64", {unsigned_integer, 8}},
        {"s8", {signed_integer, 1}},
        {"s16", {signed_integer, 2}},
        {"s32", {signed_integer, 4}},
        {"s64", {signed_integer, 8}},
        {"f16", {bits, 2}},
        {"bf16", {bits, 2}},
        {"f16x2", {bits, 4}},
        {"bf16x2", {bits, 4}},
        {"f32", {floating, 4}},
        {"f64", {floating, 8}},
    }};
    for (const auto& [spelling, type] : types)
        if (spelling == name) return type;
    return std::nullopt;
}

std::optional<Space> space_named(std::string_view name) {
    if (name == "global") return Space::global;
    if (name == "shared" || name == "shared::cta" || name == "shared::cluster") return Space::shared;
    if (name == "local") return Space::local;
    if (name == "const") return Space::constant;
    if (name == "param" || name == "param::entry") return Space::parameter;
    return std::nullopt;
}

u64 Literal::as(Type type) const {
    if (type.kind == Type::Kind::predicate) return bits != 0 ? 1 : 0;
    if (type.kind != Type::Kind::floating) return bits;
    if (kind == Kind::double_precision && type.size == 4)
        return std::bit_cast<u32>(static_cast<f32>(std::bit_cast<f64>(bits)));
    if (kind == Kind::single && type.size == 8)
        return std::bit_cast<u64>(static_cast<f64>(std::bit_cast<f32>(static_cast<u32>(bits))));
    return bits;
}

} // namespace dslc::sim::ptx

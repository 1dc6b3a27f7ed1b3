#include "dsl/support/leaves.hpp"

namespace dslc {
namespace {

void collect_leaves(const ValueType& type, std::size_t offset, std::vector<Leaf>& leaves) {
    if (type.kind != ValueType::Kind::structure) {
        const ScalarType scalar = scalar_of(type);
        for (std::size_t at = 0; at < type.size; at += size_of(scalar))
            leaves.push_back({offset + at, scalar, type.kind == ValueType::Kind::pointer});
        return;
    }
    for (const Field& field : type.fields) {
        std::size_t bytes = field.type.size;
        for (const std::int64_t extent : field.shape) bytes *= static_cast<std::size_t>(extent);
        for (std::size_t at = 0; at < bytes; at += field.type.size)
            collect_leaves(field.type, offset + field.offset + at, leaves);
    }
}

} // namespace

std::vector<Leaf> leaves_of(const ValueType& type) {
    std::vector<Leaf> leaves;
    collect_leaves(type, 0, leaves);
    return leaves;
}

ScalarType scalar_of(const ValueType& type) {
    return type.kind == ValueType::Kind::pointer ? ScalarType::u64 : type.scalar;
}

} // namespace dslc

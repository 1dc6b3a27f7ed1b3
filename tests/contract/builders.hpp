// Short ways to write contracts by hand, so that these tests need no compiler.
#pragma once

#include "dsl/contract/image.hpp"

#include <dslc/image.hpp>

namespace dslc::contract::build {

inline Expr number(std::int64_t value, ScalarType type = ScalarType::i32) {
    return {ExprOp::constant, type, value};
}

inline Expr apply(ExprOp op, std::vector<Expr> operands) {
    const ScalarType type = operands.at(op == ExprOp::select ? 1 : 0).type;
    return {op, type, 0, std::move(operands)};
}

inline SourceExpr fixed(std::int64_t value) { return {number(value), std::to_string(value)}; }
/// The kernels here have `i32 n` as their first parameter.
inline SourceExpr n() { return {{ExprOp::parameter, ScalarType::i32, 0}, "n"}; }
inline SourceExpr block_x() { return {{ExprOp::block_dim, ScalarType::i32, 0}, "blockDim.x"}; }

inline ValueType scalar(ScalarType type) {
    return {.name = std::string(to_string(type)),
            .size = size_of(type),
            .alignment = size_of(type),
            .scalar = type};
}

inline SharedArray static_array(std::string name, ScalarType type, std::vector<SourceExpr> extents) {
    return {.name = std::move(name),
            .element = scalar(type),
            .alignment = size_of(type),
            .extents = std::move(extents)};
}

inline SharedArray dynamic_array(std::string name, ScalarType type, std::vector<SourceExpr> extents) {
    SharedArray array = static_array(std::move(name), type, std::move(extents));
    array.is_dynamic = true;
    return array;
}

inline SharedArray unsized_array(std::string name, ScalarType type,
                                 std::vector<SourceExpr> inner_extents = {}) {
    SharedArray array = dynamic_array(std::move(name), type, std::move(inner_extents));
    array.is_unsized = true;
    return array;
}

/// `kernel k(i32 n)` with these arrays.
inline Contract contract_with(std::vector<SharedArray> arrays, std::vector<SourceExpr> block = {}) {
    return {.name = "k",
            .parameters = {{.name = "n", .type = scalar(ScalarType::i32)}},
            .extents = {{}},
            .block = std::move(block),
            .shared = lay_out_shared(std::move(arrays))};
}

inline KernelImage image_of(Contract contract, std::string_view arch = "sm_90") {
    return KernelImage(
        std::make_shared<Image>(Image{.contract = std::move(contract), .target = Target::named(arch)}));
}

} // namespace dslc::contract::build

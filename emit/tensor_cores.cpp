// The instructions that move and multiply matrices, and the fixed registers that accumulators live in.
#include "emit/body.hpp"

#include "dsl/support/format.hpp"

namespace dslc::emit {
namespace {

using ir::Op;
using ir::Type;
using ir::Value;

constexpr std::int64_t word_bytes = 4;

/// How the tensor cores multiply one type.
struct Product {
    std::string_view factor;
    std::string_view sum;
    int depth;
};

Product product_of(ScalarType type) {
    switch (type) {
    case ScalarType::f32: return {"tf32", "f32", 8};
    case ScalarType::i8:
    case ScalarType::u8: return {memory_suffix(type), "s32", 32};
    default: return {to_string(type), "f32", 16};
    }
}

} // namespace

void BodyEmitter::emit_matrix_operation(Value value) {
    const ir::Inst& inst = function_[value];
    if (inst.op == Op::wgmma || inst.op == Op::wgmma_fence)
        wind_down_.gather_warpgroup();
    else
        wind_down_.gather_warp();
    if (inst.op == Op::mma) return emit_mma(value);
    if (inst.op == Op::wgmma) return emit_wgmma(value);
    if (inst.op == Op::wgmma_fence) return out_.op("wgmma.fence.sync.aligned");

    const bool loads = inst.op == Op::load_matrices;
    const Address address = address_at(value, 0);
    const std::vector<Operand> words =
        loads ? define_results(value) : in_registers(function_.operands(value).subspan(1));
    mnemonic_ = formatted("{}matrix.sync.aligned.m8n8.x{}{}.shared.b16", loads ? "ld" : "st", words.size(),
                          inst.imm != 0 ? ".trans" : "");
    if (loads)
        out_.op(mnemonic_, List{words}, address);
    else
        out_.op(mnemonic_, address, List{words});
}

void BodyEmitter::emit_mma(Value value) {
    const Product product = product_of(function_[value].scalar);
    const std::vector<Operand> held = in_registers(function_.operands(value));
    const std::span<const Operand> all = held;
    out_.op(formatted("mma.sync.aligned.m16n8k{0}.row.col.{1}.{2}.{2}.{1}", product.depth, product.sum,
                      product.factor),
            List{define_results(value)}, List{all.first(4)}, List{all.subspan(4, 2)}, List{all.last(4)});
}

void BodyEmitter::emit_wgmma(Value value) {
    const ir::Inst& inst = function_[value];
    const Product product = product_of(inst.scalar);
    const bool is_left_held = (inst.kind & ir::wgmma_form::left_in_registers) != 0;
    const List sums{registers_at(function_.operand(value, 0), 0, inst.imm / 2 * word_bytes)};
    // Joined only here, the words stay in uniform registers and cost no arithmetic in 64 bits.
    const auto joined_words = [&](std::size_t low, std::size_t high) {
        const std::array words{in_register(function_.operand(value, low)),
                               in_register(function_.operand(value, high))};
        const Operand whole = out_.new_register(Type::i64);
        out_.op("mov.b64", whole, List{words});
        return whole;
    };
    const Operand descriptor = is_left_held ? Operand{} : joined_words(1, 4);
    const Lanes left{is_left_held ? registers_at(function_.operand(value, 1), 0, 4 * word_bytes)
                                  : std::span(&descriptor, 1)};
    const Operand right = joined_words(2, 5);
    const Operand adds = in_register(function_.operand(value, 3));
    mnemonic_ = formatted("wgmma.mma_async.sync.aligned.m64n{0}k{1}.{2}.{3}.{3}", inst.imm, product.depth,
                          product.sum, product.factor);
    if (is_integer(inst.scalar)) return out_.op(mnemonic_, sums, left, right, adds);

    std::string options = "1, 1"; // Neither factor is negated.
    if (is_half(inst.scalar) && !is_left_held)
        options += (inst.kind & ir::wgmma_form::left_by_columns) != 0 ? ", 1" : ", 0";
    if (is_half(inst.scalar)) options += (inst.kind & ir::wgmma_form::right_by_rows) != 0 ? ", 1" : ", 0";
    out_.op(mnemonic_, sums, left, right, adds, options);
}

std::span<const Operand> BodyEmitter::registers_at(Value address, std::int64_t offset, std::int64_t bytes) {
    if (accumulators_.empty())
        for (std::int64_t at = 0; at < function_.context().register_bytes; at += word_bytes)
            accumulators_.push_back(out_.new_register(Type::i32));
    if (function_[address].op != Op::constant)
        throw InternalError("an accumulator's address is not a constant");
    // An index out of bounds is a fault that this build does not look for. It only must not be one of ours.
    const std::int64_t first = std::clamp<std::int64_t>((function_[address].imm + offset) / word_bytes, 0,
                                                        std::ssize(accumulators_) - bytes / word_bytes);
    return std::span(accumulators_)
        .subspan(static_cast<std::size_t>(first), static_cast<std::size_t>(bytes / word_bytes));
}

/// Moves, which ptxas removes. They stand just where the source touches the accumulator.
void BodyEmitter::emit_register_access(Value access) {
    const ir::Inst& inst = function_[access];
    const Value address = function_.operand(access, 0);
    const auto size = static_cast<std::int64_t>(size_of(inst.scalar));
    for (std::size_t lane = 0; lane < inst.kind; ++lane) {
        const std::int64_t offset = inst.imm + static_cast<std::int64_t>(lane) * size;
        const Operand word = registers_at(address, offset, word_bytes)[0];
        const Operand bit = Operand::i32(((function_[address].imm + offset) & (word_bytes - 1)) * 8),
                      bits = Operand::i32(size * 8);
        if (inst.op == Op::store && size == word_bytes)
            out_.op("mov.b32", word, operand(access, 1 + lane));
        else if (inst.op == Op::store)
            out_.op("bfi.b32", word, operand(access, 1 + lane), word, bit, bits);
        else if (size == word_bytes)
            out_.op("mov.b32", define(function_.lane(access, lane)), word);
        else
            out_.op(is_signed(inst.scalar) ? "bfe.s32" : "bfe.u32", define(function_.lane(access, lane)),
                    word, bit, bits);
    }
}

} // namespace dslc::emit

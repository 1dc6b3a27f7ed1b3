#include "dsl/opt/cursors.hpp"

namespace dslc::opt {
namespace {

using ir::Op;
using ir::Value;

/// Each takes two registers all through the loop.
constexpr std::size_t most_cursors = 4;
constexpr int deepest_address = 8;

struct LineFinder {
    using Line = Cursors::Line;

    const ir::Function& source;
    Value loop;
    Value counter;
    Line counter_line;
    ir::Builder& b;
    const Cursors::Copy& copy;

    std::optional<Line> line_of(Value value, int depth) const {
        const ir::Inst& inst = source[value];
        if (value == counter) return counter_line;
        if (value < loop || inst.op == Op::constant) return Line{copy(value), b.i64(0)};
        const bool widens = inst.op == Op::extend || inst.op == Op::multiply_wide;
        const bool is_exact = inst.type == ir::Type::i64 || inst.has(ir::flag::no_overflow);
        if (depth == 0 || inst.has(ir::flag::is_unsigned) || !is_exact ||
            (!widens && !ir::is_ring_operation(inst.op)))
            return std::nullopt;
        const std::optional<Line> x = line_of(source.operand(value, 0), depth - 1);
        if (!x) return std::nullopt;
        if (inst.op == Op::extend) return Line{b.make(inst, {x->first}), x->stride};
        const std::optional<Line> y = line_of(source.operand(value, 1), depth - 1);
        if (!y) return std::nullopt;
        const Value first = b.make(inst, {x->first, y->first});
        if (inst.op == Op::add || inst.op == Op::subtract)
            return Line{first, b.binary(inst.op, x->stride, y->stride)};
        const auto [moving, fixed] = b.constant_value(y->stride) == 0 ? std::pair(*x, *y) : std::pair(*y, *x);
        if (b.constant_value(fixed.stride) != 0) return std::nullopt;
        return Line{first, b.binary(Op::multiply, moving.stride, b.resize(fixed.first, ir::Type::i64))};
    }
};

} // namespace

Cursors::Cursors(const ir::Function& source, const ir::LiveCode& live, Value counter, Line line,
                 ir::Builder& builder, const Copy& copy)
    : loop_(source.as<ir::view::Phi>(counter).owner) {
    const LineFinder finder{source, loop_, counter, line, builder, copy};
    AddressFolder folder(builder);
    for (Value value = loop_ + 1, end = source.end_of(loop_); value != end; ++value) {
        ir::Inst inst = source[value];
        // The index of an access that a trip passes over may overflow, and would spoil those that follow.
        if ((inst.op != Op::load && inst.op != Op::store) || inst.space != ir::Space::global ||
            !live[value] || live.parent(value) != loop_)
            continue;
        std::optional<Line> found =
            finder.line_of(source.as<ir::view::Access>(value).address, deepest_address);
        if (!found || builder.constant_value(found->stride)) continue;
        found->first = folder.fold(inst, found->first);
        const auto cursor = static_cast<std::size_t>(std::ranges::find(lines_, *found) - lines_.begin());
        if (cursor == lines_.size()) lines_.push_back(*found);
        uses_.push_back({value, cursor, inst.as<ir::view::Access>().offset});
    }
    if (lines_.size() <= most_cursors) return;
    lines_.clear();
    uses_.clear();
}

const Cursors::Use* Cursors::use_by(Value access) const {
    const auto* use = std::ranges::find(uses_, access, &Use::access);
    return use != uses_.end() ? use : nullptr;
}

} // namespace dslc::opt

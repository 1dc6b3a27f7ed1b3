// Asynchronous copies, mbarriers and clusters. Byte counts and fences follow from the types.
#include "dsl/lower/lowering.hpp"

#include "dsl/support/format.hpp"

namespace dslc::lower {
namespace {

using check::tma_column_bytes;
using ir::Space;

} // namespace

void Lowering::asynchronous(const Expr& expr) {
    if (expr.op == Op::copy_async) return copy_async(expr);
    if (expr.op == Op::tma_load || expr.op == Op::tma_store) return tma(expr);
    if (expr.op == Op::mbarrier_init) return mbarrier_init(expr);
    if (expr.op == Op::arrive || expr.op == Op::wait_phase) return on_mbarrier(expr);

    const Value count = expr.operands.empty() ? Value::none : value(expr[0]);
    const auto queue = static_cast<ir::Queue>(expr.number);
    at(expr.span);
    switch (expr.op) {
    case Op::commit: b_.make(ir::view::Commit{queue}); break;
    case Op::await: b_.make(ir::view::Await{queue, count}); break;
    case Op::set_registers: b_.make(ir::view::SetRegisters{count, expr.number != 0}); break;
    default: b_.make({.op = expr.op, .scope = expr.scope});
    }
}

void Lowering::on_mbarrier(const Expr& expr) {
    const Place mbarrier = place(expr[0]);
    if (expr.op == Op::wait_phase) {
        const Value phase = value(expr[1]);
        at(expr.span);
        b_.make(ir::view::WaitPhase{mbarrier.address, b_.binary(Op::bit_and, phase, 1), phase,
                                    mbarrier.shared_array});
        return;
    }
    const Value rank = expr.operands.size() > 1 ? rank_in_cluster(expr[1]) : Value::none;
    at(expr.span);
    ir::view::Arrive arrival{.mbarrier = mbarrier.address, .array = mbarrier.shared_array};
    if (rank != Value::none) {
        arrival.mbarrier = b_.make(ir::view::Peer{mbarrier.address, rank, Space::shared});
        arrival.scope = ir::Scope::cluster;
    }
    b_.make(arrival);
}

/// The source is not even worked out unless it is inside, as with `inside ? *from : 0`.
void Lowering::copy_async(const Expr& expr) {
    const Place to = place(expr[0]);
    const Value inside = expr.operands.size() > 2 ? value(expr[2]) : b_.boolean(true);
    at(expr.span);
    check_access(to);
    const ir::Builder::Label choice = b_.begin_if(inside);
    const Place from = place(expr[1]);
    check_access(from);
    b_.exit(choice, std::array{address_in(Space::global, from, expr[1].span), b_.i32(to.type->size)});
    b_.begin_else();
    b_.exit(choice, std::array{b_.i64(0), b_.i32(0)});
    at(expr.span);
    const Values source = b_.end();
    const Value destination = address_in(Space::shared, to, expr[0].span);
    if (b_.is_reachable()) b_.make(ir::view::CopyAsync{destination, source[0], source[1], to.type->size});
}

/// The hardware's box is one panel. In a multicast each block of the cluster fetches its share of the rows.
void Lowering::tma(const Expr& expr) {
    const bool loads = expr.op == Op::tma_load;
    const std::size_t last = expr.operands.size() - 1, first_index = loads ? 2 : 1;
    const Place first = place(expr[0]);
    const Place map = loads ? place(expr[1]) : first;
    Values indices;
    for (std::size_t number = first_index; number < last; ++number) indices.push_back(value(expr[number]));
    const Place final = place(expr[last]);
    Place tile = loads ? first : final;
    at(expr.span);
    const check::Matrix& box = map.type->innermost()->matrix;
    check_multiple(expr[last - 1], {indices.back(), ScalarType::i32}, tma_column_bytes / box.element->size,
                   "a copy must start at a column that is");
    for (std::size_t number = 0; number < indices.size() && !loads && settings_.checked; ++number) {
        Report report{formatted("'{}' is ", quote(expr[first_index + number].span))};
        report.append_number(b_, {indices[number], ScalarType::i32});
        report.text += ", and 'tma_store' can't start before the array";
        require(b_.binary(Op::less_equal, b_.i32(0), indices[number]), Code::out_of_bounds, report);
    }
    std::ranges::reverse(indices);

    const int blocks = expr.number != 0 ? volume(kernel_.contract.cluster) : 1;
    if (loads) b_.make(ir::view::Arrive{final.address, b_.i32(tile.type->size), final.shared_array});
    if (blocks > 1) {
        multicast_tiles_.insert(tile.shared_array);
        const Value share = b_.binary(Op::multiply, b_.special(ir::Special::cluster_rank), box.rows);
        tile = tile_part(tile, share, b_.i32(0));
        indices[1] = b_.binary(Op::add, indices[1], share);
    }
    for (std::int64_t column = 0; column < box.columns; column += box.panel_columns()) {
        const Value panel = tile_part(tile, b_.i32(0), b_.i32(column * box.element->size)).address;
        Values first_element = indices;
        first_element[0] = b_.binary(Op::add, indices[0], column);
        if (loads)
            b_.make(ir::view::TmaLoad{panel, map.address, final.address, first_element,
                                      blocks > 1 ? (1 << blocks) - 1 : 0});
        else
            b_.make(ir::view::TmaStore{panel, map.address, first_element});
    }
}

void Lowering::mbarrier_init(const Expr& expr) {
    const Place barriers = place(expr[0]);
    const Value arrivals = value(expr[1]);
    at(expr.span);
    if (settings_.checked)
        check_number(
            expr[1], {arrivals, ScalarType::i32},
            b_.binary(Op::less, b_.binary(Op::add, arrivals, -1), (1 << 20) - 1, ir::flag::is_unsigned),
            Code::out_of_bounds, "an mbarrier expects from 1 to 1048575 arrivals");
    const std::int64_t step = barriers.type->innermost()->size;
    for (std::int64_t offset = 0; offset < barriers.type->size; offset += step) {
        const DepthGuard guard = nest(expr.span);
        b_.make(ir::view::MbarrierInit{b_.binary(Op::add, barriers.address, offset), arrivals});
    }
    if (volume(kernel_.contract.cluster) > 1) b_.make({Op::init_fence});
    b_.make({Op::proxy_fence});
}

Value Lowering::rank_in_cluster(const Expr& rank) {
    const Value number = value(rank);
    if (!settings_.checked) return number;
    at(rank.span);
    const int blocks = volume(kernel_.contract.cluster);
    Report report{"there is no block "};
    report.append_number(b_, {number, ScalarType::i32});
    report.text += formatted(" in a cluster of {}", blocks);
    require(b_.binary(Op::less, number, blocks, ir::flag::is_unsigned), Code::out_of_bounds, report);
    return number;
}

Place Lowering::peer(const Expr& expr) {
    Place result = place(expr[0]);
    const Value rank = rank_in_cluster(expr[1]);
    at(expr.span);
    const Value own = b_.to_generic(Space::shared, address_in(Space::shared, result, expr[0].span));
    result.space = Space::generic;
    result.address = b_.make(ir::view::Peer{own, rank, Space::generic});
    for (Stride& stride : result.strides) stride.count = b_.resize(stride.count, ir::Type::i64);
    if (settings_.checked) result.name = {quote(expr.span)};
    return result;
}

} // namespace dslc::lower

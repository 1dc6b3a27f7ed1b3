// Built-ins that are more than arithmetic: special registers, barriers and hinted accesses.
#include "dsl/lower/lowering.hpp"

#include "dsl/support/format.hpp"

namespace dslc::lower {

Values Lowering::intrinsic(const Expr& expr) {
    if (expr.op == Op::shuffle) return shuffle(expr);
    if (expr.op == Op::array) return {about_place(expr)};
    if (expr.op == Op::element) return {stride_in_elements(expr)};
    if (expr.op == Op::atomic) return atomic(expr);
    if (expr.op == Op::add_with_carry) return {with_carry(expr)};
    if (ir::is_in(expr.op, ir::family::arithmetic)) return packed_arithmetic(expr);
    if (expr.op == Op::prefetch) {
        prefetch(expr);
        return {};
    }
    if (expr.op == Op::mark) {
        joint_call(expr);
        return {};
    }
    if (expr.op == Op::load || expr.op == Op::store) return hinted_access(expr);
    if (expr.op == Op::assembly || ir::is_matrix_operation(expr.op) || ir::is_asynchronous(expr.op)) {
        if (expr.op == Op::assembly)
            assembly(expr);
        else if (expr.op == Op::mma)
            mma(expr);
        else if (expr.op == Op::wgmma)
            wgmma(expr);
        else if (ir::is_matrix_operation(expr.op))
            move_matrix(expr);
        else
            asynchronous(expr);
        return {};
    }
    Values scalars;
    for (const Expr* operand : expr.operands) scalars.push_back(value(*operand));
    at(expr.span);
    switch (expr.op) {
    case Op::special: {
        const auto which = static_cast<ir::Special>(expr.number);
        const ir::SpecialInfo& special = ir::info(which);
        if (settings_.for_proof && expr.is_named && !sources_.file_of(expr.span).is_library &&
            (special.quantity == ir::Quantity::thread_index || special.quantity == ir::Quantity::block_size))
            context_.names_block_axis.at(special.axis) = true;
        return {b_.special(which)};
    }
    case Op::from_generic: return {b_.from_generic(ir::Space::shared, scalars[0])};
    case Op::constant: return {b_.boolean(settings_.checked)};
    case Op::check:
        if (settings_.checked) check_condition(expr, scalars[0]);
        return {};
    case Op::print: print(expr, scalars); return {};
    case Op::barrier:
        if (settings_.checked && scalars.size() == 2) check_group(scalars[0], scalars[1]);
        break;
    case Op::vote:
        return {vote(static_cast<ir::Vote>(expr.number), {scalars[0], expr[0].type->scalar}, scalars[1])};
    case Op::await_launch: await_launch(static_cast<ir::LaunchWait>(expr.number)); return {};
    case Op::sleep: ++look_count_; break;
    case Op::fence:
        ++look_count_;
        if (expr.order == ir::Order::relaxed) return {};
        break;
    default: break;
    }
    const bool has_result = !expr.type->is(TypeKind::nothing);
    ir::Inst inst{.op = expr.op,
                  .type = has_result ? ir::register_type(expr.type->scalar) : ir::Type::none,
                  .order = expr.order,
                  .scope = expr.scope};
    if (expr.op == Op::barrier) ir::view::set_barrier_kind(inst, static_cast<ir::Barrier>(expr.number));
    const Value result = b_.make(inst, scalars);
    return has_result ? Values{result} : Values{};
}

void Lowering::check_group(Value id, Value threads) {
    const auto report = [&](std::string_view before, Value number, std::string_view after) {
        Report whole{std::string(before)};
        whole.append_number(b_, {number, ScalarType::i32});
        whole.text += after;
        return whole;
    };
    require(b_.binary(Op::less, id, 16, ir::flag::is_unsigned), Code::divergent_barrier,
            report("there is no barrier ", id, ": a barrier's id is from 0 to 15"));
    // Counted from 32, the good ones are the numbers that have only the bits of 992.
    const Value stray_bits = b_.binary(Op::bit_and, b_.binary(Op::add, threads, -32), ~ir::Bits{992});
    require(
        b_.binary(Op::equal, stray_bits, 0), Code::divergent_barrier,
        report("a barrier can't count ", threads, " threads: a group has a multiple of 32, from 32 to 1024"));
    Value in_block = b_.i32(1);
    for (const int axis : {0, 1, 2})
        in_block = b_.binary(Op::multiply, in_block, b_.special(ir::along(ir::Special::block_dim_x, axis)));
    require(b_.binary(Op::less, threads, b_.binary(Op::add, in_block, 32)), Code::deadlock,
            report("this barrier counts ", threads, " threads, which is more than the block has"));
}

Values Lowering::hinted_access(const Expr& expr) {
    Place target = place(expr[0]);
    target.cache_hint = static_cast<ir::Flags>(expr.number);
    const Values stored = expr.op == Op::store ? values(expr[1]) : Values{};
    at(expr.span);
    if (expr.op == Op::load) return read(target);
    write(target, stored);
    return {};
}

/// It accesses nothing, so a loop may ask for what lies past the end of its array.
void Lowering::prefetch(const Expr& expr) {
    const Expr* element = &expr[0];
    while (element->is(ExprKind::member)) element = element->operands[0];
    const Expr* outer = std::exchange(prefetched_, element);
    const Place target = place(expr[0]);
    prefetched_ = outer;
    at(expr.span);
    if (!ir::may_be_global(target.space)) return;
    b_.make({.op = Op::prefetch, .flags = static_cast<ir::Flags>(expr.number | ir::flag::kept)},
            {address_in(ir::Space::generic, target, expr.span)});
}

} // namespace dslc::lower

// Finds which values may differ between the threads of a block or a warp, and so which threads reach a
// barrier or a warp operation.
//
// Threads part at a condition that differs between them, and are together again at the end of the outermost
// construct that one of them leaves from there. A thread that returns from the kernel parts from nobody: the
// others go on without it.
#include "dsl/analysis/diagnose.hpp"
#include "dsl/ir/views.hpp"
#include "dsl/support/format.hpp"

#include <bit>

namespace dslc::analysis {
namespace {

using ir::Op;
using ir::Value;

constexpr int warp_lanes = 32;

/// The threads that are compared.
enum class Among : bool { block, warp };

class Uniformity {
public:
    Uniformity(const ir::Function& function, const ir::LiveCode& live, Among among)
        : function_(function), live_(live), among_(among), varies_(function.size()), parted_(function.size()),
          left_early_(function.size()) {
        // This iterates to a fixed point, and a sweep carries facts once over each back edge. Stopping early
        // can only lose a warning.
        constexpr int max_sweeps = 32;
        for (int sweeps = 0; changed_ && sweeps < max_sweeps; ++sweeps) sweep();
    }

    /// The `if` or `repeat` at which the threads that run this instruction parted from others, or none.
    Value parted_at(Value value) const { return parted_[index(value)]; }

private:
    struct Open {
        Value header;
        Value parted; ///< As it stood at the header.
    };

    bool varies(Value value) const { return varies_[index(value)] != 0; }

    /// Notes that some threads leave a construct while others stay in it, and those between it and here.
    void leave_early(Value target, Value cause) {
        for (auto open = open_.rbegin();; ++open) {
            Value& known = left_early_[index(open->header)];
            const bool matters = open->header == target || function_[open->header].op == Op::loop;
            changed_ = changed_ || (matters && known == Value::none);
            if (matters && known == Value::none) known = cause;
            if (open->header == target) return;
            if (open->parted == Value::none) open->parted = cause;
        }
    }

    bool is_special(Value value, ir::Special which) const { return ir::is_special(function_[value], which); }

    /// Whether it tells only warps apart, as `threadIdx.x / 32` and `threadIdx.x < 64` do.
    bool follows_warps(Value value) const {
        if (function_.context().block[0] % warp_lanes != 0) return false;
        if (is_special(value, ir::Special::thread_y) || is_special(value, ir::Special::thread_z))
            return function_.context().block[0] > 0;
        const Op op = function_[value].op;
        if (op != Op::shift_right && op != Op::less && op != Op::less_equal) return false;
        const bool is_first = is_special(function_.operand(value, 0), ir::Special::thread_x);
        if (!is_first && !is_special(function_.operand(value, 1), ir::Special::thread_x)) return false;
        const ir::Inst& other = function_[function_.operand(value, is_first ? 1 : 0)];
        if (other.op != Op::constant) return false;
        if (op == Op::shift_right)
            return is_first && ir::bits_of(other) >= std::countr_zero(unsigned{warp_lanes});
        // The first thread on the upper side of the comparison must begin a warp.
        return (ir::bits_of(other) + ((op == Op::less) == is_first ? 0 : 1)) % warp_lanes == 0;
    }

    bool computes_varying(Value value) {
        if (among_ == Among::warp && follows_warps(value)) return false;
        const ir::Inst& inst = function_[value];
        const auto any_operand = [&] {
            return std::ranges::any_of(function_.operands(value),
                                       [&](Value operand) { return varies(operand); });
        };
        if (ir::is_merge(function_, value)) {
            bool any = inst.op == Op::result && left_early_[index(inst.link)] != Value::none;
            live_.for_each_source(value, [&](Value source) { any = any || varies(source); });
            return any;
        }
        switch (inst.op) {
        case Op::special: return ir::differs_between_threads(inst.as<ir::view::Special>().which);
        case Op::atomic: return inst.as<ir::view::Atomic>().kind != ir::Atomic::load || any_operand();
        case Op::barrier: return false;
        case Op::clock:
        case Op::load_matrices:
        case Op::mma:
        case Op::assembly: return true;
        case Op::result: return varies(inst.link);
        case Op::load:
            return any_operand() || inst.space == ir::Space::registers ||
                   (locals_vary_ && (inst.space == ir::Space::local || inst.space == ir::Space::generic));
        case Op::store:
            if (inst.space == ir::Space::local && !locals_vary_ && (any_operand() || current_ != Value::none))
                changed_ = locals_vary_ = true;
            return false;
        default: return any_operand();
        }
    }

    void follow_control(Value value) {
        const ir::Inst& inst = function_[value];
        if (ir::is_header(inst.op)) open_.push_back({value, current_});
        switch (inst.op) {
        case Op::loop:
            if (current_ == Value::none) current_ = left_early_[index(value)];
            break;
        case Op::if_then:
        case Op::if_else: {
            const Value header = open_.back().header;
            current_ = open_.back().parted;
            if (current_ == Value::none && varies(function_.operand(header, 0))) current_ = header;
            break;
        }
        case Op::repeat:
            if (varies(function_.operand(value, 0))) leave_early(inst.link, value);
            break;
        case Op::exit:
            // Only a parting inside the construct makes its results differ.
            if (const Value cause = parting_inside(inst.link); cause != Value::none)
                leave_early(inst.link, cause);
            break;
        case Op::end:
            current_ = open_.back().parted;
            open_.pop_back();
            break;
        default: break;
        }
    }

    Value parting_inside(Value target) const {
        for (auto open = open_.rbegin(); open != open_.rend() && open->header >= target; ++open)
            if (function_[open->header].op == Op::if_then && varies(function_.operand(open->header, 0)))
                return open->header;
        return current_ >= target ? current_ : Value::none;
    }

    void sweep() {
        changed_ = false;
        ir::Values uniform_arguments;
        for (Value value = ir::Function::first(); value != function_.last(); ++value) {
            if (!live_[value]) continue;
            const Op op = function_[value].op;
            if (ir::is_control(op) && !ir::is_phi(op))
                follow_control(value);
            else if (!varies(value) && computes_varying(value))
                varies_[index(value)] = 1;
            else if (op == Op::argument && !varies(value))
                uniform_arguments.push_back(value);
            parted_[index(value)] = current_;
        }
        // Every other value stands after its operands.
        for (const Value argument : uniform_arguments) changed_ = changed_ || computes_varying(argument);
    }

    const ir::Function& function_;
    const ir::LiveCode& live_;
    Among among_;
    std::vector<std::uint8_t> varies_;
    ir::Values parted_;
    ir::Values left_early_; ///< For a construct: why its threads don't all leave it together.
    std::vector<Open> open_;
    Value current_ = Value::none;
    bool locals_vary_ = false;
    bool changed_ = true;
};

bool is_block_barrier(const ir::Inst& inst) {
    return inst.op == Op::barrier && ir::is_block_wide(inst.as<ir::view::Barrier>().kind);
}

/// The mask of a warp operation, if it is a constant.
std::optional<std::uint32_t> constant_mask(const ir::Function& function, Value value) {
    const ir::Inst& inst = function[value];
    if (inst.op != Op::shuffle && inst.op != Op::vote &&
        !(inst.op == Op::barrier && inst.as<ir::view::Barrier>().kind == ir::Barrier::warp))
        return std::nullopt;
    const ir::Inst& mask = function[function.operands(value).back()];
    return mask.op == Op::constant ? std::optional(static_cast<std::uint32_t>(ir::bits_of(mask)))
                                   : std::nullopt;
}

} // namespace

void warn_of_divergent_barriers(const ir::Function& function, const ir::LiveCode& live,
                                Diagnostics& diagnostics) {
    if (!function.contains(Op::barrier)) return;
    // Threads can only be apart inside a construct.
    Value nested = ir::Function::first();
    while (nested != function.last() &&
           !(is_block_barrier(function[nested]) && live.parent(nested) != Value::none))
        ++nested;
    if (nested == function.last()) return;

    const Uniformity uniformity(function, live, Among::block);
    const ir::Context& context = function.context();
    for (Value value = nested; value != function.last(); ++value) {
        const Value cause = uniformity.parted_at(value);
        if (!is_block_barrier(function[value]) || cause == Value::none) continue;
        std::vector<Remark> notes = calls_leading_to(context, function[value].origin);
        notes.push_back(
            {context.origins[function[cause].origin].span, "this condition depends on the thread"});
        diagnostics.warning(Code::divergent_barrier, context.origins[function[value].origin].span,
                            "only some of a block's threads may reach this barrier", notes);
    }
}

void warn_of_partial_masks(const ir::Function& function, const ir::LiveCode& live, int threads,
                           Diagnostics& diagnostics) {
    const int lanes = std::min(threads, warp_lanes);
    const auto is_partial = [&](Value value) {
        const std::optional<std::uint32_t> mask = constant_mask(function, value);
        return mask && std::countr_one(*mask) < lanes;
    };
    Value value = ir::Function::first();
    while (value != function.last() && !is_partial(value)) ++value;
    if (value == function.last()) return;

    const Uniformity uniformity(function, live, Among::warp);
    const ir::Context& context = function.context();
    for (value = ir::Function::first(); value != function.last(); ++value) {
        const bool is_by_all = uniformity.parted_at(value) == Value::none;
        // From here on, the lanes that are left may be just those of the mask.
        if (function[value].op == Op::ret && !is_by_all) return;
        if (!live[value] || !is_by_all || !is_partial(value)) continue;
        const std::uint32_t mask = constant_mask(function, value).value_or(0);
        std::vector<Remark> notes = calls_leading_to(context, function[value].origin);
        notes.insert(notes.begin(),
                     {{}, "a mask has one bit for each lane that calls; left out, it is 0xffffffff"});
        diagnostics.warning(Code::inactive_lane, context.origins[function[value].origin].span,
                            formatted("the mask {:#x} leaves out lane {}, but the whole warp gets here", mask,
                                      std::countr_one(mask)),
                            notes);
    }
}

} // namespace dslc::analysis

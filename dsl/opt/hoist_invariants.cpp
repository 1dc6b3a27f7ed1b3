// Pure operations can't fault on a GPU, so they may be computed sooner than the source asks.
//
// What a loop doesn't change moves in front of it, even from a branch inside it. And ptxas turns a short
// branch into predicated instructions, so its arithmetic runs on both paths anyway; in front of the branch it
// can be shared, and eight guarded loads from one row compute one address rather than eight.
#include "dsl/opt/passes.hpp"
#include "dsl/opt/rewriter.hpp"

namespace dslc::opt {
namespace {

constexpr std::size_t longest_branch = 32;
/// With more than this in front of one loop, registers count for more than additions do.
constexpr std::ptrdiff_t many_moves = 96;

struct Move {
    Value header; ///< The construct that the instruction goes in front of.
    Value value;
};

/// Decides what moves where.
class MovePlanner {
public:
    MovePlanner(const ir::Function& function, const ir::LiveCode& live)
        : function_(function), live_(live), is_moved_(function.size()) {
        moves_.reserve(function.size() / 4);
    }

    /// In the order of their headers, and for each in the order of the source.
    std::vector<Move> plan() && {
        for (Value value = ir::Function::first(), last = function_.last(); value != last; ++value) {
            const Op op = function_[value].op;
            if (op == Op::loop) value = plan_loop_nest(value);
            if (op == Op::if_then && live_[value] && is_short(value)) value = plan_branch(value);
        }
        const auto order = [](const Move& move) { return index(move.header) << 32 | index(move.value); };
        std::ranges::sort(moves_, {}, order);
        if (std::ssize(moves_) > many_moves) leave_cheap_values();
        return std::move(moves_);
    }

private:
    /// Each value in front of a loop holds a register all through it. A mask's 64 differences of 16 columns
    /// and 4 rows are better made where they are used, and ptxas still moves those that it has room for.
    void leave_cheap_values() {
        std::vector<std::uint32_t> users(function_.size());
        for (const Move& move : moves_)
            for (const Value operand : function_.operands(move.value)) ++users[index(operand)];
        std::vector<std::uint32_t> moved_users = users;
        for (auto last = moves_.end(); last != moves_.begin();) {
            const auto first = std::ranges::lower_bound(moves_, last[-1].header, {}, &Move::header);
            const bool is_crowded = function_[first->header].op == Op::loop && last - first > many_moves;
            for (; is_crowded && last != first; --last) {
                const Value value = last[-1].value;
                if (moved_users[index(value)] > 0 || !is_cheap_to_repeat(value, users)) continue;
                for (const Value operand : function_.operands(value)) --moved_users[index(operand)];
                is_moved_[index(value)] = 0;
            }
            last = first;
        }
        std::erase_if(moves_, [&](const Move& move) { return is_moved_[index(move.value)] == 0; });
    }

    /// One instruction, whose operands take no more registers than it does, since other values share them.
    bool is_cheap_to_repeat(Value value, const std::vector<std::uint32_t>& users) const {
        const Op op = function_[value].op;
        if (op != Op::add && op != Op::subtract && !ir::is_comparison(op)) return false;
        const auto [left, right] = std::pair(function_.operand(value, 0), function_.operand(value, 1));
        return function_[left].type == ir::Type::i32 &&
               (function_[right].op == Op::constant || (users[index(left)] > 1 && users[index(right)] > 1));
    }

    bool is_movable(Value value) const {
        return live_[value] && ir::is_pure(function_[value].op) && function_[value].op != Op::constant;
    }

    /// Each of these two returns the construct's end.
    Value plan_branch(Value branch) {
        const Value end = function_.end_of(branch);
        for (Value value = branch + 1; value != end; ++value)
            if (is_movable(value) && can_leave(value, branch)) move(value, branch);
        return end;
    }

    Value plan_loop_nest(Value outermost) {
        levels_.resize(function_.size());
        Values loops{outermost};
        Value branch = Value::none; // The short `if` that we are in.
        const Value end = function_.end_of(outermost);
        for (Value value = outermost + 1; value != end; ++value) {
            if (!live_[value]) continue;
            const Op op = function_[value].op;
            if (op == Op::constant) continue;
            if (ir::is_pure(op)) {
                std::uint16_t level = 0;
                for (const Value operand : function_.operands(value))
                    level = std::max(level, operand > outermost ? levels_[index(operand)] : std::uint16_t{0});
                if (level < loops.size() && is_own_element(value) && has_inner_loop(loops.back()))
                    level = static_cast<std::uint16_t>(loops.size());
                levels_[index(value)] = level;
                if (level < loops.size())
                    move(value, loops[level]);
                else if (branch != Value::none && can_leave(value, branch))
                    move(value, branch);
                continue;
            }
            levels_[index(value)] = static_cast<std::uint16_t>(loops.size());
            if (op == Op::loop) {
                loops.push_back(value);
            } else if (op == Op::if_then) {
                branch = is_short(value) ? value : Value::none;
            } else if (op == Op::end) {
                branch = Value::none;
                if (function_.header_of(value) == loops.back()) loops.pop_back();
            }
        }
        return end;
    }

    /// The address of `shared_array[threadIdx.x]`. It takes one instruction and no register to make again,
    /// which is better than to hold it all through an inner loop.
    bool is_own_element(Value value) const {
        if (function_[value].op != Op::add) return false;
        auto [array, offset] = function_.as<ir::view::Binary>(value);
        if (function_[array].op != Op::symbol) std::swap(array, offset);
        return function_[array].op == Op::symbol && function_[offset].op == Op::multiply &&
               function_[function_.operand(offset, 0)].op == Op::special &&
               function_[function_.operand(offset, 1)].op == Op::constant;
    }

    bool has_inner_loop(Value loop) const {
        for (Value value = loop + 1, end = function_.end_of(loop); value != end; ++value)
            if (function_[value].op == Op::loop) return true;
        return false;
    }

    bool is_short(Value header) const {
        std::size_t size = 0;
        for (Value value = header + 1, end = function_.end_of(header); value != end; ++value) {
            if (!live_[value] || function_[value].op == Op::constant) continue;
            if (ir::is_header(function_[value].op) || ++size > longest_branch) return false;
        }
        return true;
    }

    bool can_leave(Value value, Value branch) const {
        const auto is_ready = [&](Value operand) {
            return operand < branch || function_[operand].op == Op::constant ||
                   is_moved_[index(operand)] != 0;
        };
        return ir::info(function_[value].op).trait != ir::Trait::costly &&
               std::ranges::all_of(function_.operands(value), is_ready);
    }

    void move(Value value, Value header) {
        is_moved_[index(value)] = 1;
        moves_.push_back({header, value});
    }

    const ir::Function& function_;
    const ir::LiveCode& live_;
    std::vector<std::uint16_t> levels_; ///< How many loops each value must be computed inside.
    std::vector<std::uint8_t> is_moved_;
    std::vector<Move> moves_;
};

class Hoister : public Rewriter {
public:
    Hoister(const ir::Function& function, const ir::LiveCode& live, std::span<const Move> moves)
        : Rewriter(function, live, no_family), moves_(moves) {}

private:
    void before_construct(Value header) override {
        // Moves to a construct that has proved unreachable are passed over.
        for (; !moves_.empty() && moves_.front().header <= header; moves_ = moves_.subspan(1))
            if (moves_.front().header == header) copy_ahead(moves_.front().value);
    }

    std::span<const Move> moves_;
};

} // namespace

void hoist_invariants(Subject& subject) {
    const std::vector<Move> moves = MovePlanner(subject.function(), subject.live()).plan();
    if (!moves.empty()) subject.replace(Hoister(subject.function(), subject.live(), moves).run());
}

} // namespace dslc::opt

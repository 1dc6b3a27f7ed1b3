// A variable is cut into cells, one for each scalar that is accessed. While copying, each cell has a current
// value, and each construct carries the cells that are stored inside it as further arguments and results.
#include "dsl/opt/passes.hpp"
#include "dsl/opt/rewriter.hpp"

#include "dsl/support/scalar.hpp"

#include <tuple>
#include <utility>

namespace dslc::opt {
namespace {

using Cell = std::uint32_t;

/// Narrow integers of different signs look different in a register; i32 and u32 don't.
ScalarType register_form(ScalarType type) {
    return type == ScalarType::u32 ? ScalarType::i32 : type == ScalarType::u64 ? ScalarType::i64 : type;
}

bool ends_life(const ir::Inst& inst) { return inst.op == Op::mark && inst.is(ir::Mark::local_ends); }

/// Which locals can be promoted, and their cells.
class Cells {
public:
    Cells(const ir::Function& function, const ir::LiveCode& live)
        : function_(function), variable_of_(function.size()),
          variable_in_slot_(function.context().slots.size()) {
        for (Value value = ir::Function::first(), last = function.last(); value != last; ++value)
            if (live[value]) note_uses(value, live);
        for (Variable& variable : variables_) number_cells(variable);
    }

    bool any() const { return std::ranges::any_of(variables_, &Variable::is_promoted); }
    bool any_pointer() const {
        return std::ranges::any_of(variables_,
                                   [](const Variable& one) { return one.is_promoted && one.holds_pointer; });
    }
    std::size_t count() const { return owners_.size(); }
    Value owner(Cell cell) const { return owners_[cell]; }

    bool is_promoted(Value local) const {
        return variable_of_[index(local)] != 0 && variable(local).is_promoted;
    }
    /// Whether this marks the end of a variable that needs no place in memory.
    bool is_needless_mark(Value value) const {
        return ends_life(function_[value]) &&
               (variable_of_[index(value)] == 0 || variable(value).is_promoted);
    }
    bool is_promoted_access(Value value) const {
        return (function_[value].op == Op::load || function_[value].op == Op::store) &&
               is_promoted(function_.operand(value, 0));
    }

    /// Where one lane of an access is.
    struct Part {
        Cell cell;
        std::optional<ir::Bits> byte; ///< Set for a narrow scalar inside a word, as a vector's element is.
    };

    Part part(Value access, std::size_t lane) const {
        const ir::Inst& inst = function_[access];
        const Variable& owner = variable(function_.operand(access, 0));
        const std::int64_t offset = inst.imm + static_cast<std::int64_t>(lane * size_of(inst.scalar));
        const auto piece = std::ranges::upper_bound(owner.pieces, offset, {}, &Piece::offset) - 1;
        const bool is_whole = size_of(piece->type) == size_of(inst.scalar);
        return {owner.first_cell + static_cast<Cell>(piece - owner.pieces.begin()),
                is_whole ? std::nullopt : std::optional(offset - piece->offset)};
    }

    template <class Visit>
    void for_each_cell(Value local, Visit visit) const {
        Cell cell = variable(local).first_cell;
        for (const Piece& piece : variable(local).pieces) visit(cell++, ir::register_type(piece.type));
    }

private:
    struct Piece {
        std::int64_t offset;
        ScalarType type;

        bool operator==(const Piece&) const = default;
        bool holds(const Piece& other) const {
            const bool is_lane = size_of(other.type) < 4 && other.type != ScalarType::boolean &&
                                 other.offset % static_cast<std::int64_t>(size_of(other.type)) == 0;
            return *this == other ||
                   (type == ScalarType::i32 && offset % 4 == 0 && is_lane && other.offset < offset + 4);
        }
    };

    struct Variable {
        Value local;
        std::vector<Piece> pieces;
        Cell first_cell = 0;
        bool is_promoted = true;
        bool holds_pointer = false;
        bool has_ended = false; ///< By the instruction that is being looked at.
    };

    const Variable& variable(Value local) const { return variables_[variable_of_[index(local)] - 1]; }

    void note_uses(Value user, const ir::LiveCode& live) {
        const ir::Inst& inst = function_[user];
        if (inst.op == Op::local) {
            variables_.push_back({user});
            variable_of_[index(user)] = variable_in_slot_[static_cast<std::size_t>(inst.imm)] =
                static_cast<std::uint32_t>(variables_.size());
        }
        if (ends_life(inst)) {
            const std::uint32_t ended = variable_of_[index(user)] =
                variable_in_slot_[static_cast<std::size_t>(inst.imm)];
            if (ended != 0) variables_[ended - 1].has_ended = true;
        }
        for (std::size_t number = 0; number < inst.operand_count; ++number) {
            const std::uint32_t used = variable_of_[index(function_.operand(user, number))];
            if (used == 0 || !live.uses(user, number)) continue;
            Variable& one = variables_[used - 1];
            // The simulator can only report a use after the end if it is an access to memory.
            if (number == 0 && !one.has_ended && (inst.op == Op::load || inst.op == Op::store))
                note_access(one, inst);
            else
                one.is_promoted = false;
        }
    }

    static void note_access(Variable& variable, const ir::Inst& access) {
        variable.holds_pointer = variable.holds_pointer || access.has(ir::flag::pointer);
        for (std::int64_t lane = 0; lane < access.kind; ++lane) {
            const Piece piece{access.imm + lane * static_cast<std::int64_t>(size_of(access.scalar)),
                              register_form(access.scalar)};
            if (variable.pieces.empty() || variable.pieces.back() != piece) variable.pieces.push_back(piece);
        }
    }

    /// A variable whose bytes are seen as different types stays in memory, and so does one that is overrun.
    void number_cells(Variable& variable) {
        if (!variable.is_promoted) return;
        std::vector<Piece> accessed = std::exchange(variable.pieces, {});
        std::ranges::sort(accessed, {}, [](const Piece& piece) {
            return std::tuple(piece.offset, 8 - size_of(piece.type), piece.type);
        });
        for (const Piece& piece : accessed)
            if (variable.pieces.empty() || !variable.pieces.back().holds(piece))
                variable.pieces.push_back(piece);
        std::int64_t end = 0;
        for (const Piece& piece : variable.pieces) {
            variable.is_promoted = variable.is_promoted && piece.offset >= end;
            end = piece.offset + static_cast<std::int64_t>(size_of(piece.type));
        }
        variable.is_promoted =
            variable.is_promoted &&
            end <= function_.context().slots[static_cast<std::size_t>(function_[variable.local].imm)].size;
        variable.first_cell = static_cast<Cell>(owners_.size());
        owners_.insert(owners_.end(), variable.pieces.size(), variable.local);
    }

    const ir::Function& function_;
    std::vector<std::uint32_t> variable_of_;      ///< For a `local` or the mark of its end, counted from 1.
    std::vector<std::uint32_t> variable_in_slot_; ///< The latest, since unrolling copies a `local`.
    std::vector<Variable> variables_;
    Values owners_;
};

class Promoter : public Rewriter {
public:
    Promoter(const ir::Function& function, const ir::LiveCode& live, const Cells& cells)
        : Rewriter(function, live), cells_(cells), current_(cells.count()), carried_of_(function.size()),
          carried_(1) {}

    /// A construct carries the cells that are stored in it and whose variable is older than it. False if that
    /// is out of all proportion to the function, as with thousands of variables and as many `break`s.
    bool find_carried() {
        constexpr std::size_t free_operands = 4'000'000, operands_for_each_instruction = 32;
        constexpr std::size_t operands_for_each_merge = 16; // Which is an instruction, and costs as much.
        const std::size_t most_operands = free_operands + operands_for_each_instruction * source_.size();
        std::size_t operands = 0;
        std::vector<std::uint32_t> exits(source_.size());
        for (Value value = ir::Function::first(); value != source_.last(); ++value)
            if (source_[value].op == Op::exit) ++exits[index(source_[value].link)];

        Values last_noted(cells_.count());
        for (Value store = ir::Function::first(); store != source_.last(); ++store) {
            if (source_[store].op != Op::store || !cells_.is_promoted_access(store)) continue;
            for (std::size_t lane = 0; lane < source_.lanes(store); ++lane) {
                const Cell cell = cells_.part(store, lane).cell;
                // A construct that began before the cell's last store, and is still open, has it already.
                const Value known = std::max(cells_.owner(cell), std::exchange(last_noted[cell], store));
                for (Value header = live_.parent(store); header > known; header = live_.parent(header)) {
                    std::uint32_t& list = carried_of_[index(header)];
                    if (list == 0) {
                        list = static_cast<std::uint32_t>(carried_.size());
                        carried_.emplace_back();
                    }
                    carried_[list].push_back(cell);
                    operands += operands_for_each_merge + exits[index(header)];
                }
            }
            if (operands > most_operands) return false;
        }
        return true;
    }

private:
    void visit(Value value) override {
        if (cells_.is_needless_mark(value)) return;
        if (cells_.is_promoted(value))
            return cells_.for_each_cell(
                value, [&](Cell cell, ir::Type type) { current_[cell] = b_.constant(type, 0); });
        if (!cells_.is_promoted_access(value)) return Rewriter::visit(value);
        const ScalarType type = source_[value].scalar;
        for (std::size_t lane = 0; lane < source_.lanes(value); ++lane) {
            const auto [cell, byte] = cells_.part(value, lane);
            Value& held = current_[cell];
            if (source_[value].op == Op::load) {
                bind(source_.lane(value, lane), byte ? b_.lane(held, type, *byte) : held);
                continue;
            }
            const Value stored = map(source_.operand(value, 1 + lane));
            held = byte ? b_.with_lane(held, type, *byte, stored) : stored;
        }
    }

    void append_carried(Value header, Values& values) override {
        for (const Cell cell : carried_[carried_of_[index(header)]]) values.push_back(current_[cell]);
    }

    void take_carried(Value header, std::span<const Value> values) override {
        const std::vector<Cell>& cells = carried_[carried_of_[index(header)]];
        for (std::size_t number = 0; number < cells.size(); ++number)
            current_[cells[number]] = values[number];
    }

    const Cells& cells_;
    Values current_;
    std::vector<std::uint32_t> carried_of_; ///< For a header, its list in carried_. List 0 is empty.
    std::vector<std::vector<Cell>> carried_;
};

} // namespace

void promote_locals(Subject& subject) {
    // Promoting a pointer may show that what it points to is only ever accessed at constant offsets.
    constexpr int max_rounds = 4;
    for (int round = 0; round < max_rounds && subject.function().contains(Op::local); ++round) {
        const Cells cells(subject.function(), subject.live());
        if (!cells.any()) return;
        Promoter promoter(subject.function(), subject.live(), cells);
        if (!promoter.find_carried()) return;
        subject.replace(promoter.run());
        if (!cells.any_pointer()) return;
    }
}

} // namespace dslc::opt

// Emits the instructions of one kernel.
#pragma once

#include "dsl/ir/live_code.hpp"
#include "dsl/ir/views.hpp"
#include "emit/coalesce.hpp"
#include "emit/emit.hpp"
#include "emit/mnemonic_cache.hpp"
#include "emit/tables.hpp"
#include "emit/wind_down.hpp"

#include <bitset>
#include <map>
#include <set>

namespace dslc::emit {

namespace view = ir::view;

inline constexpr std::string_view window_symbol = "dslc_dynamic_shared";
/// Every local array has at least this, so that it is zeroed with the widest stores.
inline constexpr std::int64_t local_alignment = 16;
/// The first target with instructions for 8-bit floats.
inline constexpr int first_with_fp8 = 89;
std::string parameter_symbol(const Parameter& parameter);
std::string local_symbol(const ir::Context& context, std::size_t slot);

/// The instructions, and what must be declared for them.
struct Body {
    Listing listing;
    std::string registers;
    std::set<std::size_t> slots;
    std::set<std::size_t> assemblies;
    /// The kernel's layout, if the emitter has added to it.
    std::optional<contract::SharedLayout> shared;
    std::vector<contract::FaultSite> fault_sites;
    std::bitset<ir::op_table.size()> operations;
    std::string_view
        ptx_version; ///< What the forms that were chosen for those need, if more than the target.

    bool has(ir::Op op) const { return operations[static_cast<std::size_t>(op)]; }
};

struct BodySettings {
    std::string shared_symbol;
    Target target;
    Tables* tables = nullptr;
    /// The files that `.loc` has named so far, which it numbers from 1; null for no line information.
    std::vector<std::size_t>* located_files = nullptr;
};

class BodyEmitter {
public:
    BodyEmitter(const Entry& entry, const Sources& sources, BodySettings settings);

    Body run() &&;

private:
    using Value = ir::Value;

    /// A kernel has a label for each branch, so they are kept off the heap.
    struct Label {
        std::array<char, 47> letters;
        std::uint8_t size;

        operator std::string_view() const { return {letters.data(), size}; }
    };
    struct EndLabel {
        Value header;
        Label label; ///< Empty until something jumps out.
    };

    // ---- control.cpp
    void emit_entry();
    void emit_return(std::optional<Guard> guard);
    void place_label(std::string_view name);
    void emit_range(Value first, Value last, Value falls_to);
    void emit_block(Value header);
    void emit_if(Value header);
    void emit_loop(Value header);
    Operand emit_back_edge(Value header);
    void emit_jump(Value jump, std::optional<Guard> guard, Value falls_to);
    void begin_construct(Value header);
    void end_construct();
    Label new_label(Value value, std::string_view what);
    void locate(Value value);

    // ---- instructions.cpp
    void emit_instruction(Value value);
    void emit_by_pattern(Value value, std::string_view pattern);
    void disguise(Operand integer);
    void emit_select(Value value);
    void emit_conversion(Value value);
    void emit_special(Value value);
    void emit_barrier(Value value);
    void emit_group_barrier(Value value);
    void emit_mark(Value value);
    void emit_life_mark(std::string_view name, std::size_t slot);

    // ---- warps.cpp
    void emit_shuffle(Value value);
    void emit_vote(Value value);
    Operand reduced_by_hand(ir::Vote kind, Operand own, Operand mask, Value value);
    Operand lasting_mask(Value mask);

    // ---- carries.cpp
    void emit_carry_operation(Value value);
    bool keeps_flag_until(Value value) const;

    // ---- fp8.cpp
    void emit_fp8_conversion(Value value);
    Operand fp8_to_halves(ScalarType format, Operand word, bool is_high);
    Operand fp8_by_hand(ScalarType format, Operand single);

    // ---- memory.cpp
    void emit_parameter(Value value);
    void emit_symbol(Value value);
    Operand shared_region(contract::SharedRegion region, Operand into);
    Operand in_overflow(Operand offset);
    void emit_local(Value value);
    void emit_space_conversion(Value value);
    void emit_load(Value value);
    void emit_store(Value value);
    void emit_atomic(Value value);
    void emit_short_atomic(Value value, std::string_view mnemonic, Address address);
    void emit_vector_atomic(Value last, const std::string& stem);
    void part_from_loop_head(Value value);
    void emit_fence(ir::Order order, ir::Scope scope);
    std::string_view access_mnemonic(const ir::Inst& inst);
    Address address_of(Value access) {
        const auto place = function_.as<view::Access>(access);
        return {in_register(place.address), place.offset};
    }
    Address address_in(Value user, std::size_t number) {
        return {in_register(function_.operand(user, number)), view::operand_offset(function_[user], number)};
    }
    Address address_at(Value address) { return {in_register(address)}; }

    // ---- grid.cpp
    void emit_grid_barrier(Value value);
    Operand elect_thread(Value barrier);
    Operand grid_counter();
    Operand share_of_grid();
    void emit_launch_wait(ir::LaunchWait kind);
    void emit_last_launch_wait(std::optional<Guard> guard);
    void emit_bare_mark(std::string_view name);

    // ---- halves.cpp
    void emit_lane(Value value);
    void emit_pack(Value value);
    void emit_half_conversion(Value value);
    void emit_half_arithmetic(Value value);
    /// The result is in the register of `into`, if that is given.
    Operand widened(ScalarType half, Operand word, bool is_high, Value into = Value::none);
    void emit_narrowing(Value into, ScalarType half, Operand low, Operand high);
    Operand rounded_by_hand(Operand single);
    Operand bf16_fma_by_hand(const std::array<Operand, 3>& words, bool is_high);

    // ---- tensor_cores.cpp
    void emit_matrix_operation(Value value);
    void emit_mma(Value value);
    void emit_mma_by_halves(Value value);
    void emit_wgmma(Value value);
    void emit_register_access(Value access);
    /// The registers that hold these bytes of ir::Space::registers.
    std::span<const Operand> registers_at(Value address, std::int64_t offset, std::int64_t bytes);

    // ---- async.cpp
    void emit_asynchronous(Value value);
    void emit_copy(Value value);
    void emit_tma_load(Value value);
    void emit_tma_store(Value value);
    void emit_queue_operation(Value value);
    void emit_arrival(Value value);
    void emit_register_move(Value value);
    void emit_phase_wait(Value value);
    void emit_peer(Value value);
    void emit_tensor_map(Value value);

    // ---- foreign.cpp
    void emit_print(Value value);
    void emit_assembly(Value value);

    // ---- faults.cpp
    void emit_check(Value check);
    void emit_fault_handlers();

    Operand use(Value value) const {
        const ir::Inst& inst = function_[value];
        return inst.op == ir::Op::constant ? Operand{inst.type, true, ir::bits_of(inst)}
                                           : operands_[index(value)];
    }
    Operand operand(Value user, std::size_t number) const { return use(function_.operand(user, number)); }
    /// For the few places where PTX takes no constant.
    Operand in_register(Operand held);
    Operand in_register(Value value) { return in_register(use(value)); }
    [[gnu::always_inline]] Operand define(Value value) {
        const ir::Type type = function_[value].type;
        const std::uint32_t shared = coalescing_.shared[index(value)];
        ir::Bits& known = shared_registers_[shared];
        if (shared == 0 || known == 0) known = out_.new_register(type).value;
        const ir::Bits number = known;
        operands_[index(value)] = {type, false, number};
        return {type, false, number};
    }
    void need_version(std::string_view version) { body_.ptx_version = std::max(body_.ptx_version, version); }
    std::vector<Operand> in_registers(std::span<const Value> values);
    /// Defines the results that follow an instruction.
    std::vector<Operand> define_results(Value value);

    const contract::Contract& contract_;
    const ir::Function& function_;
    const Sources& sources_;
    BodySettings settings_;
    const ir::LiveCode& live_;
    Writer out_;
    Body body_;

    Coalescing coalescing_;
    std::vector<ir::Bits> shared_registers_; ///< By their numbers there; 0 until they are needed.
    std::vector<Operand> operands_;
    std::vector<Operand> accumulators_;    ///< One for each word of ir::Space::registers.
    SmallVector<EndLabel, 16> end_labels_; ///< One for each open construct.
    ir::Values checks_;
    Value last_retried_ = Value::none; ///< The latest atomic of which ptxas may make a loop.
    /// The results of the atomics that wait for the last of their vector. Until then each holds its operand.
    std::vector<Operand> joined_atomics_;
    Value flag_source_ = Value::none; ///< The `add_with_carry` or `carry_out` that last set the carry flag.
    WindDown wind_down_;
    std::int64_t window_shift_ = 0; ///< The bytes that the emitter has put before the window's arrays.
    bool tables_overflow_;          ///< If so, an address in ir::Space::constant is an offset in that array.
    std::set<std::int64_t> cluster_mbarriers_;
    std::optional<bool> moves_registers_;
    std::string mnemonic_;
    MnemonicCache mnemonics_;
    int label_count_ = 0;
    Span located_;
};

} // namespace dslc::emit

// Copies the live part of a function through a builder. A pass overrides the steps where it does otherwise.
#pragma once

#include "dsl/ir/builder.hpp"
#include "dsl/ir/live_code.hpp"

#include <limits>

namespace dslc::opt {

using ir::Op;
using ir::Value;
using ir::Values;

inline constexpr ir::Families no_family = 0;
inline constexpr ir::Families every_family = std::numeric_limits<ir::Families>::max();

class Rewriter {
public:
    /// `visit` sees every instruction with an effect, but only the pure ones of the families in `visited`.
    /// `growth` is how many instructions the pass expects to add.
    Rewriter(const ir::Function& source, const ir::LiveCode& live, ir::Families visited = every_family,
             std::size_t growth = 0);
    Rewriter(const Rewriter&) = delete;
    Rewriter& operator=(const Rewriter&) = delete;
    virtual ~Rewriter() = default;

    ir::Function run();

protected:
    using Ranges = SmallVector<ir::Range, 4>;

    /// An instruction that is no control flow.
    virtual void visit(Value value);
    virtual void visit_loop(Value loop) {
        bind_results(loop,
                     copy_loop(loop, first_arguments(loop), source_.as<ir::view::Loop>(loop).unrolling));
    }

    /// Called just before an `if`, a block or a loop is copied.
    virtual void before_construct(Value /*header*/) {}

    /// Values of the pass's own that a construct is to carry, after those it had.
    virtual void append_carried(Value /*header*/, Values& /*values*/) {}
    virtual void take_carried(Value /*header*/, std::span<const Value> /*values*/) {}
    /// Lets a pass change the form in which a value goes through an argument or a result.
    virtual Value into_merge(Value /*merge*/, Value old) { return map(old); }
    virtual Value out_of_merge(Value /*merge*/, Value value) { return value; }

    /// The new value for an old one.
    Value map(Value value) {
        const Image& image = images_[index(value)];
        return (image.traits & trait::ready) != 0 ? image.value : make_image(value);
    }
    void bind(Value old, Value value);
    /// Copies an instruction as `inst`. `address`, if given, replaces its first operand.
    void copy(Value value, const ir::Inst& inst, Value address = Value::none);
    /// If an access's address has become a `local` plus a constant, this adds the constant to the offset of
    /// `inst` and returns the `local`. Otherwise it returns none.
    Value local_base(Value access, ir::Inst& inst) const;
    /// Copies a pure instruction ahead of its place, where it is then left out.
    void copy_ahead(Value value);

    // The parts of copying a loop. Lists of arguments and results hold the live ones alone.
    Values first_arguments(Value loop);
    void copy_body(Value loop, const Values& arguments);
    Values next_arguments(Value loop);
    Values outputs(Value loop);
    /// The loop's condition; false if no thread gets to it.
    Value condition(Value loop);
    Ranges argument_ranges(Value loop, const Values& first);
    Values copy_loop(Value loop, const Values& first, std::uint8_t unrolling);
    void bind_results(Value header, const Values& results);

    /// Whether an old value is the same all through a construct, and mapped before that is.
    bool is_outside(Value value, Value header) const {
        return value < header || source_[value].op == Op::constant;
    }

    const ir::Function& source_;
    const ir::LiveCode& live_;
    ir::Builder b_;

private:
    // Most instructions are none of a pass's business, and the builder has already tried to simplify them.
    // Its rules look at most two levels down from an instruction. If nothing has changed that far down, they
    // would fail again, so the copy skips them and takes over the old range.
    using Traits = std::uint8_t;
    struct trait {
        static constexpr Traits ready = 1;   ///< `value` is the new value.
        static constexpr Traits similar = 2; ///< It has the operation and the range of the old one.
        static constexpr Traits alike =
            4; ///< It is similar, and so are the operands that a rule may look at.
        static constexpr Traits constant = 8; ///< It is a constant, though the old one may not be.
        /// The new value is the `local` in `value` plus `displacement`. Unrolling yields many such sums that
        /// only accesses use, which take the displacement as their offset. So the sum is made only on demand.
        static constexpr Traits displaced = 16;
    };

    /// What an old value has become.
    struct Image {
        Value value; ///< For the header of an `if` or a block, its label in the builder.
        std::uint16_t displacement;
        Traits traits;
        bool is_copied_ahead;
    };

    Value make_image(Value value);
    Traits traits_of(Value old, Value value) const;
    void copy_pure(Value value);
    template <std::size_t Count>
    void copy_pure(Value value, const ir::Inst& inst);
    template <std::size_t Count>
    [[gnu::noinline, gnu::flatten]] void copy_changed(Value value, const ir::Inst& inst);
    bool displace(Value sum, const Image& base, const Image& step);
    Value copy_control(Value value);
    void copy_range(Value first, Value last);
    void copy_construct(Value header);
    /// The values that flow into the `count` arguments or results from `first_merge` on.
    Values flowing_into(Value first_merge, std::size_t count, Value user, std::size_t first_operand,
                        Value header);
    void bind_merges(Value first_merge, std::size_t count, const Values& values, Value header);
    ir::Range argument_range(Value loop, std::size_t number, Value first);

    ir::Families visited_;
    RawArray<Image> images_;
};

} // namespace dslc::opt

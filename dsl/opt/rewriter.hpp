// Copies the live part of a function through a builder. A pass overrides the steps where it does otherwise.
#pragma once

#include "dsl/ir/builder.hpp"
#include "dsl/ir/live_code.hpp"

namespace dslc::opt {

using ir::Op;
using ir::Value;
using ir::Values;

class Rewriter {
public:
    Rewriter(const ir::Function& source, const ir::LiveCode& live);
    Rewriter(const Rewriter&) = delete;
    Rewriter& operator=(const Rewriter&) = delete;
    virtual ~Rewriter() = default;

    ir::Function run();

protected:
    /// An instruction that is no control flow.
    virtual void visit(Value value);
    virtual void visit_loop(Value loop) {
        bind_results(loop, copy_loop(loop, first_arguments(loop), source_[loop].kind));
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
    Value map(Value value) { return image_of(value).value; }
    void bind(Value old, Value value);
    /// Copies an instruction as `inst`. `address`, if given, replaces its first operand.
    void copy(Value value, const ir::Inst& inst, Value address = Value::none);

    // The parts of copying a loop. Lists of arguments and results hold the live ones alone.
    Values first_arguments(Value loop);
    void copy_body(Value loop, const Values& arguments);
    Values next_arguments(Value loop);
    Values outputs(Value loop);
    /// The loop's condition; false if no thread gets to it.
    Value condition(Value loop);
    std::vector<ir::Range> argument_ranges(Value loop, const Values& first);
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
    struct Image {
        Value value = Value::none;
        bool is_alike = false; ///< It shows the builder's rules nothing that the old value did not.
    };

    const Image& image_of(Value value) {
        Image& image = images_[index(value)];
        if (image.value == Value::none && source_[value].op == Op::constant)
            image = {b_.constant(source_[value].type, source_[value].imm), true};
        return image;
    }
    void copy_pure(Value value);
    void copy_range(Value first, Value last);
    void copy_construct(Value header);
    /// The values that flow into the `count` arguments or results from `first_merge` on.
    Values flowing_into(Value first_merge, std::size_t count, Value user, std::size_t first_operand,
                        Value header);
    void bind_merges(Value first_merge, std::size_t count, const Values& values, Value header);
    ir::Range argument_range(Value loop, std::size_t number, Value first);

    std::vector<Image> images_;
    std::vector<ir::Builder::Label> labels_;
    Values scratch_;
};

} // namespace dslc::opt

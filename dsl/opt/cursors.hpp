// An address that moves evenly with a loop's counter can go round the loop itself, as a cursor. Each trip
// then adds a stride to it, where it would multiply and extend an index. That is for strides that are no
// constants, as down a column: the trips of any other share one address, each with an offset of its own.
#pragma once

#include "dsl/ir/builder.hpp"
#include "dsl/ir/live_code.hpp"
#include "dsl/opt/address_folder.hpp"

namespace dslc::opt {

class Cursors {
public:
    using Value = ir::Value;
    /// Gives the copy of a value that stands before the loop.
    using Copy = std::function<Value(Value)>;

    /// A value in the first trip, and what each trip adds to it, as an i64. Both belong to the copy.
    struct Line {
        Value first;
        Value stride;

        bool operator==(const Line&) const = default;
    };

    /// An access of the source, which lies `offset` bytes from a cursor.
    struct Use {
        Value access;
        std::size_t cursor;
        std::int64_t offset;
    };

    /// `counter` is an argument of the loop that never overflows. The builder stands in front of the loop.
    Cursors(const ir::Function& source, const ir::LiveCode& live, Value counter, Line line,
            ir::Builder& builder, const Copy& copy);

    Value loop() const { return loop_; }
    std::span<const Line> lines() const { return lines_; }
    const Use* use_by(Value access) const;

private:
    Value loop_;
    SmallVector<Line, 4> lines_;
    SmallVector<Use, 8> uses_;
};

} // namespace dslc::opt

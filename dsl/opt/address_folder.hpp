// An address is taken apart into a sum of scaled terms and put together again. Accesses that differ only by a
// constant then share one base, and the part that a loop doesn't change is one value, which can leave it.
//
// At the address's own width all arithmetic wraps, so any sum may be opened. A 32-bit index that is extended
// to 64 bits may be opened only where it is known not to overflow.
#pragma once

#include "dsl/ir/builder.hpp"
#include "dsl/opt/levels.hpp"

namespace dslc::opt {

class AddressFolder {
public:
    explicit AddressFolder(ir::Builder& builder) : b_(builder) {}

    static bool applies_to(const ir::Inst& inst) {
        return ir::is_access(inst.op) && inst.space != ir::Space::generic;
    }
    /// For an access that is about to be made at `address`: moves the constant term into the access's offset,
    /// and returns the rest.
    ir::Value fold(ir::Inst& access, ir::Value address);

private:
    using Value = ir::Value;

    /// value * factor * scale, with value and factor extended by their sign if they are narrower than the
    /// address.
    struct Term {
        Value value;
        Value factor = Value::none;
        std::uint64_t scale = 1;
        bool is_late = false; ///< It is what sets neighbouring accesses apart, so it is added last.

        bool operator==(const Term&) const = default;
    };
    using Terms = SmallVector<Term, 6>;

    struct Folded {
        Value address;
        Terms terms;
        Value base; ///< The sum of the terms.
        std::uint64_t offset;
        ir::Builder::Region region; ///< Where `base` was made.
    };

    const Folded& take_apart(Value address);
    bool is_exact(Value value) const;
    Value left(Value value) const { return b_.function().as<ir::view::Binary>(value).left; }
    Value right(Value value) const { return b_.function().as<ir::view::Binary>(value).right; }
    bool pays_to_open(Value value, int depth = 0) const;
    void collect(Value value, Value factor, std::uint64_t scale);
    void add_term(Value value, Value factor, std::uint64_t scale, bool is_late = false);
    Value sum_of_terms();

    ir::Builder& b_;
    std::array<Folded, 8> known_{};
    std::size_t next_known_ = 0;
    Levels levels_;
    ir::Type type_ = ir::Type::i64;
    Terms terms_;
    std::uint64_t offset_ = 0;
    int steps_ = 0;
};

} // namespace dslc::opt

// An address is taken apart into a sum of scaled terms and put together again. Accesses that differ only by a
// constant then share one base, and the part that a loop doesn't change is one value, which can leave it.
//
// At the address's own width all arithmetic wraps, so any sum may be opened. A 32-bit index that is extended
// to 64 bits may be opened only where it is known not to overflow.
#include "dsl/opt/levels.hpp"
#include "dsl/opt/passes.hpp"
#include "dsl/opt/rewriter.hpp"

#include <tuple>

namespace dslc::opt {
namespace {

/// value * factor * scale, with value and factor extended by their sign if they are narrower than the
/// address.
struct Term {
    Value value;
    Value factor = Value::none;
    std::uint64_t scale = 1;
    bool is_late = false; ///< It is what sets neighbouring accesses apart, so it is added last.

    bool operator==(const Term&) const = default;
};

class AddressFolder : public Rewriter {
public:
    AddressFolder(const ir::Function& function, const ir::LiveCode& live)
        : Rewriter(function, live, no_family) {}

private:
    static constexpr int max_steps = 96;
    static constexpr int max_search_depth = 4;
    static constexpr std::size_t max_remembered = 8;
    static constexpr ir::Bits max_offset = ir::Bits{1} << 30;

    using Terms = SmallVector<Term, 6>;

    struct Folded {
        Value address;
        Terms terms;
        Value base; ///< The sum of the terms.
        std::uint64_t offset;
        Value until; ///< The end of the old region in which `base` was made.
    };

    void visit(Value value) override {
        ir::Inst inst = source_[value];
        if (!ir::is_access(inst.op) || inst.space == ir::Space::generic) return Rewriter::visit(value);
        const Folded& known = fold(value);
        const auto offset = static_cast<ir::Bits>(
            known.offset + static_cast<std::uint64_t>(inst.as<ir::view::Access>().offset));
        const bool is_near = offset > -max_offset && offset < max_offset;
        ir::view::set_offset(inst, is_near ? offset : 0);
        copy(value, inst, is_near ? known.base : b_.binary(Op::add, known.base, offset));
    }

    /// Unrolled accesses come in long runs off a few bases, so the latest are remembered while they are
    /// visible.
    const Folded& fold(Value access) {
        const Value address = map(source_.as<ir::view::Access>(access).address);
        for (const Folded& known : known_)
            if (known.address == address && access < known.until) return known;

        levels_.update(b_.function());
        type_ = b_.type_of(address);
        terms_.clear();
        offset_ = 0;
        steps_ = 0;
        collect({address});
        auto* const twin = std::ranges::find_if(known_, [&](const Folded& known) {
            return access < known.until && known.terms == terms_ && b_.type_of(known.base) == type_;
        });
        const bool is_new = twin == known_.end();
        Folded& folded = known_[next_known_++ % known_.size()];
        folded.terms = terms_;
        folded.base = is_new ? sum_of_terms() : twin->base;
        folded.until = is_new ? end_of_region(access) : twin->until;
        folded.address = address;
        folded.offset = offset_;
        return folded;
    }

    Value end_of_region(Value value) const {
        const Value header = live_.parent(value);
        if (header == Value::none) return source_.last();
        const bool is_before_else = source_[header].op == Op::if_then && value < source_.else_of(header);
        return is_before_else ? source_.else_of(header) : source_.end_of(header);
    }

    bool is_exact(Value value) const {
        return b_.type_of(value) == type_ || b_[value].has(ir::flag::no_overflow);
    }
    Value left(Value value) const { return b_.function().as<ir::view::Binary>(value).left; }
    Value right(Value value) const { return b_.function().as<ir::view::Binary>(value).right; }

    /// Opening a narrow sum takes a wide operation for each term, which only pays if it parts a constant or
    /// an invariant from the rest.
    bool pays_to_open(Value value, int depth = 0) const {
        const Op op = b_[value].op;
        if (depth > max_search_depth || !ir::is_ring_operation(op) || !is_exact(value)) return false;
        if (op == Op::multiply)
            return b_.constant_value(right(value)) && pays_to_open(left(value), depth + 1);
        if (b_.constant_value(left(value)) || b_.constant_value(right(value)) ||
            levels_[left(value)] != levels_[right(value)])
            return true;
        return pays_to_open(left(value), depth + 1) || pays_to_open(right(value), depth + 1);
    }

    void collect(Term term) {
        const ir::Inst& inst = b_[term.value];
        const auto part = [&](Value value, std::uint64_t times) {
            collect({value, term.factor, term.scale * times, term.is_late});
        };
        if (inst.op == Op::constant) {
            const std::uint64_t amount = term.scale * static_cast<std::uint64_t>(ir::bits_of(inst));
            if (term.factor == Value::none)
                offset_ += amount;
            else
                add_term({term.factor, Value::none, amount, true});
            return;
        }
        if (++steps_ > max_steps || inst.has(ir::flag::is_unsigned)) return add_term(term);
        const bool opens = inst.type == type_ || pays_to_open(term.value);
        if ((inst.op == Op::add || inst.op == Op::subtract) && opens) {
            part(left(term.value), 1);
            return part(right(term.value), inst.op == Op::add ? 1 : ~std::uint64_t{0});
        }
        if (inst.op == Op::extend) return part(left(term.value), 1);
        if (inst.op != Op::multiply_wide && (inst.op != Op::multiply || !is_exact(term.value)))
            return add_term(term);
        if (const std::optional<ir::Bits> times = b_.constant_value(right(term.value)))
            return part(left(term.value), static_cast<std::uint64_t>(*times));
        collect_product(term);
    }

    /// (row + 8) * columns becomes row * columns + 8 * columns.
    void collect_product(Term term) {
        const Value a = left(term.value);
        const Value b = right(term.value);
        const bool opens_right = pays_to_open(b);
        if (term.factor != Value::none || (!opens_right && !pays_to_open(a))) return add_term(term);
        collect({opens_right ? b : a, opens_right ? a : b, term.scale, term.is_late});
    }

    void add_term(Term term) {
        auto* const same = std::ranges::find_if(terms_, [&](const Term& other) {
            return other.value == term.value && other.factor == term.factor;
        });
        if (same == terms_.end())
            terms_.push_back(term);
        else
            same->scale += term.scale;
    }

    Value sum_of_terms() {
        std::ranges::sort(terms_, {}, [&](const Term& term) {
            return std::tuple(std::max(levels_[term.value], levels_[term.factor]), term.is_late, term.value,
                              term.factor);
        });
        Value sum = Value::none;
        for (const Term& term : terms_) {
            Value product = b_.resize(term.value, type_);
            if (term.factor != Value::none)
                product = b_.binary(Op::multiply, product, b_.resize(term.factor, type_));
            if (term.scale != 1)
                product = b_.binary(Op::multiply, product, static_cast<ir::Bits>(term.scale));
            sum = sum == Value::none ? product : b_.binary(Op::add, sum, product);
        }
        return sum == Value::none ? b_.constant(type_, 0) : sum;
    }

    std::array<Folded, max_remembered> known_{};
    std::size_t next_known_ = 0;
    Levels levels_;
    ir::Type type_ = ir::Type::i64;
    Terms terms_;
    std::uint64_t offset_ = 0;
    int steps_ = 0;
};

} // namespace

void fold_address_offsets(Subject& subject) {
    subject.replace(AddressFolder(subject.function(), subject.live()).run());
}

} // namespace dslc::opt

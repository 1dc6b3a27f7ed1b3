// A formula as SMT-LIB text. It holds numbered names and numbers alone, and nothing that a user wrote.
#pragma once

#include "dsl/prove/terms/walk.hpp"

namespace dslc::prover {

/// Declarations and assertions, in which an unknown is named `name_of` it.
struct Encoding {
    std::string text;
    TermList unknowns;
    /// If not, it has all the formula's models and may have more.
    bool is_exact = true;
};

std::string name_of(Term term);

/// What an encoding in integers spells out. The rest are variables, held by lemmas.
enum class Detail : std::uint8_t {
    coarse,
    bits,     ///< Bitwise operations on small numbers.
    products, ///< Those and products, so that it is no longer linear.
};

Encoding as_integers(Term formula, Detail detail);

/// Each term has as many bits as its interval needs, so nothing wraps. There is none if that is too many.
/// Unknowns are signed.
std::optional<Encoding> as_bit_vectors(Term formula);

/// The formula, and that a function gives equal values for equal arguments. The encodings then treat each
/// application as a variable (Ackermann's reduction).
Term with_congruence(Term formula);

/// What is true of the products among `nodes`, in terms that are linear if each product is a variable.
TermList product_lemmas(const TermList& nodes);

} // namespace dslc::prover

// The scalars that a vector or a struct is made of.
#pragma once

#include <dslc/types.hpp>

#include <cstddef>
#include <vector>

namespace dslc {

/// One of the scalars that make up a value.
struct Leaf {
    std::size_t offset = 0;
    ScalarType type = ScalarType::u8;
    bool is_pointer = false;
};

/// A type's scalars in order of address. A pointer counts as a u64.
std::vector<Leaf> leaves_of(const ValueType& type);

/// The type of a scalar or of a vector's elements; u64 for a pointer.
ScalarType scalar_of(const ValueType& type);

} // namespace dslc

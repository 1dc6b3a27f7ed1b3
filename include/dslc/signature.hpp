// What a host needs to choose the instance of a generic kernel that fits its arguments.
#pragma once

#include <dslc/error.hpp>
#include <dslc/types.hpp>

#include <string>
#include <vector>

namespace dslc {

/// A kernel's parameter before the kernel has all its generic arguments, and which of those its argument
/// shows. An argument counts as an array of scalars: an array of vectors or structs has one axis more, for
/// their lanes or bytes.
struct ParameterPattern {
    std::string name;
    SourceLocation location;
    Parameter::Kind kind = Parameter::Kind::value; ///< As it is written: an alias may hide a pointer.
    std::string scalar; ///< The generic parameter that is the scalars' type, or empty.
    /// For each axis, the generic parameter that is its extent, or empty.
    std::vector<std::string> extents;
};

/// A kernel with all its generic arguments.
struct Signature {
    std::string name; ///< As the source spells it: "sum<f32, 256>".
    std::vector<Parameter> parameters;
};

} // namespace dslc

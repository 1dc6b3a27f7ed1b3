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
    /// Of a generic struct: the same for each of its fields.
    std::vector<ParameterPattern> fields{};
    std::string declaration{}; ///< As the source spells it: "const T x[rows][COLS]".
    /// What holds for every instance: `kind`, `extents`, `is_const`, `is_zeroed` and `is_constant`. Its
    /// `type` has only a name and a kind if it depends on a generic parameter, or is written with generic
    /// arguments.
    Parameter declared{};
};

/// One of a kernel's generic parameters. Each text is as the source or the host spells it.
struct GenericPattern {
    std::string name;
    std::string type;             ///< Empty if it takes a type or a function.
    std::string argument;         ///< Empty if it has none yet.
    std::string default_argument; ///< Empty if it has none.
};

/// A kernel that may lack some of its generic arguments.
struct KernelPattern {
    std::string name; ///< Without generic arguments.
    std::vector<GenericPattern> generics;
    std::vector<ParameterPattern> parameters;
};

/// A kernel with all its generic arguments.
struct Signature {
    std::string name; ///< As the source spells it: "sum<f32, 256>".
    std::vector<Parameter> parameters;
};

} // namespace dslc

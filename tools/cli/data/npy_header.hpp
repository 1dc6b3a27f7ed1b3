// The header of a .npy file, in versions 1 to 3 of NumPy's format.
#pragma once

#include "tools/cli/data/host_array.hpp"
#include "tools/cli/system/input_file.hpp"

#include <string>
#include <vector>

namespace dslc::cli {

struct DtypeField;

/// How a file stores one item.
struct Dtype {
    std::size_t size = 0;
    bool is_record = false;
    ScalarType scalar = ScalarType::u8;
    bool is_big_endian = false;
    std::vector<DtypeField> fields; ///< A record's fields, without its padding.
};

struct DtypeField {
    std::string name;
    std::size_t offset = 0;
    Dtype type;
    Extents shape;
};

struct NpyHeader {
    Dtype dtype;
    Extents shape;
    bool is_fortran_order = false;
};

/// NumPy's name for a type: "float32".
std::string numpy_name(ScalarType type);

/// A shape as NumPy prints it: "(3, 4)".
std::string python_tuple(const Extents& shape);

/// The shape under which NumPy sees such an array: a vector's lanes are one more dimension.
Extents with_lanes(Extents shape, const ValueType& element);

/// Reads up to the first byte of data. Throws DataError.
NpyHeader read_npy_header(InputFile& file);

/// All that comes before the array's data, in the lowest version that serves.
std::string npy_header_for(const HostArray& array);

} // namespace dslc::cli

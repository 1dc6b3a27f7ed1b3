// The language's types as the generator knows them, written from the manual and not shared with the compiler.
#pragma once

#include "../sample.hpp"
#include "text.hpp"

#include <algorithm>

namespace dslc::differential {

__extension__ using Exact = __int128;

/// The values that an integer, or each lane of a vector of them, may have.
struct Range {
    Exact low = 0;
    Exact high = 0;

    Exact span() const { return high - low; }
    bool has(Exact value) const { return low <= value && value <= high; }
    bool is_within(Range other) const { return other.has(low) && other.has(high); }
    Range joined(Range other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
    Range cut_to(Range other) const { return {std::max(low, other.low), std::min(high, other.high)}; }
};

struct Record;

/// A scalar, a vector or a struct; or, with extents, an array of one of those.
struct Type {
    ScalarType scalar = ScalarType::i32;
    int lanes = 1;
    const Record* record = nullptr;
    std::vector<int> extents;

    Type(ScalarType lane = ScalarType::i32, int count = 1) : scalar(lane), lanes(count) {}
    explicit Type(const Record* structure) : record(structure) {}
    friend bool operator==(const Type&, const Type&) = default;

    bool is_array() const { return !extents.empty(); }
    bool is_number() const { return !is_array() && record == nullptr; }
    bool is_scalar() const { return is_number() && lanes == 1; }
    bool is_vector() const { return is_number() && lanes > 1; }
    // These ask about a scalar, or about the lanes or elements.
    bool is_bool() const { return record == nullptr && scalar == ScalarType::boolean; }
    bool is_half() const { return scalar == ScalarType::f16 || scalar == ScalarType::bf16; }
    bool is_float() const { return is_half() || scalar == ScalarType::f32 || scalar == ScalarType::f64; }
    bool is_integer() const { return record == nullptr && !is_float() && !is_bool(); }
    bool is_signed() const { return scalar >= ScalarType::i8 && scalar <= ScalarType::i64; }
    int bits() const { return 8 * static_cast<int>(size_of(scalar)); }
    Range range() const;

    Type lane() const { return scalar; }
    Type as_unsigned() const;
    Type promoted() const;
    Type row() const;     ///< Without the first extent.
    Type element() const; ///< Without any.
    Type array_of(int extent) const;

    int size() const;
    int alignment() const;
    /// Adds each scalar of a value of this type at `offset`.
    void add_cells(std::size_t offset, std::vector<Cell>& cells) const;

    /// The element's name, and "[2][3]".
    std::string name() const;
    std::string brackets() const;
};

struct Record {
    struct Member {
        std::string name;
        Type type;
        int offset = 0;
    };
    std::string name;
    std::vector<Member> members;
    int size = 0;
    int alignment = 1;
};

/// The usual arithmetic conversions. A vector goes only with itself or its lane.
Type common_type(const Type& a, const Type& b);

/// Where values land when they wrap into an integer type.
Range wrapped(Range exact, const Type& type);

inline int round_up(int value, int multiple) { return (value + multiple - 1) / multiple * multiple; }

} // namespace dslc::differential

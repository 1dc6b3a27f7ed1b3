#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"

#include <dslc/error.hpp>
#include <dslc/shape.hpp>

#include <algorithm>

namespace dslc {

std::string to_string(const Dim3& size) { return formatted("({}, {}, {})", size.x, size.y, size.z); }

std::string to_string(const Shape& shape) {
    return joined(shape.extents(), "", [](std::int64_t extent) { return formatted("[{}]", extent); });
}

std::size_t Shape::count() const {
    const std::int64_t least = extents_.empty() ? 1 : std::ranges::min(extents_);
    if (least < 0)
        throw Error(to_string(Code::buffer),
                    formatted("the shape {} has a negative extent", to_string(*this)));
    if (least == 0) return 0;

    std::int64_t product = 1;
    for (const std::int64_t extent : extents_)
        if (__builtin_mul_overflow(product, extent, &product))
            throw Error(to_string(Code::buffer),
                        formatted("the shape {} has too many elements to count", to_string(*this)));
    return static_cast<std::size_t>(product);
}

} // namespace dslc

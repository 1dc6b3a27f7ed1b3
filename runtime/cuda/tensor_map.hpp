// Turns the description of a tensor map into the driver's opaque form.
#pragma once

#include "runtime/cuda/context.hpp"

#include <dslc/types.hpp>

namespace dslc::runtime::cuda {

class TensorMapEncoder {
public:
    /// Throws DeviceError if the driver has no tensor maps.
    explicit TensorMapEncoder(std::shared_ptr<Context> context);

    /// `description` holds a TensorMapDescription, and the context must be current. It allocates nothing.
    void encode(const Parameter& parameter, const std::byte* description, CUtensorMap_st* encoded) const;

private:
    /// The driver refuses an empty array, so one element here stands in for it: a zero for a map that is only
    /// read, and after it one that stores may land on.
    Owned<Address, &Driver::cuMemFree> stand_ins_;
};

} // namespace dslc::runtime::cuda

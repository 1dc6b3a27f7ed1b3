#include "runtime/cuda/addresses.hpp"

namespace dslc::runtime::cuda {
namespace {

using backend::Reach;

struct Place {
    int memory_type = 0; ///< 0 for memory that CUDA knows nothing of.
    int gpu = 0;
    Address in_context = 0; ///< 0 if kernels of the current context can't reach it.
};

/// Absent if the driver fails.
std::optional<Place> place_of(const Driver& driver, Address address) {
    Place place;
    std::array attributes{pointer_memory_type, pointer_gpu, pointer_in_context};
    std::array<void*, 3> values{&place.memory_type, &place.gpu, &place.in_context};
    if (driver.cuPointerGetAttributes(attributes.size(), attributes.data(), values.data(), address) !=
        success)
        return std::nullopt;
    return place;
}

} // namespace

std::optional<int> gpu_holding(const Driver& driver, Address address) {
    const std::optional<Place> place = place_of(driver, address);
    return place && place->memory_type == memory_of_device ? std::optional(place->gpu) : std::nullopt;
}

Reach AddressChecker::reach(Address address, std::uint64_t bytes) {
    constexpr std::uint64_t golden_ratio = 0x9e37'79b9'7f4a'7c15;
    const std::uint64_t hash = (address * golden_ratio + bytes) * golden_ratio;
    std::atomic<std::uint64_t>& slot = passed_[(hash >> 48) % passed_.size()];
    if (slot.load(std::memory_order_relaxed) == hash) return {};

    const Reach reach = ask_driver(address, bytes);
    if (reach.status == Reach::Status::whole) slot.store(hash, std::memory_order_relaxed);
    return reach;
}

/// A failing driver is left for the launch to report.
Reach AddressChecker::ask_driver(Address address, std::uint64_t bytes) const {
    const Context::Current current(context_);
    const std::optional<Place> first = place_of(context_.driver(), address);
    if (!first) return {};
    if (first->memory_type == 0) return reaches_pageable_memory_ ? Reach{} : Reach{Reach::Status::none};
    if (first->memory_type != memory_of_device) return {};
    if (first->gpu != gpu_ && first->in_context == 0) return {Reach::Status::other_gpu, first->gpu};

    // An array may lie across mappings that adjoin, so the bounds of the first one prove nothing.
    const std::optional<Place> last = place_of(context_.driver(), address + bytes - 1);
    return last && last->memory_type == 0 ? Reach{Reach::Status::cut_short} : Reach{};
}

} // namespace dslc::runtime::cuda

// Turns a launch's arguments into a checked contract::Launch.
#pragma once

#include "contract/resolver.hpp"
#include "runtime/device_state.hpp"

#include <dslc/argument.hpp>
#include <dslc/kernel.hpp>

#include <array>
#include <memory_resource>
#include <span>

namespace dslc::runtime {

/// Lives on the stack for one launch, and touches the heap only for an error or a very large contract.
/// Everything here throws LaunchError, by the name of the parameter.
class Binder {
public:
    /// Checks each argument by itself, and infers extents.
    Binder(const contract::Image& image, const Limits& limits, const DeviceState& device,
           std::span<const Argument> arguments);

    /// Checks the launch as a whole. The result lasts as long as the binder.
    const contract::Launch& launch(const LaunchOptions& options);
    /// A block's total, even past the limit. It needs only what the sizes depend on.
    std::uint64_t shared_bytes(const LaunchOptions& options);

private:
    void bind(std::size_t index, const Argument::Content& content);
    void bind_scalar(std::size_t index, const Scalar& value);
    void bind_array(std::size_t index, const Argument::Array& array);
    void store(std::size_t index, const void* value);
    void store_integers();
    void check_restrict() const;

    const contract::Image& image_;
    const std::vector<Parameter>& parameters_;
    const Limits& limits_;
    const DeviceState& device_;
    std::span<const Argument> arguments_;

    std::array<std::byte, 8192> stack_;
    std::pmr::monotonic_buffer_resource arena_{stack_.data(), stack_.size()};
    contract::Resolver resolver_;
    contract::Launch launch_{&arena_};
};

} // namespace dslc::runtime

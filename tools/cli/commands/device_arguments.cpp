#include "tools/cli/commands/device_arguments.hpp"

#include "dsl/support/format.hpp"
#include "tools/cli/commands/launch_arguments.hpp"
#include "tools/cli/data/scalars.hpp"

namespace dslc::cli {

std::string describe_device(const Device& device) {
    if (device.is_simulator()) return formatted("the simulator ({})", device.target().name());
    return formatted("gpu:{}, {} (sm_{})", device.info().index, device.info().name, device.info().capability);
}

DeviceArguments::DeviceArguments(const Device& device, KernelImage kernel, std::vector<HostArray> arrays)
    : kernel_(std::move(kernel)), arrays_(std::move(arrays)) {
    for (std::size_t at = 0; at < arrays_.size(); ++at) arguments_.push_back(upload(device, at));
}

std::size_t DeviceArguments::buffer_bytes() const {
    std::size_t bytes = 0;
    for (const auto& [at, buffer] : buffers_) bytes += arrays_[at].bytes().size();
    return bytes;
}

const HostArray& DeviceArguments::download(const std::string& name) {
    const std::size_t at = parameter_index(kernel_, name);
    if (const auto buffer = buffers_.find(at); buffer != buffers_.end())
        buffer->second.download_bytes(arrays_[at].bytes());
    return arrays_[at];
}

Argument DeviceArguments::upload(const Device& device, std::size_t at) {
    const HostArray& array = arrays_[at];
    const Parameter& parameter = kernel_.parameters()[at];
    const ElementType element = ElementType::of(parameter.type);
    if (parameter.kind != Parameter::Kind::value) {
        const Shape shape =
            parameter.kind == Parameter::Kind::array ? Shape(array.shape()) : Shape(array.count());
        if (array.is_lazy()) return views_.emplace_back(array.bytes().data(), element, shape);
        return buffers_.emplace(at, device.upload(element, shape, array.bytes())).first->second;
    }
    if (parameter.type.kind == ValueType::Kind::scalar)
        return load_scalar(parameter.type.scalar, array.bytes().data());
    return {array.bytes().data(), element};
}

} // namespace dslc::cli

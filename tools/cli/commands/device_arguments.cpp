#include "tools/cli/commands/device_arguments.hpp"

#include "dsl/support/format.hpp"
#include "tools/cli/commands/launch_arguments.hpp"
#include "tools/cli/data/scalars.hpp"
#include "tools/cli/errors.hpp"

#include <algorithm>

namespace dslc::cli {

std::string describe_device(const Device& device) {
    if (device.info().is_fast)
        return formatted("the simulator ({}) in its fast mode, which looks for no races, hazards or reads of "
                         "unwritten memory",
                         device.target().name());
    if (device.is_simulator()) return formatted("the simulator ({})", device.target().name());
    return formatted("gpu:{}, {} (sm_{})", device.info().index, device.info().name, device.info().capability);
}

Request with_random_arrays(Request request, const KernelImage& kernel) {
    for (const Parameter& parameter : kernel.parameters())
        if (parameter.kind == Parameter::Kind::array && !parameter.is_zeroed &&
            std::ranges::count(request.values, parameter.name, &Assignment::name) == 0)
            request.values.push_back({parameter.name, "random"});
    return request;
}

DeviceArguments::DeviceArguments(const Device& device, KernelImage kernel, std::vector<HostArray> arrays,
                                 const Request& request)
    : kernel_(std::move(kernel)), arrays_(std::move(arrays)) {
    for (const auto& [name, strides] : request.strides) require_parameter({&kernel_, 1}, name);
    for (std::size_t at = 0; at < arrays_.size(); ++at) arguments_.push_back(upload(device, at, request));
}

std::size_t DeviceArguments::buffer_bytes() const {
    std::size_t bytes = 0;
    for (const auto& [at, buffer] : buffers_) bytes += arrays_[at].bytes().size();
    return bytes;
}

const HostArray& DeviceArguments::download(const std::string& name) {
    const std::size_t at = parameter_index(kernel_, name);
    const auto spread = spread_.find(at);
    if (const auto buffer = buffers_.find(at); buffer != buffers_.end())
        buffer->second.download_bytes(
            (spread != spread_.end() ? spread->second.memory : arrays_[at]).bytes());
    if (spread != spread_.end()) spread->second.layout.gather(spread->second.memory, arrays_[at]);
    return arrays_[at];
}

Argument DeviceArguments::upload_strided(const Device& device, std::size_t at, const Extents& strides) {
    const HostArray& array = arrays_[at];
    const Parameter& parameter = kernel_.parameters()[at];
    if (parameter.strided_dimensions == 0)
        throw UsageError(formatted("--strides is for a 'strided' array, and '{}' is none", parameter.name));
    if (strides.size() != parameter.strided_dimensions && strides.size() != array.shape().size())
        throw UsageError(formatted("'{}' has {}, and --strides gives {}", parameter.name,
                                   counted(parameter.strided_dimensions, "strided dimension"),
                                   counted(strides.size(), "stride")));
    const StridedLayout layout(array, strides);
    const HostArray& memory = spread_.emplace(at, Spread{layout, layout.spread(array)}).first->second.memory;
    const ElementType element = ElementType::of(parameter.type);
    const AnyView all = memory.is_lazy()
                            ? AnyView(memory.bytes().data(), element, memory.count())
                            : buffers_.emplace(at, device.upload(element, memory.count(), memory.bytes()))
                                  .first->second.view();
    return views_.emplace_back(all.as_strided(0, array.shape(), layout.strides()));
}

Argument DeviceArguments::upload(const Device& device, std::size_t at, const Request& request) {
    const HostArray& array = arrays_[at];
    const Parameter& parameter = kernel_.parameters()[at];
    const ElementType element = ElementType::of(parameter.type);
    if (const auto strides = request.strides.find(parameter.name); strides != request.strides.end())
        return upload_strided(device, at, strides->second);
    if (parameter.is_constant)
        return {array.bytes().data(), {std::nullopt, array.bytes().size(), element.alignment}};
    if (is_given_null(parameter, request)) return nullptr;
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

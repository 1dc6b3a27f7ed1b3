#include "trial.hpp"

namespace dslc::bench {

Trial::Trial(const Device& device, const KernelImage& image, const Problem& problem)
    : problem_(problem), image_(image) {
    const LaunchPlan plan = plan_launch(image, {.values = problem.values});
    for (const Parameter& parameter : image.parameters()) {
        if (parameter.kind == Parameter::Kind::value) {
            arguments_.emplace_back(problem.values.at(parameter.name));
            continue;
        }
        const ElementType element = ElementType::of(parameter.type);
        const Shape& shape = plan.shapes.at(parameter.name);
        const auto input = problem.inputs.find(parameter.name);
        AnyBuffer buffer = input == problem.inputs.end()
                               ? device.zeros(element, shape)
                               : device.upload(element, shape, input->second.bytes());
        arguments_.emplace_back(buffers_.emplace(parameter.name, std::move(buffer)).first->second);
    }
}

double Trial::error_of(const std::function<void()>& solve) {
    AnyBuffer& output = buffers_.at(problem_.output);
    // All ones is a NaN in every float type, which shows an element that was not written.
    result_.assign(output.size_bytes(), std::byte{0xff});
    const auto input = problem_.inputs.find(problem_.output);
    output.upload_bytes(input == problem_.inputs.end() ? result_ : input->second.bytes());
    for (const std::string& name : problem_.zeroed)
        buffers_.at(name).upload_bytes(std::vector<std::byte>(buffer(name).size_bytes()));
    // Clearing these is part of the solver's work.
    for (const Parameter& parameter : image_.parameters())
        if (parameter.is_zeroed && parameter.name != problem_.output)
            buffers_.at(parameter.name)
                .upload_bytes(std::vector(buffer(parameter.name).size_bytes(), std::byte{0xff}));

    solve();
    output.download_bytes(result_);
    return problem_.error_of(problem_, result_);
}

} // namespace dslc::bench

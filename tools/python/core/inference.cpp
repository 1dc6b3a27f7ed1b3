#include "inference.hpp"

#include <algorithm>

namespace dslc::python {
namespace {

std::int64_t finding(ScalarType type) { return static_cast<std::int64_t>(type); }

bool is_literal(nb::handle value) {
    return value.is_valid() && (PyLong_Check(value.ptr()) || PyFloat_CheckExact(value.ptr()));
}

/// Python's numbers count as the language's literals do.
ScalarType literal_type(nb::handle value) {
    if (PyFloat_Check(value.ptr())) return ScalarType::f32;
    if (PyBool_Check(value.ptr())) return ScalarType::boolean;
    std::int32_t narrow = 0;
    return nb::try_cast(value, narrow) ? ScalarType::i32 : ScalarType::i64;
}

} // namespace

Inference::Inference(const std::vector<ParameterPattern>& parameters) : parameters_(parameters) {
    for (std::size_t index = 0; index < parameters.size(); ++index) {
        add_use(parameters[index].scalar, {index, std::nullopt});
        for (std::size_t axis = 0; axis < parameters[index].extents.size(); ++axis)
            add_use(parameters[index].extents[axis], {index, axis});
    }
}

void Inference::add_use(const std::string& generic, Use use) {
    if (generic.empty()) return;
    const auto known = std::ranges::find(generics_, generic, &Generic::name);
    (known != generics_.end() ? *known : generics_.emplace_back(Generic{generic})).uses.push_back(use);
}

Inference::Findings Inference::read(Call& call) const {
    Findings findings;
    findings.reserve(generics_.size());
    for (const Generic& generic : generics_) findings.push_back(read(generic, call));
    return findings;
}

/// Arrays come first, since a value converts and they don't. Then come NumPy's scalars, and then literals.
std::optional<std::int64_t> Inference::read(const Generic& generic, Call& call) const {
    for (const bool by_value : {false, true}) {
        for (const Use& use : generic.uses) {
            if ((parameters_[use.parameter].kind == Parameter::Kind::value) != by_value) continue;
            const Array* array = by_value ? call.try_array(use.parameter) : call.array(use.parameter);
            if (const auto found = array != nullptr ? read(use, *array) : std::nullopt) return found;
        }
    }
    // The order of ScalarType puts bool before the integers, and those before the floats.
    std::optional<std::int64_t> widest;
    for (const Use& use : generic.uses)
        if (!use.axis && is_literal(call.value(use.parameter)))
            widest = std::max(widest.value_or(0), finding(literal_type(call.value(use.parameter))));
    return widest;
}

std::optional<std::int64_t> Inference::read(const Use& use, const Array& array) const {
    if (!use.axis) {
        const std::optional<ScalarType> scalar = array.view().element().scalar;
        return scalar && !array.is_structured() ? std::optional(finding(*scalar)) : std::nullopt;
    }
    const ParameterPattern& parameter = parameters_[use.parameter];
    const Shape shape = folded(array.view().shape(), parameter.extents.size());
    if (shape.rank() != parameter.extents.size())
        Culprit{parameter.name, parameter.location}.refuse(
            "takes an array of rank " + std::to_string(parameter.extents.size()) + ", but its argument " +
            to_string(shape) + " has rank " + std::to_string(shape.rank()));
    return shape[*use.axis];
}

std::map<std::string, std::string> Inference::spell(const Findings& findings) const {
    std::map<std::string, std::string> texts;
    for (std::size_t index = 0; index < generics_.size(); ++index)
        if (const std::optional<std::int64_t>& found = findings[index])
            texts[generics_[index].name] = generics_[index].uses.front().axis
                                               ? std::to_string(*found)
                                               : std::string(to_string(static_cast<ScalarType>(*found)));
    return texts;
}

} // namespace dslc::python

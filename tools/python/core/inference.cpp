#include "inference.hpp"

#include "dsl/support/scalar.hpp"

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

void Inference::find_uses() {
    for (std::size_t index = 0; index < parameters_.size(); ++index)
        add_uses(index, parameters_[index], nb::tuple());
}

void Inference::add_uses(std::size_t parameter, const ParameterPattern& pattern, const nb::tuple& path) {
    add_use(pattern.scalar, {parameter, std::nullopt, path});
    for (std::size_t axis = 0; axis < pattern.extents.size(); ++axis)
        add_use(pattern.extents[axis], {parameter, axis, path});
    for (std::size_t number = 0; number < pattern.fields.size(); ++number) {
        const ParameterPattern& field = pattern.fields[number];
        const nb::tuple step = nb::make_tuple(decode(field.name), number, field.extents.size());
        add_uses(parameter, field, nb::tuple(path + nb::make_tuple(step)));
    }
}

void Inference::add_use(const std::string& generic, Use use) {
    if (generic.empty()) return;
    const auto known = std::ranges::find(generics_, generic, &Generic::name);
    (known != generics_.end() ? *known : generics_.emplace_back(Generic{generic}))
        .uses.push_back(std::move(use));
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
            if (!use.path.empty()) {
                const nb::object shown = shown_by_field(use, call);
                if (use.axis && !shown.is_none()) return nb::cast<std::int64_t>(shown);
                if (nb::isinstance<nb::str>(shown)) return finding(scalar_named(text_of(shown)).value());
                continue;
            }
            const Array* array = by_value ? call.try_array(use.parameter) : call.array(use.parameter);
            if (const auto found = array != nullptr ? read(use, *array) : std::nullopt) return found;
        }
    }
    // The order of ScalarType puts bool before the integers, and those before the floats.
    std::optional<std::int64_t> widest;
    for (const Use& use : generic.uses) {
        const nb::object value =
            !use.path.empty() ? shown_by_field(use, call) : nb::borrow(call.value(use.parameter));
        if (!use.axis && is_literal(value))
            widest = std::max(widest.value_or(0), finding(literal_type(value)));
    }
    return widest;
}

/// An extent, a scalar type's name, a literal, or None.
nb::object Inference::shown_by_field(const Use& use, Call& call) const {
    const ParameterPattern& parameter = parameters_[use.parameter];
    const nb::module_ helpers = nb::module_::import_("dslc._fields");
    const nb::object axis = use.axis ? nb::cast(*use.axis) : nb::none();
    if (parameter.kind != Parameter::Kind::value) {
        const Array* array = call.array(use.parameter);
        if (array == nullptr || !array->is_structured()) return nb::none();
        return helpers.attr("shown_by_dtype")(array->structured_dtype(), use.path, axis);
    }
    const nb::handle value = call.value(use.parameter);
    if (!value.is_valid()) return nb::none();
    return helpers.attr("shown_by_value")(value, parameter.declared.extents.size(), use.path, axis);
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

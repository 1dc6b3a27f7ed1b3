#include "values.hpp"

#include "dsl/support/float_mode.hpp"
#include "dsl/support/scalar.hpp"

#include <dslc/half.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace dslc::python {
namespace {

Scalar integer_in(nb::handle integer) {
    int overflow = 0;
    const std::int64_t value = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
    if (overflow == 0) return value;
    if (std::uint64_t large = 0; nb::try_cast(integer, large)) return large;
    const double rounded = PyLong_AsDouble(integer.ptr());
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    return rounded == -0x1p63 ? std::nextafter(rounded, -0x1p64) : rounded;
}

/// From NumPy 2.6 on its scalars have DLPack too.
bool is_array(nb::handle value) {
    if (!nb::hasattr(value, "__dlpack__")) return nb::hasattr(value, "__cuda_array_interface__");
    return !nb::module_::import_("dslc._frameworks").attr("is_numpy_scalar")(value.type()).is(Py_True);
}

/// NumPy's scalars convert to float whatever they hold.
bool is_real(nb::handle value) {
    if (PyType_GetSlot(Py_TYPE(value.ptr()), Py_nb_float) == nullptr || PySequence_Check(value.ptr()) != 0)
        return false;
    const nb::object dtype = nb::getattr(value, "dtype", nb::none());
    const std::string kind = text_of(nb::getattr(dtype, "kind", nb::none()));
    return kind != "c" && kind != "m" && kind != "M"; // Complex numbers, durations and dates.
}

template <class T>
void store(T value, std::span<std::byte> into) {
    std::memcpy(into.data(), &value, into.size());
}

void pack_integer(long double value, const ValueType& type, std::span<std::byte> into,
                  const Culprit& culprit) {
    const bool is_signed = dslc::is_signed(type.scalar);
    const int bits = type.scalar == ScalarType::boolean ? 1 : 8 * static_cast<int>(into.size());
    const long double end = std::ldexp(1.0L, is_signed ? bits - 1 : bits);
    if (std::trunc(value) != value || value >= end || value < (is_signed ? -end : 0))
        culprit.refuse("is " + type.name + ", and its value does not fit that");
    // The low bytes come first.
    store(is_signed ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value))
                    : static_cast<std::uint64_t>(value),
          into);
}

void pack_number(nb::handle value, const ValueType& type, std::span<std::byte> into, const Culprit& culprit) {
    const std::optional<Scalar> number = number_in(value);
    if (!number) culprit.refuse("is " + type.name + ", but its argument is " + describe(value));
    const long double exact = std::visit([](auto held) { return static_cast<long double>(held); }, *number);
    switch (type.scalar) {
    case ScalarType::f16: return store(f16(exact).bits(), into);
    case ScalarType::bf16: return store(bf16(exact).bits(), into);
    case ScalarType::f8e4m3: return store(f8e4m3(exact).bits(), into);
    case ScalarType::f8e5m2: return store(f8e5m2(exact).bits(), into);
    case ScalarType::f32: return store(static_cast<float>(exact), into);
    case ScalarType::f64: return store(static_cast<double>(exact), into);
    case ScalarType::boolean:
    case ScalarType::i8:
    case ScalarType::i16:
    case ScalarType::i32:
    case ScalarType::i64:
    case ScalarType::u8:
    case ScalarType::u16:
    case ScalarType::u32:
    case ScalarType::u64: return pack_integer(exact, type, into, culprit);
    }
}

ValueType scalar_value_type(ScalarType scalar, std::string name) {
    return {.name = std::move(name), .size = size_of(scalar), .scalar = scalar};
}

void require_length(nb::handle value, std::size_t count, const Culprit& culprit) {
    const bool is_sequence = PySequence_Check(value.ptr()) != 0 && !nb::isinstance<nb::str>(value);
    if (is_sequence && nb::len(value) == count) return;
    culprit.refuse("takes " + std::to_string(count) + " values, but its argument " +
                   (is_sequence ? "has " + std::to_string(nb::len(value)) : "is " + describe(value)));
}

/// A dict and a NumPy record have their fields as items, and other objects as attributes.
nb::object field_of(nb::handle value, const std::string& name, const Culprit& culprit) {
    const bool has_items = nb::isinstance<nb::dict>(value) || nb::hasattr(value, "dtype");
    const nb::str key = decode(name);
    try {
        return has_items ? nb::object(value[key]) : nb::getattr(value, key);
    } catch (const nb::python_error& error) {
        if (!error.matches(PyExc_Exception)) throw;
        culprit.refuse("has the field '" + name + "', but its argument, " + describe(value) + ", does not");
    }
}

void pack_struct(nb::handle value, const ValueType& type, std::span<std::byte> into, const Culprit& culprit) {
    if (PyBytes_Check(value.ptr()) || PyByteArray_Check(value.ptr())) {
        const nb::bytes bytes(value);
        if (bytes.size() != into.size())
            culprit.refuse("is " + type.name + ", of " + std::to_string(into.size()) +
                           " bytes, but its argument has " + std::to_string(bytes.size()));
        std::memcpy(into.data(), bytes.data(), into.size());
        return;
    }
    const bool is_in_order = PyTuple_CheckExact(value.ptr()) || PyList_Check(value.ptr());
    if (is_in_order) require_length(value, type.fields.size(), culprit);
    if (nb::isinstance<nb::dict>(value))
        for (const nb::handle key : value)
            if (std::ranges::count(type.fields, text_of(key), &Field::name) == 0)
                culprit.refuse("is " + type.name + ", which has no field " + text_of(nb::repr(key)));

    for (std::size_t index = 0; index < type.fields.size(); ++index) {
        const Field& field = type.fields[index];
        std::size_t bytes = field.type.size;
        for (const std::int64_t extent : field.shape) bytes *= static_cast<std::size_t>(extent);
        pack_array(is_in_order ? nb::object(value[index]) : field_of(value, field.name, culprit), field.type,
                   field.shape, into.subspan(field.offset, bytes),
                   {culprit.name + "." + field.name, culprit.location});
    }
}

} // namespace

nb::object to_python(const Scalar& value) {
    return std::visit([](auto held) { return nb::cast(held); }, value);
}

std::optional<Scalar> number_in(nb::handle value) {
    PyObject* object = value.ptr();
    if (PyBool_Check(object)) return object == Py_True;
    if (PyLong_Check(object)) return integer_in(value);
    if (PyFloat_Check(object)) return PyFloat_AsDouble(object);
    if (is_array(value)) return std::nullopt;
    if (PyIndex_Check(object) != 0 && !nb::hasattr(value, "dtype")) return integer_in(nb::int_(value));
    if (!is_real(value)) return std::nullopt;
    const DefaultFloatMode mode; // NumPy widens its float32 here.
    const nb::object plain = nb::hasattr(value, "item") ? value.attr("item")() : nb::float_(value);
    return PyLong_Check(plain.ptr()) || PyFloat_Check(plain.ptr()) ? number_in(plain) : std::nullopt;
}

void pack_array(nb::handle value, const ValueType& element, std::span<const std::int64_t> shape,
                std::span<std::byte> into, const Culprit& culprit) {
    if (shape.empty()) return pack(value, element, into, culprit);
    const auto count = static_cast<std::size_t>(shape[0]);
    require_length(value, count, culprit);
    for (std::size_t index = 0; index < count; ++index)
        pack_array(value[index], element, shape.subspan(1),
                   into.subspan(index * (into.size() / count), into.size() / count),
                   {culprit.name + "[" + std::to_string(index) + "]", culprit.location});
}

void pack(nb::handle value, const ValueType& type, std::span<std::byte> into, const Culprit& culprit) {
    switch (type.kind) {
    case ValueType::Kind::scalar: return pack_number(value, type, into, culprit);
    case ValueType::Kind::structure: return pack_struct(value, type, into, culprit);
    case ValueType::Kind::vector:
        return pack_array(value, scalar_value_type(type.scalar, std::string(to_string(type.scalar))),
                          std::array<std::int64_t, 1>{type.lanes}, into, culprit);
    case ValueType::Kind::pointer:
        if (!value.is_none())
            pack_number(value, scalar_value_type(ScalarType::u64, "an address"), into, culprit);
    }
}

} // namespace dslc::python

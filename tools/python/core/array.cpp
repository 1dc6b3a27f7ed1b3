#include "array.hpp"

#include "dsl/support/scalar.hpp"

#include <nanobind/stl/vector.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <set>

namespace dslc::python {
namespace {

using dlpack::TypeCode;

/// The fields of a Framework in dslc/_frameworks.py.
enum FrameworkField : std::uint8_t { export_field, stream_field, writable_field };

std::optional<ScalarType> scalar_type(TypeCode code, std::size_t bits) {
    const auto sized = [&](ScalarKind kind) -> std::optional<ScalarType> {
        for (const ScalarInfo& row : scalar_table)
            if (row.kind == kind && std::size_t{8} * row.size == bits) return row.type;
        return std::nullopt;
    };
    if (code == TypeCode::Int) return sized(ScalarKind::signed_integer);
    if (code == TypeCode::UInt) return sized(ScalarKind::unsigned_integer);
    if (code == TypeCode::Bool) return sized(ScalarKind::boolean);
    if (code == TypeCode::Bfloat && bits == 16) return ScalarType::bf16;
    if (code == TypeCode::Float8_E4M3FN && bits == 8) return ScalarType::f8e4m3;
    if (code == TypeCode::Float8_E5M2 && bits == 8) return ScalarType::f8e5m2;
    if (code != TypeCode::Float) return std::nullopt;
    return bits == 16 ? ScalarType::f16 : sized(ScalarKind::native_float);
}

/// From a format of Python's `struct` module.
std::optional<ScalarType> scalar_type(std::string_view format, std::size_t bits) {
    if (format.find_first_of("@=<") == 0) format.remove_prefix(1);
    const auto is_one_of = [&](std::string_view letters) {
        return format.size() == 1 && letters.find(format) != std::string_view::npos;
    };
    if (is_one_of("bhilqn")) return scalar_type(TypeCode::Int, bits);
    if (is_one_of("BHILQNc")) return scalar_type(TypeCode::UInt, bits);
    if (is_one_of("efd")) return scalar_type(TypeCode::Float, bits);
    return format == "?" ? scalar_type(TypeCode::Bool, bits) : std::nullopt;
}

[[noreturn]] void refuse_dtype(nb::handle value, const Culprit& culprit) {
    const nb::object dtype = nb::getattr(value, "dtype", nb::str("such elements"));
    culprit.refuse("is given an array of " + text_of(dtype) + ", for which the language has no type");
}

[[noreturn]] void refuse_gaps(const Culprit& culprit) {
    culprit.refuse("must be contiguous, or 'strided' by whole elements, but its argument is neither; pass a "
                   "contiguous copy");
}

const dlpack::ExchangeApi* exchange_api_in(nb::handle capsule) {
    const auto* api =
        static_cast<const dlpack::ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
    if (api == nullptr) throw nb::python_error();
    while (api != nullptr && api->version.major != dlpack::major_version) api = api->previous;
    if (api == nullptr) throw nb::buffer_error("its framework has no version 1 of DLPack");
    return api;
}

/// The numbers of elements after which an axis starts again.
std::set<std::uint64_t> periods_of(const Shape& shape) {
    std::set<std::uint64_t> periods{1};
    std::uint64_t period = 1;
    for (std::size_t axis = shape.rank(); axis-- > 0;)
        periods.insert(period *= static_cast<std::uint64_t>(shape[axis]));
    return periods;
}

/// CuPy divides a negative stride by the element's size as if it had no sign. Its bytes wrap back.
std::int64_t true_stride(std::int64_t stride, std::size_t size) {
    const auto bytes = static_cast<std::int64_t>(static_cast<std::uint64_t>(stride) * size);
    return stride > 0 && bytes < 0 ? bytes / static_cast<std::int64_t>(size) : stride;
}

/// A memoryview's description of its memory. The memoryview goes on keeping that memory.
class LentBuffer {
public:
    explicit LentBuffer(PyObject* memoryview) {
        if (PyObject_GetBuffer(memoryview, &buffer_, PyBUF_FULL_RO) != 0) throw nb::python_error();
    }
    LentBuffer(const LentBuffer&) = delete;
    LentBuffer& operator=(const LentBuffer&) = delete;
    ~LentBuffer() { PyBuffer_Release(&buffer_); }

    const Py_buffer& get() const { return buffer_; }

private:
    Py_buffer buffer_{};
};

} // namespace

bool are_crossed(const Shape& a, const Shape& b) {
    if (a.rank() < 2 || b.rank() < 2 || a == b || a.count() != b.count() || a.count() == 0) return false;
    const std::set<std::uint64_t> first = periods_of(a), second = periods_of(b);
    return !std::ranges::includes(first, second) && !std::ranges::includes(second, first);
}

Shape folded(const Shape& shape, std::size_t rank) {
    if (shape.rank() == 0 && rank == 1) return 1;
    if (shape.rank() <= rank || rank == 0) return shape;
    const auto kept = shape.extents().end() - static_cast<std::ptrdiff_t>(rank - 1);
    std::vector<std::int64_t> extents(kept - 1, shape.extents().end());
    extents[0] = static_cast<std::int64_t>(Shape(std::vector(shape.extents().begin(), kept)).count());
    return extents;
}

void Array::Release::operator()(dlpack::ManagedTensor* tensor) const {
    if (tensor->deleter != nullptr) tensor->deleter(tensor);
}

Array::Array(nb::handle value, nb::object framework, const Culprit& culprit)
    : value_(value), framework_(std::move(framework)) {
    try {
        if (!PyCapsule_CheckExact(framework_.ptr())) {
            read_exported(culprit);
            return;
        }
        api_ = exchange_api_in(framework_);
        dlpack::ManagedTensor* managed = nullptr;
        if (api_->export_managed(value.ptr(), &managed) != 0) throw nb::python_error();
        managed_.reset(managed);
        read_managed(*managed, culprit);
    } catch (const nb::python_error& error) {
        culprit.refuse("is given an array that can't be shared: " + reason_for(error));
    }
}

void Array::read_exported(const Culprit& culprit) {
    exported_ = framework_.is_none() ? nb::steal(PyMemoryView_FromObject(value_.ptr()))
                                     : framework_[int{export_field}](value_);
    if (!exported_.is_valid()) throw nb::python_error();
    if (nb::isinstance<nb::tuple>(exported_)) { // Unsigned integers, and what they stand for.
        nb::object meant = exported_[1];
        exported_ = nb::object(exported_[0]);
        if (nb::isinstance<nb::str>(meant))
            disguised_ = scalar_named(text_of(meant));
        else
            dtype_ = std::move(meant);
    }

    // A capsule that keeps its name still owns its tensor.
    PyObject* exported = exported_.ptr();
    is_unversioned_ = PyCapsule_IsValid(exported, "dltensor") != 0;
    if (PyMemoryView_Check(exported))
        read_buffer(LentBuffer(exported).get(), culprit);
    else if (PyDict_Check(exported))
        read_described(culprit);
    else if (PyCapsule_IsValid(exported, "dltensor_versioned") != 0)
        read_managed(
            *static_cast<dlpack::ManagedTensor*>(PyCapsule_GetPointer(exported, "dltensor_versioned")),
            culprit);
    else if (is_unversioned_)
        read_tensor(*static_cast<dlpack::Tensor*>(PyCapsule_GetPointer(exported, "dltensor")), false,
                    culprit);
    else
        culprit.refuse("is given an array whose __dlpack__ returns no DLPack tensor");
}

void Array::read_managed(const dlpack::ManagedTensor& managed, const Culprit& culprit) {
    if (managed.version.major != dlpack::major_version)
        culprit.refuse("is given an array of DLPack " + std::to_string(managed.version.major) +
                       ", and dslc knows only version 1");
    if ((managed.flags & dlpack::ManagedTensor::copied) != 0)
        culprit.refuse("is given an array that its framework shares only by copying");
    read_tensor(managed.tensor, (managed.flags & dlpack::ManagedTensor::read_only) != 0, culprit);
}

void Array::read_tensor(const dlpack::Tensor& tensor, bool is_const, const Culprit& culprit) {
    const std::int32_t place = tensor.device.device_type;
    if (place == nb::device::cuda::value || place == nb::device::cuda_managed::value)
        gpu_ = tensor.device.device_id;
    else if (place != nb::device::cpu::value && place != nb::device::cuda_host::value)
        culprit.refuse("is given an array that is neither on the host nor on a CUDA GPU");

    const std::optional<ScalarType> scalar =
        disguised_ ? disguised_ : scalar_type(static_cast<TypeCode>(tensor.dtype.code), tensor.dtype.bits);
    if (!scalar || tensor.dtype.lanes != 1) refuse_dtype(value_, culprit);

    const void* data = static_cast<const std::byte*>(tensor.data) + tensor.byte_offset;
    const auto rank = static_cast<std::size_t>(tensor.ndim);
    Shape shape(std::vector(tensor.shape, tensor.shape + rank));
    const ElementType element = ElementType::of(*scalar);
    const std::span strides(tensor.strides, tensor.strides == nullptr ? 0 : rank);
    const auto is_mangled = [&](std::int64_t stride) { return true_stride(stride, element.size) != stride; };
    if (tensor.strides == nullptr) {
        view_.emplace(data, element, std::move(shape), is_const);
    } else if (std::ranges::none_of(strides, is_mangled)) {
        view_.emplace(data, element, std::move(shape), strides, is_const);
    } else {
        std::vector<std::int64_t> mended;
        for (const std::int64_t stride : strides) mended.push_back(true_stride(stride, element.size));
        view_.emplace(data, element, std::move(shape), mended, is_const);
    }
}

void Array::read_buffer(const Py_buffer& buffer, const Culprit& culprit) {
    const std::optional<ScalarType> scalar =
        disguised_ ? disguised_ : scalar_type(buffer.format, 8 * static_cast<std::size_t>(buffer.itemsize));
    if (!scalar) refuse_dtype(value_, culprit);
    if (buffer.suboffsets != nullptr) refuse_gaps(culprit);

    std::vector<std::int64_t> extents(buffer.shape, buffer.shape + buffer.ndim);
    std::vector<std::int64_t> strides;
    for (int axis = 0; axis < buffer.ndim; ++axis) {
        if (buffer.len > 0 && buffer.shape[axis] > 1 && buffer.strides[axis] % buffer.itemsize != 0)
            refuse_gaps(culprit);
        strides.push_back(buffer.strides[axis] / buffer.itemsize);
    }
    view_.emplace(buffer.buf, ElementType::of(*scalar), std::move(extents), strides, buffer.readonly != 0);
}

/// From what `describe` in dslc/_cuda_interface.py gives.
void Array::read_described(const Culprit& culprit) {
    const auto address_in = [&](const char* key) {
        return std::bit_cast<void*>(nb::cast<std::uintptr_t>(exported_[key]));
    };
    const std::optional<ScalarType> scalar = scalar_named(text_of(exported_["scalar"]));
    if (!scalar) refuse_dtype(value_, culprit);
    is_described_ = true;
    gpu_ = nb::cast<int>(exported_["gpu"]);
    if (!exported_["stream"].is_none()) own_stream_ = address_in("stream");
    if (!exported_["dtype"].is_none()) dtype_ = exported_["dtype"];
    view_.emplace(address_in("address"), ElementType::of(*scalar),
                  nb::cast<std::vector<std::int64_t>>(exported_["shape"]),
                  nb::cast<std::vector<std::int64_t>>(exported_["strides"]),
                  nb::cast<bool>(exported_["is_read_only"]));
}

std::optional<void*> Array::current_stream() const {
    if (api_ != nullptr) {
        void* stream = nullptr;
        if (api_->current_stream(nb::device::cuda::value, gpu_, &stream) != 0) throw nb::python_error();
        return stream;
    }
    const nb::object ask = framework_[int{stream_field}];
    if (ask.is_none()) return std::nullopt;
    return std::bit_cast<void*>(nb::cast<std::uintptr_t>(ask(gpu_)));
}

void Array::order_before(void* stream) const {
    // The first export has done so for the default stream.
    if (api_ == nullptr && !is_described_ && stream != nullptr && framework_[int{stream_field}].is_none())
        framework_[int{export_field}](value_, std::bit_cast<std::uintptr_t>(stream));
}

void Array::fit(const Parameter& parameter) {
    const ValueType& type = parameter.type;
    if (is_unversioned_ && !parameter.is_const) require_writable(parameter);
    if (dtype_.is_valid()) {
        const nb::object problem = nb::module_::import_("dslc._layout").attr("mismatch")(dtype_, type);
        if (!problem.is_none())
            Culprit{parameter.name, parameter.location}.refuse(
                "is an array of " + type.name + ", but in its argument's dtype " + text_of(problem));
    }
    if (type.kind == ValueType::Kind::vector || type.kind == ValueType::Kind::structure)
        join_last_axis(parameter);
    // PyTorch keeps addresses in int64.
    if (type.kind == ValueType::Kind::pointer && view().element().scalar == ScalarType::i64)
        reinterpret(ElementType::of(ScalarType::u64), view().shape(), view().strides());
    const std::size_t rank = parameter.extents.size();
    if (parameter.kind != Parameter::Kind::array || parameter.is_constant || view().shape().rank() == rank)
        return;
    if (const std::vector<std::int64_t>& extents = view().shape().extents(); extents.size() > rank)
        folded_axes_ = std::vector(extents.begin(), extents.end() - static_cast<std::ptrdiff_t>(rank - 1));
    if (view().is_contiguous())
        reinterpret(view().element(), folded(view().shape(), rank));
    else if (parameter.strided_dimensions > 0 && folded_axes_.rank() > 0)
        fold_strided(parameter);
}

/// Leading axes become one only if each starts where the next ends.
void Array::fold_strided(const Parameter& parameter) {
    std::vector<std::int64_t> strides = view().strides();
    const std::size_t count = folded_axes_.rank();
    std::int64_t step = 0;
    Int128 inner = 1;
    for (std::size_t axis = count; axis-- > 0; inner *= folded_axes_[axis]) {
        if (folded_axes_[axis] == 1) continue;
        if (inner == 1) step = strides[axis];
        if (strides[axis] != inner * step)
            Culprit{parameter.name, parameter.location}.refuse(
                "has rank " + std::to_string(parameter.extents.size()) + ", and the axes " +
                to_string(folded_axes_) + " of its argument " + to_string(view().shape()) +
                " have no one stride to fold into its first; give it more dimensions, or pass a contiguous "
                "copy");
    }
    strides.erase(strides.begin(), strides.begin() + static_cast<std::ptrdiff_t>(count - 1));
    strides[0] = step;
    reinterpret(view().element(), folded(view().shape(), parameter.extents.size()), strides);
}

void Array::copy_constants(const Parameter& parameter, std::span<std::byte> into) const {
    const Culprit culprit{parameter.name, parameter.location};
    const ElementType& element = view().element();
    const Shape& shape = view().shape();
    if (gpu_ != on_host)
        culprit.refuse("is 'constant', so the launch copies it from the host, but its argument is on GPU " +
                       std::to_string(gpu_) + "; pass a list, or an array on the host");
    if (element.scalar != ElementType::of(parameter.type).scalar &&
        (parameter.type.kind != ValueType::Kind::pointer || element.scalar != ScalarType::u64))
        culprit.refuse("is an array of " + parameter.type.name + ", but its argument is an array of " +
                       std::string(to_string(element.scalar.value_or(ScalarType::u8))));
    if (shape.extents() != parameter.constant_shape)
        culprit.refuse("must have the shape " + to_string(Shape(parameter.constant_shape)) +
                       ", but its argument has " + to_string(shape));
    const auto* const first = static_cast<const std::byte*>(view().data());
    if (view().is_contiguous()) return void(std::memcpy(into.data(), first, into.size()));
    const std::vector<std::int64_t> strides = view().strides();
    for (std::size_t index = 0; index < view().size(); ++index) {
        std::int64_t place = 0;
        auto rest = static_cast<std::int64_t>(index);
        for (std::size_t axis = shape.rank(); axis-- > 0; rest /= shape[axis])
            place += rest % shape[axis] * strides[axis];
        std::memcpy(&into[index * element.size], first + place * static_cast<std::int64_t>(element.size),
                    element.size);
    }
}

/// Unversioned DLPack has no flag for an array that must not be written.
void Array::require_writable(const Parameter& parameter) {
    const nb::object ask = framework_[int{writable_field}];
    if (ask.is_none()) return;
    const nb::object answer = ask(value_);
    may_be_immutable_ = answer.is_none();
    if (answer.is(Py_False))
        Culprit{parameter.name, parameter.location}.refuse(
            "may be written by the kernel, but its argument, " + describe(value_) +
            ", is read-only or does not say that it is writable; make the parameter const, or pass a mutable "
            "array");
}

/// Makes each run of lanes or bytes one vector or struct.
void Array::join_last_axis(const Parameter& parameter) {
    const Culprit culprit{parameter.name, parameter.location};
    const ValueType& type = parameter.type;
    const bool is_vector = type.kind == ValueType::Kind::vector;
    const ScalarType wanted = is_vector ? type.scalar : ScalarType::u8;
    const auto count = static_cast<std::int64_t>(type.size / size_of(wanted));

    std::vector<std::int64_t> extents = view().shape().extents();
    const ScalarType given = view().element().scalar.value_or(wanted);
    if (given != wanted || extents.empty() || extents.back() != count)
        culprit.refuse("is an array of " + type.name + ", which takes " +
                       (is_vector ? "" : "a structured dtype or ") + std::string(to_string(wanted)) +
                       " whose last extent is " + std::to_string(count) + ", but its argument is " +
                       std::string(to_string(given)) + to_string(view().shape()));
    extents.pop_back();
    if (view().is_contiguous()) return reinterpret(ElementType::of(type), std::move(extents));
    std::vector<std::int64_t> strides = view().strides();
    if (count > 1 && strides.back() != 1) refuse_gaps(culprit);
    strides.pop_back();
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
        if (extents[axis] > 1 && strides[axis] % count != 0) refuse_gaps(culprit);
        strides[axis] /= count;
    }
    reinterpret(ElementType::of(type), std::move(extents), strides);
}

void Array::reinterpret(ElementType element, Shape shape, const std::vector<std::int64_t>& strides) {
    view_ = AnyView(view().data(), element, std::move(shape), strides, view().is_const());
}

void Array::reinterpret(ElementType element, Shape shape) {
    view_ = AnyView(view().data(), element, std::move(shape), view().is_const());
}

} // namespace dslc::python

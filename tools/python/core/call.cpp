#include "call.hpp"

#include "dsl/support/float_mode.hpp"
#include "values.hpp"

#include <algorithm>
#include <bit>

namespace dslc::python {
namespace {

bool is_given(nb::handle value) { return value.is_valid() && !value.is_none(); }

std::optional<std::int64_t> size_in(nb::handle value) {
    const std::optional<Scalar> number = number_in(value);
    const auto* integer = number ? std::get_if<std::int64_t>(&*number) : nullptr;
    return integer != nullptr ? std::optional(*integer) : std::nullopt;
}

[[noreturn]] void refuse_keyword(std::string_view name, const char* wanted, nb::handle value) {
    refuse({}, "'" + std::string(name) + "' takes " + wanted + ", not " + text_of(nb::repr(value)));
}

std::size_t bytes_in(std::string_view name, nb::handle value) {
    const std::int64_t bytes = size_in(value).value_or(-1);
    if (bytes < 0) refuse_keyword(name, "a number of bytes", value);
    return static_cast<std::size_t>(bytes);
}

void* stream_in(nb::handle value) {
    const nb::object handle = nb::module_::import_("dslc._frameworks").attr("stream_handle")(value);
    std::uintptr_t address = 0;
    if (!nb::try_cast(handle, address)) refuse_keyword("stream", "a CUDA stream or its handle", value);
    return std::bit_cast<void*>(address);
}

/// CUDA has two handles for the legacy default stream.
bool is_same_stream(void* a, void* b) {
    return a == b || std::max(std::bit_cast<std::uintptr_t>(a), std::bit_cast<std::uintptr_t>(b)) == 1;
}

std::string place_name(int gpu) { return gpu == Array::on_host ? "the host" : "GPU " + std::to_string(gpu); }

} // namespace

Dim3 dimensions_in(std::string_view name, nb::handle value) {
    const bool is_list = PyTuple_Check(value.ptr()) || PyList_Check(value.ptr());
    const std::size_t count = is_list ? nb::len(value) : 1;
    std::array<std::int64_t, 3> sizes{1, 1, 1};
    for (std::size_t axis = 0; axis < std::max<std::size_t>(count, 1); ++axis) {
        const std::optional<std::int64_t> size =
            count == 0 || count > 3 ? std::nullopt : size_in(is_list ? value[axis] : nb::borrow(value));
        if (!size) refuse_keyword(name, "one to three integers", value);
        sizes.at(axis) = *size;
    }
    return {sizes[0], sizes[1], sizes[2]};
}

Call::Call(const Callee& callee, const nb::args& positional, const nb::kwargs& keywords)
    : callee_(callee), slots_(callee.parameters.size()), device_(callee.device) {
    if (positional.size() > slots_.size())
        refuse({}, "kernel '" + callee.name + "' has " + std::to_string(slots_.size()) +
                       (slots_.size() == 1 ? " parameter" : " parameters") + ", but the launch gives " +
                       std::to_string(positional.size()));
    for (std::size_t index = 0; const nb::handle value : positional) slots_[index++].value = value;
    for (const auto& [name, value] : keywords) read_keyword(text_of(name), value);
    device_.check();
}

void Call::read_keyword(std::string_view name, nb::handle value) {
    const auto parameter = std::ranges::find(callee_.parameters, name, &ParameterPattern::name);
    if (name == "grid" || name == "block") {
        if (is_given(value)) (name == "grid" ? options_.grid : options_.block) = dimensions_in(name, value);
    } else if (name == "shared") {
        if (is_given(value)) options_.shared = bytes_in(name, value);
    } else if (name == "stream") {
        stream_ = value;
    } else if (parameter != callee_.parameters.end()) {
        const auto index = static_cast<std::size_t>(parameter - callee_.parameters.begin());
        if (slots_[index].value.is_valid()) culprit(index).refuse("is given twice, by position and by name");
        slots_[index].value = value;
    } else if (!device_.read(name, value)) {
        std::string known;
        for (const ParameterPattern& one : callee_.parameters)
            known += (known.empty() ? "; it has " : ", ") + one.name;
        refuse({}, "kernel '" + callee_.name + "' has no parameter '" + std::string(name) + "'" + known);
    }
}

Culprit Call::culprit(std::size_t parameter) const {
    return {callee_.parameters[parameter].name, callee_.parameters[parameter].location};
}

Array* Call::try_array(std::size_t parameter) {
    Slot& slot = slots_[parameter];
    if (slot.array) return &*slot.array;
    if (!is_given(slot.value)) return nullptr;
    nb::object framework = callee_.framework_of(slot.value.type());
    if (framework.is_none() && PyObject_CheckBuffer(slot.value.ptr()) == 0) {
        // Unlike the other protocols, this one may be the object's own, and not its type's.
        if (PyLong_Check(slot.value.ptr()) || PyFloat_Check(slot.value.ptr()) ||
            !nb::hasattr(slot.value, "__cuda_array_interface__"))
            return nullptr;
        framework = nb::module_::import_("dslc._frameworks").attr("CUDA_INTERFACE");
    }
    return &slot.array.emplace(slot.value, std::move(framework), culprit(parameter));
}

Array* Call::array(std::size_t parameter) {
    Array* found = try_array(parameter);
    if (found == nullptr && is_given(value(parameter)))
        culprit(parameter).refuse("takes an array, but its argument is " + describe(value(parameter)));
    return found;
}

/// Reads the arrays, and sees that they are in one place.
std::optional<std::size_t> Call::first_array(const std::vector<Parameter>& parameters) {
    std::optional<std::size_t> first;
    for (std::size_t index = 0; index < parameters.size(); ++index) {
        const bool is_copied =
            parameters[index].kind == Parameter::Kind::value || parameters[index].is_constant;
        const Array* next = is_copied ? nullptr : array(index);
        if (next == nullptr) continue;
        slots_[index].is_memory = true;
        if (!first) first = index;
        if (const int gpu = array(*first)->gpu(); next->gpu() != gpu)
            culprit(index).refuse("is on " + place_name(next->gpu()) + ", but '" + parameters[*first].name +
                                  "' is on " + place_name(gpu));
    }
    return first;
}

std::optional<int> Call::choose_gpu(const std::vector<Parameter>& parameters, Gpus& gpus) {
    using Kind = DeviceChoice::Kind;
    const char* const simulator_keyword = device_.simulator_keyword();
    std::optional<int> gpu;
    if (const std::optional<std::size_t> first = first_array(parameters)) {
        const int place = array(*first)->gpu();
        if (place != Array::on_host) gpu = place;
        if (gpu && simulator_keyword != nullptr)
            culprit(*first).refuse("is on " + place_name(place) + ", but '" + simulator_keyword +
                                   "' asks for the simulator");
        if ((!gpu && device_.kind == Kind::gpu) || device_.index.value_or(place) != place)
            culprit(*first).refuse("is on " + place_name(place) + ", but 'device' asks for " +
                                   (device_.index ? place_name(*device_.index) : "a GPU"));
    } else if (simulator_keyword == nullptr) {
        gpu = device_.index ? device_.index : gpus.choice().index;
        if (!gpu) gpu_problem_ = gpus.choice().problem;
        if (device_.kind == Kind::gpu && !gpu) gpu = 0; // Opening it will say why there is none.
    }
    if (!gpu && is_given(stream_)) refuse({}, "'stream' is for a GPU, but this launch is on the simulator");
    return gpu;
}

void* Call::current_stream() const {
    const Array* asked = nullptr;
    std::size_t first = 0;
    void* stream = nullptr;
    for (std::size_t index = 0; index < slots_.size(); ++index) {
        const std::optional<Array>& array = slots_[index].array;
        if (!array || !slots_[index].is_memory ||
            (asked != nullptr && array->framework().is(asked->framework())))
            continue;
        const std::optional<void*> its = array->current_stream();
        if (!its) continue;
        if (asked != nullptr && !is_same_stream(*its, stream))
            culprit(index).refuse(
                "and '" + callee_.parameters[first].name +
                "' come from frameworks whose current streams differ; choose with 'stream'");
        asked = &*array;
        first = index;
        stream = *its;
    }
    return asked == nullptr && !own_streams_.empty() ? own_streams_.front() : stream;
}

void Call::choose_stream(int gpu, Gpus& gpus) {
    for (const Slot& slot : slots_) {
        const std::optional<void*> own = slot.array ? slot.array->own_stream() : std::nullopt;
        if (own && std::ranges::count(own_streams_, *own) == 0) own_streams_.push_back(*own);
    }
    void* stream = is_given(stream_) ? stream_in(stream_) : current_stream();
    for (const Slot& slot : slots_)
        if (slot.array && slot.is_memory) slot.array->order_before(stream);
    options_.stream = gpus.wrap_stream(gpu, stream);
    const Stream& chosen = *options_.stream;
    if (is_given(stream_)) wait_for_current_streams(chosen);
    std::erase_if(own_streams_, [&](void* own) { return is_same_stream(own, stream); });
    for (void* own : own_streams_) unlocked([&] { chosen.wait_for(chosen.device().wrap_stream(own)); });
}

void Call::hold_own_streams() const {
    for (void* own : own_streams_) {
        const Stream& chosen = options_.stream.value();
        const auto is_capturing = [](void* stream) {
            const nb::object ask = nb::module_::import_("dslc._cuda_interface").attr("is_capturing");
            return ask(std::bit_cast<std::uintptr_t>(stream)).is(Py_True);
        };
        // Nothing has run, and the wait would draw that stream into the capture.
        if (is_capturing(chosen.native_handle()) && !is_capturing(own)) continue;
        unlocked([&] { chosen.device().wrap_stream(own).wait_for(chosen); });
    }
}

void Call::wait_for_current_streams(const Stream& stream) const {
    std::vector<PyObject*> asked;
    for (const Slot& slot : slots_) {
        if (!slot.array || !slot.is_memory) continue;
        PyObject* const framework = slot.array->framework().ptr();
        if (std::ranges::count(asked, framework) > 0) continue;
        asked.push_back(framework);
        const std::optional<void*> current = slot.array->current_stream();
        if (current && !is_same_stream(*current, stream.native_handle()))
            unlocked([&] { stream.wait_for(stream.device().wrap_stream(*current)); });
    }
}

std::vector<Argument> Call::arguments(const std::vector<Parameter>& parameters) {
    std::vector<Argument> all;
    all.reserve(parameters.size());
    for (std::size_t index = 0; index < parameters.size(); ++index) {
        try {
            all.push_back(argument(index, parameters[index]));
        } catch (const nb::python_error& error) {
            culprit(index).refuse("is given a value that can't be read: " + reason_for(error));
        }
    }
    warn_of_doubts(parameters);
    return all;
}

void Call::warn_of_doubts(const std::vector<Parameter>& parameters) const {
    for (std::size_t index = 0; index < parameters.size(); ++index) {
        const std::optional<Array>& array = slots_[index].array;
        if (!array) continue;
        const Parameter& parameter = parameters[index];
        if (array->may_be_immutable())
            warn_of_launch("'" + parameter.name + "' may be written by the kernel, and its argument, " +
                           describe(value(index)) +
                           ", has only unversioned DLPack, which can't say whether it is read-only");
        for (std::size_t earlier = 0; earlier < index; ++earlier) {
            const std::optional<Array>& other = slots_[earlier].array;
            if (!other || !are_crossed(other->folded_axes(), array->folded_axes()) ||
                parameters[earlier].extents.front() != parameter.extents.front())
                continue;
            warn_of_launch("the axes " + to_string(other->folded_axes()) + " of '" +
                           parameters[earlier].name + "' and " + to_string(array->folded_axes()) + " of '" +
                           parameter.name + "' both fold into the extent " + parameter.extents.front() +
                           ", so elements pair up by their place in memory; if that is meant, reshape one");
            break;
        }
    }
}

Argument Call::constants(std::size_t index, const Parameter& parameter) {
    Slot& slot = slots_[index];
    slot.bytes.resize(Shape(parameter.constant_shape).count() * parameter.type.size);
    if (Array* given = try_array(index)) {
        given->fit(parameter);
        given->copy_constants(parameter, slot.bytes);
    } else {
        const DefaultFloatMode mode;
        const std::vector<std::int64_t> flat{
            static_cast<std::int64_t>(Shape(parameter.constant_shape).count())};
        const bool is_flat = (PyList_Check(slot.value.ptr()) || PyTuple_Check(slot.value.ptr())) &&
                             std::cmp_equal(nb::len(slot.value), flat[0]) &&
                             flat[0] != parameter.constant_shape[0];
        pack_array(slot.value, parameter.type, is_flat ? flat : parameter.constant_shape, slot.bytes,
                   culprit(index));
    }
    return {slot.bytes.data(), {std::nullopt, slot.bytes.size(), parameter.type.alignment}};
}

Argument Call::argument(std::size_t index, const Parameter& parameter) {
    Slot& slot = slots_[index];
    if (!is_given(slot.value))
        return slot.value.is_valid() && parameter.kind == Parameter::Kind::pointer ? Argument(nullptr)
                                                                                   : Argument();
    if (parameter.is_constant) return constants(index, parameter);
    if (parameter.kind != Parameter::Kind::value) {
        Array& given = *array(index);
        given.fit(parameter);
        return given.view();
    }
    if (parameter.type.kind == ValueType::Kind::scalar)
        if (const std::optional<Scalar> number = number_in(slot.value)) return *number;
    const DefaultFloatMode mode;
    slot.bytes.resize(parameter.type.size);
    pack(slot.value, parameter.type, slot.bytes, culprit(index)); // It refuses what is no number.
    return {slot.bytes.data(), ElementType::of(parameter.type)};
}

} // namespace dslc::python

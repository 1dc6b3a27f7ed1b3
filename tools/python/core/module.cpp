// The extension module dslc._core. dslc/_core.pyi has its types and its documentation.
#include "callable.hpp"
#include "dsl/support/float_mode.hpp"
#include "dsl/support/printable.hpp"
#include "proof.hpp"
#include "tools/html/views.hpp"
#include "values.hpp"

#include <dslc/dslc.hpp>

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <array>

namespace dslc::python {
namespace {

nb::tuple tuple_of(const auto& values) { return nb::tuple(nb::cast(values, nb::rv_policy::copy)); }

/// A table comes as nested tuples. This takes its values off the front of `values`.
nb::object nest(std::span<const Scalar>& values, std::span<const std::int64_t> shape) {
    if (shape.empty()) return to_python(std::exchange(values, values.subspan(1)).front());
    nb::list rows;
    for (std::int64_t row = 0; row < shape[0]; ++row) rows.append(nest(values, shape.subspan(1)));
    return nb::tuple(rows);
}

nb::dict constants_of(const Program& program) {
    nb::dict constants;
    for (const Constant& constant : program.constants()) {
        std::span<const Scalar> values = constant.values;
        constants[decode(constant.name)] = nest(values, constant.shape);
    }
    return constants;
}

std::string string_of(nb::handle bytes) {
    const auto held = nb::cast<nb::bytes>(bytes);
    return {held.c_str(), held.size()};
}

nb::bytes bytes_of(std::string_view text) { return nb::bytes(text.data(), text.size()); }

nb::dict texts_of(const Program& program) {
    nb::dict texts;
    std::vector<std::string> names = program.imports();
    names.push_back(program.options().file_name);
    for (const std::string& name : names) texts[bytes_of(name)] = bytes_of(program.source(name).value());
    return texts;
}

/// Without a source, it is read from the file. `settings` is a Settings of dslc/_origin.py.
Program compile_program(nb::handle source, nb::handle settings, nb::handle texts,
                        std::string tuning_results) {
    Options options{.defines = nb::cast<std::map<std::string, std::string>>(settings.attr("defines")),
                    .arch = text_of(settings.attr("arch")),
                    .optimize = nb::cast<bool>(settings.attr("optimize")),
                    .fma = nb::cast<bool>(settings.attr("fma")),
                    .checked = nb::cast<std::optional<bool>>(settings.attr("checked")),
                    .line_info = nb::cast<bool>(settings.attr("line_info")),
                    .file_name = string_of(settings.attr("file_name")),
                    .tuning_results = std::move(tuning_results)};
    if (const nb::object file = settings.attr("tuning_file"); !file.is_none())
        options.tuning_file = string_of(file);
    if (!texts.is_none()) {
        std::map<std::string, std::string>& given = options.imports.emplace();
        for (const auto& [name, text] : nb::cast<nb::dict>(texts)) given[string_of(name)] = string_of(text);
    }
    if (source.is_none()) return unlocked([&] { return compile_file(options.file_name, options); });
    const std::string text = string_of(source);
    return unlocked([&] { return compile(text, options); });
}

void bind_types(nb::module_& module) {
    nb::class_<ValueType>(module, "Type")
        .def_ro("name", &ValueType::name)
        .def_prop_ro("kind",
                     [](const ValueType& type) {
                         constexpr std::array kinds{"scalar", "vector", "struct", "pointer"};
                         return kinds.at(static_cast<std::size_t>(type.kind));
                     })
        .def_ro("size", &ValueType::size)
        .def_ro("alignment", &ValueType::alignment)
        .def_prop_ro("scalar",
                     [](const ValueType& type) {
                         const bool has_one =
                             type.kind == ValueType::Kind::scalar || type.kind == ValueType::Kind::vector;
                         return has_one ? std::optional(to_string(type.scalar)) : std::nullopt;
                     })
        .def_ro("lanes", &ValueType::lanes)
        .def_prop_ro("fields", [](const ValueType& type) { return tuple_of(type.fields); })
        .def_prop_ro(
            "dtype",
            [](nb::handle type) { return nb::module_::import_("dslc._layout").attr("dtype_of")(type); })
        .def("__repr__", [](const ValueType& type) { return "<dslc.Type " + type.name + ">"; });
    nb::class_<Field>(module, "Field")
        .def_ro("name", &Field::name)
        .def_ro("offset", &Field::offset)
        .def_ro("type", &Field::type)
        .def_prop_ro("shape", [](const Field& field) { return tuple_of(field.shape); });
    nb::class_<Parameter>(module, "Parameter")
        .def_ro("name", &Parameter::name)
        .def_prop_ro("kind",
                     [](const Parameter& parameter) {
                         constexpr std::array kinds{"value", "pointer", "array"};
                         return kinds.at(static_cast<std::size_t>(parameter.kind));
                     })
        .def_ro("type", &Parameter::type)
        .def_prop_ro("extents", [](const Parameter& parameter) { return tuple_of(parameter.extents); })
        .def_ro("is_const", &Parameter::is_const)
        .def_ro("is_zeroed", &Parameter::is_zeroed)
        .def_ro("is_constant", &Parameter::is_constant)
        .def_ro("strided_dimensions", &Parameter::strided_dimensions);
    nb::class_<ParameterPattern>(module, "ParameterPattern")
        .def_ro("scalar", &ParameterPattern::scalar)
        .def_ro("extents", &ParameterPattern::extents)
        .def_prop_ro("declaration",
                     [](const ParameterPattern& pattern) { return decode(pattern.declaration); })
        .def_ro("declared", &ParameterPattern::declared);
    nb::class_<GenericPattern>(module, "GenericPattern")
        .def_ro("name", &GenericPattern::name)
        .def_ro("type", &GenericPattern::type)
        .def_ro("argument", &GenericPattern::argument)
        .def_ro("default_argument", &GenericPattern::default_argument);
}

void bind_devices(nb::module_& module) {
    nb::class_<DeviceInfo>(module, "Gpu")
        .def_ro("name", &DeviceInfo::name)
        .def_ro("index", &DeviceInfo::index)
        .def_ro("capability", &DeviceInfo::capability)
        .def_ro("memory_bytes", &DeviceInfo::memory_bytes)
        .def_prop_ro("sm_count", [](const DeviceInfo& gpu) { return gpu.limits.sm_count; })
        .def_prop_ro("shared_per_block", [](const DeviceInfo& gpu) { return gpu.limits.shared_per_block; })
        .def("__repr__", [](const DeviceInfo& gpu) {
            return "<dslc.Gpu " + std::to_string(gpu.index) + ": " + gpu.name + ">";
        });
    module.def("gpus", [] {
        std::vector<DeviceInfo> gpus = unlocked(list_gpus).gpus;
        if (const std::string problem = gpus.empty() ? unlocked(choose_gpu).problem : ""; !problem.empty())
            nb::module_::import_("dslc._errors").attr("warn_of_driver")(decode(problem));
        return gpus;
    });
    nb::class_<Gpus>(module, "Gpus").def(nb::init<>());
    nb::class_<DeviceChoice>(module, "DeviceChoice")
        .def("__init__", [](DeviceChoice* made, const nb::dict& options) {
            DeviceChoice choice;
            for (const auto& [name, value] : options) choice.read(text_of(name), value);
            choice.check();
            new (made) DeviceChoice(choice);
        });
}

/// A kernel's `__call__`, as its type's slot. nanobind's own dispatch would look it up and pack the arguments
/// again.
PyObject* call_kernel(PyObject* self, PyObject* positional, PyObject* keywords) {
    try {
        if (!nb::inst_ready(self)) throw nb::type_error("a Kernel comes from a Module");
        nb::inst_ptr<Callable>(self)->launch(nb::borrow<nb::args>(positional),
                                             keywords != nullptr ? nb::borrow<nb::kwargs>(keywords)
                                                                 : nb::kwargs());
        return nb::none().release().ptr();
    } catch (const std::exception&) {
        // Thrown again from one of nanobind's functions, it becomes Python's exception.
        const auto rethrow = [thrown = std::current_exception()] { std::rethrow_exception(thrown); };
        return PyObject_CallNoArgs(nb::cpp_function(rethrow).ptr());
    }
}

void bind_kernels(nb::module_& module) {
    nb::class_<LineProfile>(module, "LineProfile")
        .def_prop_ro("location", [](const LineProfile& line) { return to_python(line.location); })
        .def_ro("shared_requests", &LineProfile::shared_requests)
        .def_prop_ro("bank_conflicts", &LineProfile::bank_conflicts)
        .def_ro("conflicting_array", &LineProfile::conflicting_array)
        .def_ro("suggested_padding", &LineProfile::suggested_padding)
        .def_ro("global_requests", &LineProfile::global_requests)
        .def_prop_ro("wasted_sectors", &LineProfile::wasted_sectors);
    nb::class_<SharedMap::Array>(module, "SharedArray")
        .def_ro("name", &SharedMap::Array::name)
        .def_ro("offset", &SharedMap::Array::offset)
        .def_ro("bytes", &SharedMap::Array::bytes)
        .def_ro("union_number", &SharedMap::Array::union_number)
        .def_ro("union_member", &SharedMap::Array::union_member)
        .def_ro("why_in_order", &SharedMap::Array::why_in_order)
        .def_ro("swizzle_mask", &SharedMap::Array::swizzle_mask)
        .def_ro("swizzle_shift", &SharedMap::Array::swizzle_shift);
    nb::class_<SharedMap>(module, "SharedMap")
        .def_prop_ro("arrays", [](const SharedMap& map) { return tuple_of(map.arrays); })
        .def_prop_ro("total_bytes", &SharedMap::total_bytes)
        .def("_repr_html_", [](const SharedMap& map) { return decode(html::layout_view(map)); })
        .def("__repr__", [](const SharedMap& map) { return decode(to_string(map)); });
    nb::class_<KernelResources>(module, "Resources")
        .def_ro("registers", &KernelResources::registers)
        .def_ro("spilled_bytes", &KernelResources::spilled_bytes)
        .def_ro("local_bytes", &KernelResources::local_bytes)
        .def_ro("static_shared_bytes", &KernelResources::static_shared_bytes)
        .def_ro("max_threads_per_block", &KernelResources::max_threads_per_block)
        .def("__repr__", [](const KernelResources& used) {
            return "<dslc.Resources: " + std::to_string(used.registers) + " registers, " +
                   std::to_string(used.spilled_bytes) + " of " + std::to_string(used.local_bytes) +
                   " local bytes spilled>";
        });
    // dslc/_kernel.py adds the methods that are written in Python.
    const std::array<PyType_Slot, 2> slots{{{Py_tp_call, reinterpret_cast<void*>(call_kernel)}}};
    nb::class_<Callable>(module, "Kernel", nb::is_weak_referenceable(), nb::type_slots(slots.data()),
                         "A kernel of a Module. Calling it launches it where its arrays are.")
        .def_prop_ro("name", &Callable::name)
        .def_prop_ro("parameters",
                     [](const Callable& kernel) { return tuple_of(kernel.signature().parameters); })
        .def_prop_ro("_patterns", [](const Callable& kernel) { return tuple_of(kernel.patterns()); })
        .def_prop_ro("_generics", [](const Callable& kernel) { return tuple_of(kernel.generic_patterns()); })
        .def_rw("_binding", &Callable::binding)
        .def("_instance", [](const Callable& kernel) { return kernel.signature().name; })
        .def("_contract", &Callable::contract, nb::arg("generics"), nb::arg("gpu").none())
        .def("shared_bytes", &Callable::shared_bytes)
        .def("resident_blocks", &Callable::resident_blocks)
        .def("layout", &Callable::layout)
        .def("variant", &Callable::variant)
        .def("_tune", &Callable::tune)
        .def("tune",
             [](nb::pointer_and_handle<Callable> kernel, const nb::args& positional,
                const nb::kwargs& keywords) {
                 return nb::module_::import_("dslc._tuning").attr("tune")(kernel.h, *positional, **keywords);
             })
        .def("resources", &Callable::resources)
        .def("profile", &Callable::profile);
}

void bind_programs(nb::module_& module) {
    nb::class_<Program>(module, "Program")
        .def("kernels", &Program::kernels)
        .def("generic_kernels", &Program::generic_kernels)
        .def("constants", constants_of)
        .def("texts", texts_of)
        .def("tuning_file",
             [](const Program& program) { return bytes_of(program.options().tuning_file.value_or("")); })
        .def("warn", [](const Program& program) { warn(program.warnings()); })
        .def("ptx",
             [](const Program& program, const std::vector<std::string>& kernels) {
                 return decode(unlocked([&] { return program.ptx(kernels); }));
             })
        .def("prove", prove_kernel, nb::arg("kernel"), nb::arg("values"), nb::arg("block").none(),
             nb::arg("grid").none(), nb::arg("shared").none(), nb::arg("skip"), nb::arg("timeout"),
             nb::arg("solver"))
        .def(
            "kernel",
            [](const Program& program, const std::string& name, Callable::Generics generics,
               DeviceChoice device,
               Gpus& gpus) { return new Callable(program, name, std::move(generics), device, gpus); },
            nb::rv_policy::take_ownership, nb::keep_alive<0, 5>());
    module.def(
        "printable",
        [](nb::handle text, bool keeps_newlines) {
            return decode(printable(text_of(text), keeps_newlines ? Newlines::kept : Newlines::escaped));
        },
        nb::arg("text"), nb::arg("keeps_newlines") = false);
    module.def("in_default_float_mode", [](nb::handle work) {
        const DefaultFloatMode mode;
        return work();
    });
    module.def("compile", compile_program, nb::arg("source").none(), nb::arg("settings"),
               nb::arg("texts").none(), nb::arg("tuning_results"));
}

} // namespace
} // namespace dslc::python

NB_MODULE(_core, module) {
    // Frameworks hold operators, and so their kernels, past the end of the interpreter.
    nanobind::set_leak_warnings(false);
    module.attr("__version__") = DSLC_VERSION;
    dslc::python::translate_errors();
    dslc::python::bind_types(module);
    dslc::python::bind_devices(module);
    dslc::python::bind_kernels(module);
    dslc::python::bind_programs(module);
}

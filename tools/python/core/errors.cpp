#include "errors.hpp"

#include "dsl/support/codes.hpp"

namespace dslc::python {
namespace {

nb::object from_errors(const char* name) { return nb::module_::import_("dslc._errors").attr(name); }

const char* class_of(const Error& error) {
    if (dynamic_cast<const CompileError*>(&error) != nullptr) return "CompileError";
    if (dynamic_cast<const LaunchError*>(&error) != nullptr) return "LaunchError";
    if (dynamic_cast<const Fault*>(&error) != nullptr) return "Fault";
    if (dynamic_cast<const DeviceError*>(&error) != nullptr) return "DeviceError";
    if (dynamic_cast<const InternalError*>(&error) != nullptr) return "InternalError";
    return "Error";
}

} // namespace

void Culprit::refuse(const std::string& why) const { python::refuse(location, "'" + name + "' " + why); }

void refuse(const SourceLocation& location, std::string message) {
    throw LaunchError(
        Diagnostic{.code = to_string(Code::launch), .message = std::move(message), .location = location});
}

std::string text_of(nb::handle value) {
    const nb::str text(value);
    Py_ssize_t size = 0;
    if (const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size))
        return {bytes, static_cast<std::size_t>(size)};
    PyErr_Clear();
    return nb::bytes(text.attr("encode")("utf-8", "backslashreplace")).c_str();
}

std::string describe(nb::handle value) {
    return value.is_none() ? "None" : "of type " + text_of(nb::inst_name(value));
}

std::string reason_for(const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw error;
    const std::string text = text_of(error.value());
    return text.substr(0, text.find('\n'));
}

nb::str decode(std::string_view text) {
    PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
    if (decoded == nullptr) throw nb::python_error();
    return nb::steal<nb::str>(decoded);
}

nb::object to_python(const SourceLocation& location) {
    if (location.line == 0) return nb::none();
    return from_errors("Location")(decode(location.file), location.line, location.column, location.length,
                                   decode(location.source_line));
}

nb::list to_python(const std::vector<Diagnostic>& diagnostics) {
    nb::list all;
    for (const Diagnostic& one : diagnostics) {
        nb::list notes;
        for (const Note& note : one.notes)
            notes.append(from_errors("Note")(decode(note.message), to_python(note.location)));
        all.append(from_errors("Diagnostic")(one.severity == Severity::error ? "error" : "warning",
                                             decode(one.code), decode(one.message), to_python(one.location),
                                             nb::tuple(notes), decode(one.detail), decode(to_string(one))));
    }
    return all;
}

void warn(const std::vector<Diagnostic>& warnings) {
    if (!warnings.empty()) from_errors("warn")(to_python(warnings));
}

void warn_of_launch(const std::string& message) { from_errors("warn_of_launch")(decode(message)); }

void translate_errors() {
    nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
        try {
            std::rethrow_exception(thrown);
        } catch (const Error& error) {
            const nb::object type = from_errors(class_of(error));
            PyErr_SetObject(type.ptr(), type(nb::tuple(to_python(error.diagnostics()))).ptr());
        }
    });
}

} // namespace dslc::python

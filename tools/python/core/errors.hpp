// Diagnostics on their way to Python, where dslc/_errors.py has their classes.
#pragma once

#include <dslc/error.hpp>

#include <nanobind/nanobind.h>

#include <string>
#include <string_view>
#include <vector>

namespace dslc::python {

namespace nb = nanobind;

/// What an error blames: a parameter, or a part of one such as "p.scale[2]".
struct Culprit {
    const std::string& name;
    const SourceLocation& location;

    /// Throws LaunchError, whose message is the name and then `why`.
    [[noreturn]] void refuse(const std::string& why) const;
};

/// Throws LaunchError.
[[noreturn]] void refuse(const SourceLocation& location, std::string message);

/// What `str` gives, with an escape for whatever UTF-8 can't hold.
std::string text_of(nb::handle value);
/// "of type list", "None".
std::string describe(nb::handle value);
/// The first line of an exception's message. An exception that is no error, as from Ctrl-C, is thrown again.
std::string reason_for(const nb::python_error& error);

/// Bytes that are not UTF-8 are replaced.
nb::str decode(std::string_view text);
nb::object to_python(const SourceLocation& location);
nb::list to_python(const std::vector<Diagnostic>& diagnostics);

void warn(const std::vector<Diagnostic>& warnings);
/// Issues a LaunchWarning.
void warn_of_launch(const std::string& message);
/// Has nanobind raise each dslc::Error as the Python exception of the same name.
void translate_errors();

} // namespace dslc::python

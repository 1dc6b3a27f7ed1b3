// Diagnostics, and the exceptions that carry them.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace dslc {

/// A place in a source file. Lines and columns count from 1, in characters; line 0 means no place.
struct SourceLocation {
    std::string file;
    int line = 0;
    int column = 0;
    int length = 0;          ///< Characters to underline.
    std::string source_line; ///< The line without its end; of a very long one, the part around the place.
};

struct Note {
    SourceLocation location;
    std::string message;
};

enum class Severity { error, warning };

struct Diagnostic {
    Severity severity = Severity::error;
    std::string code; ///< A stable name for the kind of problem, such as "two-dynamic-shared".
    std::string message;
    SourceLocation location;
    std::vector<Note> notes;
    std::string detail; ///< Preformatted lines that follow the notes: a memory map, a log, code to use.
};

/// The text that the command line prints: `file:line:column: error: message [code]`, the source line
/// with a caret, the notes and the detail. It ends with a newline.
std::string to_string(const Diagnostic& diagnostic);

/// The base of every exception that dslc throws. `what()` is the text of all its diagnostics.
class Error : public std::runtime_error {
public:
    explicit Error(std::vector<Diagnostic> diagnostics);
    explicit Error(Diagnostic diagnostic);
    Error(std::string code, std::string message);

    const std::vector<Diagnostic>& diagnostics() const noexcept { return *diagnostics_; }
    /// The code of the first diagnostic that is an error.
    std::string code() const;

private:
    std::shared_ptr<const std::vector<Diagnostic>> diagnostics_; // Shared, so that copying can't throw.
};

/// The source, or an option that applies to it, is wrong.
class CompileError : public Error {
public:
    using Error::Error;
};

/// A launch broke the kernel's contract. Nothing ran.
class LaunchError : public Error {
public:
    using Error::Error;
};

/// A running kernel did what the language forbids. The device stays usable.
class Fault : public Error {
public:
    using Error::Error;
};

/// There is no such device, or the driver failed.
class DeviceError : public Error {
public:
    using Error::Error;
};

/// A bug in dslc itself.
class InternalError : public Error {
public:
    explicit InternalError(const std::string& message) : Error("internal", "a bug in dslc: " + message) {}
};

} // namespace dslc

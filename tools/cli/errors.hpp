// The errors that the command line adds to the library's.
#pragma once

#include "dsl/support/codes.hpp"

#include <dslc/error.hpp>

#include <string>
#include <utility>

namespace dslc::cli {

/// The command line itself is wrong.
class UsageError : public Error {
public:
    explicit UsageError(std::string message) : Error(to_string(Code::usage), std::move(message)) {}
};

/// A value, or the content of a data file, is wrong.
class DataError : public Error {
public:
    explicit DataError(std::string message) : Error(to_string(Code::data), std::move(message)) {}
    const std::string& message() const { return diagnostics().front().message; }
};

/// A file can't be read or written.
class FileError : public Error {
public:
    explicit FileError(std::string message) : Error(to_string(Code::io), std::move(message)) {}
};

} // namespace dslc::cli

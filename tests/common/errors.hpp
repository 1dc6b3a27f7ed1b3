// Matching the errors that dslc throws:
//
//     EXPECT_THAT([&] { kernel(x); }, throws<LaunchError>("launch", {"'x'", "rank 2"}));
#pragma once

#include <dslc/error.hpp>

#include <gmock/gmock.h>

#include <string>
#include <vector>

namespace dslc::test {

/// Matches a function that throws this kind of error, with this code and all these pieces in its text.
template <class Thrown = Error>
auto throws(const std::string& code, const std::vector<std::string>& pieces = {}) {
    std::vector<testing::Matcher<const std::string&>> has_pieces{testing::_};
    for (const std::string& piece : pieces) has_pieces.emplace_back(testing::HasSubstr(piece));
    // The echoed source is left out, since it holds every name whatever the message says.
    const auto text_without_source = [](const Error& error) {
        std::string text;
        for (const Diagnostic& diagnostic : error.diagnostics()) {
            text += "line " + std::to_string(diagnostic.location.line) + ": " + diagnostic.message + "\n";
            for (const Note& note : diagnostic.notes)
                text += "line " + std::to_string(note.location.line) + ": " + note.message + "\n";
            text += diagnostic.detail;
        }
        return text;
    };
    return testing::Throws<Thrown>(
        testing::AllOf(testing::Property(&Error::code, code),
                       testing::ResultOf(text_without_source, testing::AllOfArray(has_pieces))));
}

} // namespace dslc::test

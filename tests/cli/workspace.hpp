// Runs the real dslc program, as a user would, in a folder of the test's own.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <sys/types.h>

namespace dslc::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

struct Outcome {
    int status = 0; ///< 128 + the signal, if one ended it.
    std::string out;
    std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// Matches a success whose standard output is this text, or fits this matcher.
testing::Matcher<Outcome> prints(const testing::Matcher<std::string>& out);

/// Matches a failure with nothing on standard output, and this text among its messages.
testing::Matcher<Outcome> fails(int status, const std::string& message);

/// A temporary folder in which `examples` leads to the project's examples, and `dslc` is on the PATH.
class Workspace {
public:
    Workspace();
    Workspace(const Workspace&) = delete;
    Workspace& operator=(const Workspace&) = delete;
    ~Workspace();

    std::filesystem::path path(const std::string& name) const { return root_ / "work" / name; }
    void write(const std::string& name, std::string_view content) const;
    std::string read(const std::string& name) const;
    /// The names in the folder but `examples`, sorted, hidden ones included.
    std::vector<std::string> files() const;

    /// Runs a line of shell script.
    Outcome shell(const std::string& line) const { return finish(start(line)); }
    /// `dslc run ARGUMENTS` on the simulator.
    Outcome simulate(const std::string& arguments) const {
        return shell("dslc run --device sim " + arguments);
    }

    pid_t start(const std::string& line) const;
    Outcome finish(pid_t process) const;

private:
    std::filesystem::path root_;
};

class InWorkspace : public testing::Test, protected Workspace {};

} // namespace dslc::test

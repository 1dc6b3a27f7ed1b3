#include "workspace.hpp"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include <sys/wait.h>
#include <unistd.h>

namespace dslc::test {
namespace {

namespace fs = std::filesystem;

std::string content_of(const fs::path& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error("can't read " + path.string());
    std::ostringstream content;
    content << file.rdbuf();
    return content.str();
}

testing::Matcher<Outcome> has_status(int status) {
    return testing::Field("status", &Outcome::status, status);
}

} // namespace

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
    return stream << "status " << outcome.status << "\nstdout: " << outcome.out
                  << "\nstderr: " << outcome.err;
}

testing::Matcher<Outcome> prints(const testing::Matcher<std::string>& out) {
    return AllOf(has_status(0), testing::Field("out", &Outcome::out, out));
}

testing::Matcher<Outcome> fails(int status, const std::string& message) {
    return AllOf(has_status(status), testing::Field("out", &Outcome::out, ""),
                 testing::Field("err", &Outcome::err, HasSubstr(message)));
}

Workspace::Workspace() {
    std::string name = fs::temp_directory_path() / "dslc-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("can't make a temporary folder");
    root_ = name;
    fs::create_directory(root_ / "work");
    fs::create_directory_symlink(fs::absolute("examples"), path("examples"));
}

Workspace::~Workspace() {
    std::error_code ignored;
    fs::remove_all(root_, ignored);
}

void Workspace::write(const std::string& name, std::string_view content) const {
    std::ofstream(path(name), std::ios::binary) << content;
}

std::string Workspace::read(const std::string& name) const { return content_of(path(name)); }

std::vector<std::string> Workspace::files() const {
    std::vector<std::string> names;
    for (const fs::directory_entry& entry : fs::directory_iterator(root_ / "work"))
        if (entry.path().filename() != "examples") names.push_back(entry.path().filename());
    std::ranges::sort(names);
    return names;
}

pid_t Workspace::start(const std::string& line) const {
    const fs::path build = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
    const std::string script =
        "PATH=$1:$PATH; cd \"$2/work\" || exit; exec </dev/null >../out 2>../err; " + line;
    const pid_t process = fork();
    if (process < 0) throw std::runtime_error("can't start a process");
    if (process == 0) {
        std::signal(SIGINT, SIG_DFL); // The tests may themselves be a background job, which ignores it.
        execl("/bin/sh", "sh", "-c", script.c_str(), "sh", build.c_str(), root_.c_str(), nullptr);
        _exit(127);
    }
    return process;
}

Outcome Workspace::finish(pid_t process) const {
    int status = 0;
    waitpid(process, &status, 0);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), content_of(root_ / "out"),
            content_of(root_ / "err")};
}

} // namespace dslc::test

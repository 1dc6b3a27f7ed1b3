// Removes each barrier from each example in turn, and runs the example's `//$ run` lines with the dslc
// program. With DSLC_MUTANTS=FOLDER the mutants and the originals stay in that folder, for
// bench/racecheck.py.
#include "support/format.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>

#include <unistd.h>

namespace dslc::sim::test {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

Lines lines_of(const fs::path& path) {
    Lines lines;
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) lines.push_back(line);
    return lines;
}

std::optional<std::string> without_barrier(std::string line) {
    for (const char* barrier : {" sync(", " sync_warp(", " sync_group("}) {
        const std::size_t start = line.find(barrier);
        if (start < line.find("//")) return line.replace(start, line.find(';', start) + 1 - start, " {}");
    }
    return std::nullopt;
}

std::string quoted_for_shell(const fs::path& path) {
    return "'" + joined(path.string(), "", [](char c) { return c == '\'' ? "'\\''" : std::string(1, c); }) +
           "'";
}

/// What the command writes to standard error if it fails; nothing if it succeeds.
std::string complaints_of(const std::string& command) {
    FILE* pipe = popen((command + " 2>&1 >/dev/null").c_str(), "r");
    if (pipe == nullptr) return "can't start " + command;
    std::string text = command + "\n";
    for (std::array<char, 256> chunk{}; std::fgets(chunk.data(), chunk.size(), pipe) != nullptr;)
        text += chunk.data();
    return pclose(pipe) == 0 ? "" : text;
}

class Mutation : public testing::Test {
protected:
    void SetUp() override { fs::create_directories(folder_); }
    void TearDown() override {
        std::error_code ignored;
        if (kept_ == nullptr) fs::remove_all(folder_, ignored);
    }

    std::string simulate(const std::string& name, const Lines& lines) const {
        constexpr std::string_view mark = "//$ run ";
        const fs::path source = folder_ / (name + ".dsl");
        std::ofstream(source) << joined(lines, "\n") << '\n';
        std::string complaints;
        int runs = 0;
        for (const std::string& line : lines) {
            if (!line.starts_with(mark)) continue;
            complaints += complaints_of(formatted("{} run {} --device sim {}", quoted_for_shell(dslc_),
                                                  quoted_for_shell(source), line.substr(mark.size())));
            ++runs;
        }
        return runs > 0 ? complaints : name + " has no '//$ run' line";
    }

private:
    const char* kept_ = std::getenv("DSLC_MUTANTS");
    fs::path folder_ =
        kept_ != nullptr ? kept_ : fs::temp_directory_path() / formatted("dslc-mutants-{}", getpid());
    fs::path dslc_ = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "dslc";
};

TEST_F(Mutation, EveryRemovedBarrierIsReported) {
    int mutants = 0;
    for (const fs::directory_entry& entry : fs::directory_iterator("examples")) {
        const fs::path& example = entry.path();
        if (example.extension() != ".dsl") continue;
        const Lines original = lines_of(example);
        EXPECT_EQ(simulate(example.stem(), original), "");
        for (std::size_t at = 0; at < original.size(); ++at) {
            const auto mutated_line = without_barrier(original[at]);
            if (!mutated_line) continue;
            Lines mutant = original;
            mutant[at] = *mutated_line;
            const std::string name = formatted("{}-without-line-{}", example.stem().string(), at + 1);
            EXPECT_THAT(simulate(name, mutant), testing::HasSubstr("[race]")) << name;
            ++mutants;
        }
    }
    EXPECT_GE(mutants, 6);
}

} // namespace
} // namespace dslc::sim::test

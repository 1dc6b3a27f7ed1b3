#include "oracle.hpp"

#include "common/files.hpp"
#include "dsl/support/format.hpp"

#include <cstdlib>
#include <fstream>
#include <set>

namespace dslc::differential {
namespace {

namespace fs = std::filesystem;

class TemporaryFolder {
public:
    TemporaryFolder() : path_((fs::temp_directory_path() / "dslc-oracle-XXXXXX").string()) {
        if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("can't make the folder " + path_);
    }
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder() {
        std::error_code ignored;
        fs::remove_all(path_, ignored);
    }
    const std::string& path() const { return path_; }

private:
    std::string path_;
};

constexpr const char* headers = "tests/differential/oracle";

std::string text_of_headers() {
    if (!fs::is_directory(headers))
        throw std::runtime_error(
            formatted("there is no folder {}; run this from the repository's root", headers));
    std::string text;
    for (const fs::path& header : std::set<fs::path>(fs::directory_iterator(headers), {}))
        text += test::read_file(header);
    return text;
}

void write_file(const fs::path& path, const std::string& bytes) {
    if (!(std::ofstream(path, std::ios::binary) << bytes << std::flush))
        throw std::runtime_error("can't write " + path.string());
}

/// A failure of either shows as output that is cut short.
std::string compile_and_run(const std::string& compiler, const std::string& source,
                            const std::string& input) {
    const TemporaryFolder folder;
    write_file(folder.path() + "/oracle.cpp", source);
    write_file(folder.path() + "/input", input);
    const std::string command = formatted(
        "{0} -I{1} '{2}/oracle.cpp' -o '{2}/oracle' && timeout 30 '{2}/oracle' <'{2}/input' >'{2}/output'",
        compiler, headers, folder.path());
    std::ignore = std::system(command.c_str());
    return test::read_file(folder.path() + "/output");
}

} // namespace

std::string oracle_source(std::span<const Sample> samples) {
    std::string programs = "#include \"language.hpp\"\n";
    std::string launches;
    for (const Sample& sample : samples) {
        const std::string space = formatted("oracle::program_{}", &sample - samples.data());
        programs += formatted("namespace {} {{ // Seed {}\n{}}}\n", space, sample.seed, sample.cuda);
        launches += formatted("    oracle::run({}::k, {}, {{{}, {}, {}}}, {}, {});\n", space, sample.grid.x,
                              sample.block.x, sample.block.y, sample.block.z, sample.dynamic_bytes,
                              sample.memory.size());
    }
    return programs + "int main() {\n" + launches + "}\n";
}

std::vector<Bytes> Oracle::results(std::span<const Sample> samples) const {
    const std::string source = oracle_source(samples);
    std::string input;
    for (const Sample& sample : samples)
        input.append(reinterpret_cast<const char*>(sample.memory.data()), sample.memory.size());

    const fs::path kept =
        cache / formatted("{:016x}", std::hash<std::string>()(compiler + text_of_headers() + source + input));
    std::string output = !cache.empty() && fs::exists(kept) ? test::read_file(kept) : "";
    if (output.size() != input.size()) {
        output = compile_and_run(compiler, source, input);
        if (output.size() != input.size()) return results_by_halves(samples);
        if (!cache.empty()) write_file(kept, output);
    }

    std::vector<Bytes> all;
    const auto* next = reinterpret_cast<const std::byte*>(output.data());
    for (const Sample& sample : samples) {
        all.emplace_back(next, next + sample.memory.size());
        next += sample.memory.size();
    }
    return all;
}

std::vector<Bytes> Oracle::results_by_halves(std::span<const Sample> samples) const {
    if (samples.size() == 1) {
        if (compile_and_run(compiler, "#include \"language.hpp\"\nint main() { puts(\"\"); }", "").empty())
            throw std::runtime_error(formatted("`{}` can't build even an empty program", compiler));
        return {Bytes()};
    }
    std::vector<Bytes> all = results(samples.first(samples.size() / 2));
    for (Bytes& later : results(samples.subspan(all.size()))) all.push_back(std::move(later));
    return all;
}

// Without -frounding-math, g++ 12 turns `0 - f32(i)` into `-f32(i)`, which is -0 where i is 0.
Oracle host_oracle(const std::string& compiler) {
    return {"the host's compiler",
            compiler + " -std=c++20 -O0 -w -pipe -fno-exceptions -ffp-contract=off -frounding-math"};
}

// Without -G, nvcc 13.0 gets some programs wrong.
Oracle gpu_oracle(const std::string& nvcc, const Device& gpu) {
    return {"nvcc", formatted("{0} -x cu -std=c++20 -G -w -fmad=false -gencode arch=compute_{1},code=sm_{1}",
                              nvcc, gpu.info().capability)};
}

} // namespace dslc::differential

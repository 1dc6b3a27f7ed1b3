// Embedding dslc: compiles a kernel, runs it on the best device there is, and checks the result.
// `./dev demo` builds this program and runs it from the repository's root.
#include <dslc/dslc.hpp>

#include <chrono>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <vector>

namespace {

// Neither is a multiple of the kernel's tile.
constexpr std::size_t rows = 100;
constexpr std::size_t cols = 70;

void show_corner(const char* name, const std::vector<float>& matrix, std::size_t width) {
    std::cout << name << '[' << matrix.size() / width << "][" << width << "] starts\n";
    for (std::size_t row = 0; row < 3; ++row) {
        for (std::size_t col = 0; col < 6; ++col) std::cout << std::setw(6) << matrix[row * width + col];
        std::cout << " ...\n";
    }
}

std::size_t count_wrong(const std::vector<float>& a, const std::vector<float>& b) {
    std::size_t wrong = 0;
    for (std::size_t row = 0; row < rows; ++row)
        for (std::size_t col = 0; col < cols; ++col) wrong += a[row * cols + col] != b[col * rows + row];
    return wrong;
}

dslc::Program compile_and_tell(const char* path) {
    const auto start = std::chrono::steady_clock::now();
    dslc::Program program = dslc::compile_file(path);
    const std::string ptx = program.ptx();
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    std::cout << "Compiled " << path << " to " << ptx.size() << " bytes of PTX in " << std::setprecision(2)
              << time.count() << " ms.\n\n"
              << std::setprecision(6);
    return program;
}

bool run_demo() {
    const dslc::Program program = compile_and_tell("examples/transpose.dsl");
    const dslc::Device device = dslc::Device::best(); // A GPU if there is one, else the simulator.
    const dslc::Kernel transpose = device.load(program).kernel("transpose");
    std::cout << dslc::to_string(dslc::map_shared(transpose.image())) << '\n';

    std::vector<float> input(rows * cols);
    std::iota(input.begin(), input.end(), 0.0F);
    const auto a = device.upload(input, {rows, cols});
    auto b = device.zeros<float>({cols, rows});

    transpose(a, b); // The extents follow from the shapes, and the grid and the block from the kernel.
    const std::vector<float> output = b.download();

    show_corner("a", input, cols);
    show_corner("b", output, rows);
    const std::size_t wrong = count_wrong(input, output);
    std::cout << "\nRan on: " << device.info().name << '\n'
              << (wrong == 0 ? "Verified: " : "FAILED: ") << output.size() - wrong << " of " << output.size()
              << " elements of b match the transpose of a.\n";
    return wrong == 0;
}

} // namespace

int main() {
    try {
        return run_demo() ? EXIT_SUCCESS : EXIT_FAILURE;
    } catch (const dslc::Error& error) {
        std::cerr << error.what() << '\n'; // With the file, the line and a caret, where there is one.
        return EXIT_FAILURE;
    }
}

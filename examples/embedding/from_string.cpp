// A kernel in a string, compiled as the program runs. So the program can choose its constants and types.
#include <dslc/dslc.hpp>

#include <cstdlib>
#include <iostream>
#include <vector>

namespace {

constexpr const char* source = R"(
    const i32 WINDOW = 2;

    kernel moving_sum<T>(const T x[n], T y[n], i32 n) block(n) grid(1) {
        extern shared T copy[n];
        i32 t = threadIdx.x;
        copy[t] = x[t];
        sync();
        T sum = 0;
        for (i32 i = max(t - WINDOW + 1, 0); i <= t; i++) sum += copy[i];
        y[t] = sum;
    })";

std::vector<double> moving_sum_of_three(const dslc::Device& device, const std::vector<double>& values) {
    const dslc::Module module = device.load(dslc::compile(source, {.defines = {{"WINDOW", "3"}}}));
    const auto x = device.upload(values);
    auto y = device.zeros<double>(x.shape());
    module.kernel("moving_sum<f64>")(x, y); // n, the block and the shared bytes follow from x.
    return y.download();
}

} // namespace

int main() {
    try {
        const dslc::Device device = dslc::Device::best(); // A GPU if there is one, else the simulator.
        const std::vector<double> sums = moving_sum_of_three(device, {1, 2, 3, 4, 5});
        std::cout << "On " << device.info().name << ", the moving sums are";
        for (const double sum : sums) std::cout << ' ' << sum;
        std::cout << '\n';
        return sums == std::vector<double>{1, 3, 6, 9, 12} ? EXIT_SUCCESS : EXIT_FAILURE;
    } catch (const dslc::Error& error) {
        std::cerr << error.what() << '\n';
        return EXIT_FAILURE;
    }
}

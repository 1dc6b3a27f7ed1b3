// Kernels compiled with the program. An error in them, or an argument of the wrong type, fails the build.
#include "particles.dsl.hpp"

#include <dslc/dslc.hpp>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <vector>

namespace {

using particles_dsl::Particle;

bool drop_particles() {
    const dslc::Device device = dslc::Device::best();
    const Particle thrown{.position = {{0, 100}}, .velocity = {{4, 0}}};
    auto particles = device.upload(std::vector<Particle>(1000, thrown));

    // The kernel runs on the device that holds its arguments, and is loaded there by the first launch.
    constexpr float seconds = 0.5F;
    particles_dsl::fall(particles, seconds);
    const dslc::Stream stream = device.create_stream();
    particles_dsl::fall({.stream = stream}, particles, seconds);

    const std::vector<Particle> fallen = particles.download();
    std::cout << "On " << device.info().name << ", the particles fell to (" << fallen[0].position[0] << ", "
              << fallen[0].position[1] << ")\n";
    const dslc::Vector<float, 2> expected{{4, 100 + 3 * particles_dsl::GRAVITY * seconds * seconds}};
    return std::ranges::all_of(fallen, [&](const Particle& one) { return one.position == expected; });
}

} // namespace

int main() {
    try {
        return drop_particles() ? EXIT_SUCCESS : EXIT_FAILURE;
    } catch (const dslc::Error& error) {
        std::cerr << error.what() << '\n';
        return EXIT_FAILURE;
    }
}

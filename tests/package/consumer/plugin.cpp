#include "particles.dsl.hpp"

#include <dslc/dslc.hpp>

float speed_after_a_second() {
    auto particles = dslc::Device::simulator().zeros<light::Particle>(1);
    light::fall(particles, 1);
    return particles.download()[0].velocity[1] *
           dslc::compile("const f32 SIGN = -1;").constant<float>("SIGN");
}

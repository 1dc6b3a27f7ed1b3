// What compiling one source costs, measured in a process of its own so that each has its own peak of memory.
#pragma once

#include "common.hpp"

#include <dslc/program.hpp>

#include <ctime>
#include <functional>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace dslc::bench {

struct CompileCost {
    double seconds = 0;   ///< Of processor time, from source to PTX or to the error.
    double megabytes = 0; ///< The peak of the whole process, the source included.
    bool compiled = false;
    bool passed_a_limit = false;
};

inline CompileCost compile_here(const std::string& source) {
    CompileCost cost;
    const std::clock_t start = std::clock();
    try {
        cost.compiled = !compile(source).ptx().empty();
    } catch (const CompileError& error) {
        cost.passed_a_limit = error.code() == "limit";
    }
    cost.seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    return cost;
}

inline CompileCost cost_of_compiling(const std::function<std::string()>& source) {
    std::array<int, 2> pipe_ends{};
    const pid_t child = pipe(pipe_ends.data()) == 0 ? fork() : -1;
    if (child < 0) throw std::runtime_error("can't start a process");
    CompileCost cost;
    if (child == 0) {
        cost = compile_here(source());
        _exit(write(pipe_ends[1], &cost, sizeof cost) == sizeof cost ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    close(pipe_ends[1]);
    const bool has_answer = read(pipe_ends[0], &cost, sizeof cost) == sizeof cost;
    close(pipe_ends[0]);
    rusage usage{};
    if (wait4(child, nullptr, 0, &usage) != child || !has_answer)
        throw std::runtime_error("the compiler crashed");
    cost.megabytes = static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
    return cost;
}

} // namespace dslc::bench

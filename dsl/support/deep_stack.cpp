#include "dsl/support/deep_stack.hpp"

#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"

#include <dslc/error.hpp>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <system_error>

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/resource.h>

namespace dslc {
namespace {

#ifndef __has_feature
#define __has_feature(name) 0 // NOLINT(bugprone-reserved-identifier): clang's, which g++ has from version 14.
#endif

/// About twice what the deepest program takes. Frames are far larger unoptimised, or under a sanitizer.
#if !defined(__OPTIMIZE__) || defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
constexpr std::size_t needed_bytes = std::size_t{48} << 20;
#else
constexpr std::size_t needed_bytes = std::size_t{6} << 20;
#endif

struct Stack {
    std::uintptr_t lowest = 0;
    std::size_t size = 0; ///< 0 if the system won't say.

    bool holds(std::uintptr_t address) const { return address - lowest < size; }
};

/// The program's name lies at the top of it.
Stack stack_of_main_thread() {
    const std::uintptr_t top = getauxval(AT_EXECFN);
    rlimit limit{};
    if (top == 0 || getrlimit(RLIMIT_STACK, &limit) != 0) return {};
    const std::size_t size = std::min<rlim_t>(limit.rlim_cur, 2 * needed_bytes);
    return {top - size, size};
}

Stack stack_of_this_thread(std::uintptr_t frame) {
    // For the main thread the C library would read the list of all mappings, which outlasts a compilation.
    if (const Stack main = stack_of_main_thread(); main.holds(frame)) return main;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
    void* lowest = nullptr;
    std::size_t size = 0;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    return {reinterpret_cast<std::uintptr_t>(lowest), size};
}

struct Task {
    const std::function<void()>& work;
    std::exception_ptr failure;
};

void* perform(void* argument) {
    Task& task = *static_cast<Task*>(argument);
    try {
        task.work();
    } catch (...) {
        task.failure = std::current_exception();
    }
    return nullptr;
}

} // namespace

bool has_deep_stack() {
    const auto frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    thread_local const Stack stack = stack_of_this_thread(frame);
    // A fiber's frames are outside its thread's stack, and nothing tells how much room it has.
    return stack.holds(frame) && frame - stack.lowest >= needed_bytes;
}

void run_on_deep_stack(const std::function<void()>& work) {
    // std::thread has no say in the size of its stack.
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 2 * needed_bytes);
    Task task{work};
    pthread_t thread{};
    const int error = pthread_create(&thread, &attributes, perform, &task);
    pthread_attr_destroy(&attributes);
    if (error != 0)
        throw CompileError(to_string(Code::limit),
                           formatted("this thread's stack is too small for the compiler, and it "
                                     "can't start another: {}",
                                     std::generic_category().message(error)));
    pthread_join(thread, nullptr);
    if (task.failure) std::rethrow_exception(task.failure);
}

} // namespace dslc

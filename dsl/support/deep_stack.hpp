// Room for the recursion of the compiler and of manifests, whatever stack its caller has.
#pragma once

#include <functional>
#include <optional>
#include <utility>

namespace dslc {

/// Whether what is left of this thread's stack holds the deepest program that the limits allow.
bool has_deep_stack();

/// Waits while a thread with such a stack does the work, and throws what that throws.
void run_on_deep_stack(const std::function<void()>& work);

/// The result of `work()`. A thread of the usual size does it itself, which costs nothing.
template <class Work>
auto with_deep_stack(Work work) {
    if (has_deep_stack()) return work();
    std::optional<decltype(work())> result;
    run_on_deep_stack([&] { result.emplace(work()); });
    return std::move(result).value();
}

} // namespace dslc

// Running a test where there is little room to recurse.
#pragma once

#include <gtest/gtest.h>

#include <functional>

#include <pthread.h>

namespace dslc::test {

/// Does the work on a thread with a stack of 512 KiB, as macOS, musl and many thread pools give.
inline void on_small_stack(std::function<void()> work) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, std::size_t{512} << 10);
    const auto start = [](void* argument) -> void* {
        EXPECT_NO_THROW((*static_cast<std::function<void()>*>(argument))());
        return nullptr;
    };
    pthread_t thread{};
    ASSERT_EQ(pthread_create(&thread, &attributes, start, &work), 0);
    pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
}

} // namespace dslc::test

#include "workers.hpp"

#include "dsl/support/format.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <memory>
#include <system_error>
#include <vector>

namespace dslc::differential {
namespace {

template <std::size_t Size>
void copy_text(std::array<char, Size>& to, std::string_view text) {
    to.at(text.copy(to.data(), Size - 1)) = '\0';
}

/// An object that forked processes share.
template <class T>
std::shared_ptr<T> make_common() {
    void* memory = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
    return {new (memory) T(), [](T* object) { munmap(object, sizeof(T)); }};
}

struct Totals {
    std::atomic<std::uint64_t> taken;
    std::atomic<int> failures;
};

std::string ending(int status) {
    if (!WIFSIGNALED(status)) return formatted("exit status {}", WEXITSTATUS(status));
    return WTERMSIG(status) == SIGALRM ? "out of time" : strsignal(WTERMSIG(status));
}

} // namespace

void Journal::begin(std::string_view work) {
    copy_text(work_, work);
    alarm(patience_);
}

void Journal::count(std::string_view name, std::uint64_t times) {
    const auto is_usable = [&](const Counter& one) { return one.count == 0 || one.name.data() == name; };
    Counter& counter = counters_.at(
        static_cast<std::size_t>(std::ranges::find_if(counters_, is_usable) - counters_.begin()));
    copy_text(counter.name, name);
    counter.count += times;
}

void Journal::fail(std::string_view report) {
    count("failures");
    ++*failures_;
    std::cout << formatted("seed {} failed: {}\n", seed_, report) << std::flush;
}

Counts Workers::run(const std::function<void(std::uint64_t, Journal&)>& work) const {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
    const std::shared_ptr<Totals> totals = make_common<Totals>();
    const auto goes_on = [&] {
        return totals->failures < max_failures &&
               (seconds == 0 || std::chrono::steady_clock::now() < deadline);
    };
    const auto serve = [&](Journal& journal) {
        try {
            for (std::uint64_t at = 0; goes_on() && (at = totals->taken++) < count;) {
                journal.seed_ = first + at;
                journal.count("seeds");
                work(journal.seed_, journal);
            }
        } catch (const std::exception& error) {
            journal.begin(formatted("{}\n{}", error.what(), journal.work_.data()));
            return EXIT_FAILURE;
        }
        return EXIT_SUCCESS;
    };
    std::map<pid_t, Journal*> running;
    const auto start = [&](Journal& journal) {
        std::cout << std::flush;
        const pid_t child = fork();
        if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
        if (child == 0) std::_Exit(serve(journal));
        running[child] = &journal;
    };

    std::vector<std::shared_ptr<Journal>> journals;
    while (std::ssize(journals) < jobs) {
        Journal& journal = *journals.emplace_back(make_common<Journal>());
        journal.patience_ = patience;
        journal.failures_ = &totals->failures;
        start(journal);
    }
    while (!running.empty()) {
        int status = 0;
        const pid_t child = wait(&status);
        if (child < 0) throw std::system_error(errno, std::generic_category(), "wait");
        const auto ended = running.extract(child);
        if (ended.empty() || status == 0) continue;
        Journal& journal = *ended.mapped();
        journal.fail(formatted("{}: {}", ending(status), journal.work_.data()));
        start(journal);
    }

    Counts counts{{"failures", 0}};
    for (const std::shared_ptr<Journal>& journal : journals)
        for (const Journal::Counter& counter : journal->counters_)
            if (counter.count > 0) counts[counter.name.data()] += counter.count;
    return counts;
}

} // namespace dslc::differential

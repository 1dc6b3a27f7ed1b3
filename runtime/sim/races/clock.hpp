// Vector clocks over all the threads of a grid.
#pragma once

#include "runtime/sim/ptx/basics.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

namespace dslc::sim {

/// Each block counts its own time, from 1, and ticks whenever one of its threads synchronises.
using Time = u32;

/// What a clock knows of one block: a time for each of a run of its threads and agents, and 0 for the rest.
struct Times {
    u32 first = 0;
    std::span<const Time> run;

    Time operator[](u32 agent) const { return agent - first < run.size() ? run[agent - first] : 0; }
    u32 end() const { return first + static_cast<u32>(run.size()); }
};

/// Beside its own times a clock carries further ones, which pass from thread to thread as those do.
enum class View : u8 {
    // Up to these times, a proxy fence for the space lies between the accesses and the point too.
    fenced_shared,
    fenced_global,
    executed,    ///< The instructions have run, but their accesses need not be visible.
    initialized, ///< The initialisations of mbarriers are visible, but nothing else need be.
    // For each scope, what came before a seq_cst fence that comes before the point.
    offered,
    // For each scope, what the next seq_cst fence acquires: an atomic read has shown that it follows another.
    promised = offered + 3,
    count = promised + 3,
};

constexpr View fenced_view(Space space) {
    return space == Space::global ? View::fenced_global : View::fenced_shared;
}
constexpr View view_at(View first, Scope scope) {
    return static_cast<View>(static_cast<u32>(first) + static_cast<u32>(scope));
}

/// For each thread of the grid, the time up to which its accesses happen before some point.
///
/// Behind a block's threads come its agents. One stands for work that ends in order, such as one thread's
/// copies, or all that signals one mbarrier. Only a wait for that work advances its time.
///
/// A clock is immutable: a trie over blocks whose unchanged parts are shared between versions. So a copy
/// is free, and a chain of N blocks that each learn all that the last one knew costs N log N, not N^2.
class Clock {
public:
    class Sieve;

    Clock() = default;
    /// Knows a run of one block's threads.
    Clock(u32 block, u32 first, std::vector<Time> times);

    Times times_of(u32 block) const {
        const Node* node = root_.get();
        for (u32 path = block; node != nullptr && !node->is_leaf(); path /= fan_out)
            node = node->children[path % fan_out].get();
        return node != nullptr && node->block == block ? Times{node->first, node->times} : Times();
    }
    bool knows(u32 block, u32 thread, Time time) const { return times_of(block)[thread] >= time; }
    /// Whether the thread is known to have got so far, visibly or not.
    bool has_run(u32 block, u32 thread, Time time) const {
        return knows(block, thread, time) || view(View::executed).knows(block, thread, time);
    }

    void join(const Clock& other) {
        if (root_ != other.root_) root_ = joined(root_, other.root_, 1);
        if (other.views_ && views_ != other.views_) views_ = joined_views(views_, other.views_);
    }
    void advance(u32 block, u32 thread, Time time);

    const Clock& view(View view) const;
    /// A clock that knows nothing, but has this one as a view.
    Clock as(View view) const;
    Clock without_views() const;
    /// All that this knows to have run, as a clock that makes none of it visible.
    Clock as_executed() const;
    /// Without what it holds on seq_cst fences of narrower scopes, or with none given, on any.
    Clock beyond(std::optional<Scope> scope) const;

    bool is_empty() const { return !root_ && !views_; }
    /// Whether the two are one and the same version.
    bool is(const Clock& other) const { return root_ == other.root_ && views_ == other.views_; }
    /// Whether this knows all that the other does. It may say no where the two have no common past.
    bool includes(const Clock& other) const;

private:
    static constexpr u32 fan_out = 4;

    struct Node;
    struct Views;
    using Link = std::shared_ptr<const Node>;
    using ViewsLink = std::shared_ptr<const Views>;

    /// A leaf stands as high as it can: a clock that knows one block is just its leaf.
    struct Node {
        u32 block = 0;
        u32 first = 0;
        std::vector<Time> times;
        Time earliest = 0, latest = 0; ///< Of `times`. They settle most comparisons at once.
        std::array<Link, fan_out> children;

        bool is_leaf() const { return !times.empty(); }
        bool covers(const Node& other) const;
    };

    /// `place` is the value of the digit of a block's number that chooses a child at this depth.
    static Link joined(const Link& a, const Link& b, u32 place);
    static Link joined_leaves(const Link& a, const Link& b);
    static ViewsLink joined_views(const ViewsLink& a, const ViewsLink& b);

    Link root_;
    ViewsLink views_;
};

/// Takes from clocks what they know of blocks that no longer matter. Parts that they shared stay shared.
class Clock::Sieve {
public:
    explicit Sieve(std::function<bool(u32 block)> matters) : matters_(std::move(matters)) {}

    void sift(Clock& clock);
    u64 nodes_kept() const { return nodes_kept_; }

private:
    Link sifted(const Link& node);

    std::function<bool(u32)> matters_;
    std::unordered_map<Link, Link> shared_nodes_;
    u64 nodes_kept_ = 0;
};

} // namespace dslc::sim

// Vector clocks over all the threads of a grid.
#pragma once

#include "sim/basics.hpp"

#include <memory>
#include <span>
#include <vector>

namespace dslc::sim {

/// Each block counts its own time, from 1, and ticks whenever one of its threads synchronises.
using Time = u32;

/// Under this number a clock keeps a further set of times for a block: those up to which a proxy fence for
/// this space, too, lies between the accesses and the point.
constexpr u32 fenced_view_of(u32 block, Space space) {
    return ~block ^ (space == Space::global ? 1U << 30 : 0);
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
    Clock() = default;
    /// Knows some threads of one block. `times` covers whole warps.
    Clock(u32 block, std::vector<Time> times);

    /// The times of the block's first threads, in whole warps. Nothing is known of the others.
    std::span<const Time> times_of(u32 block) const {
        const Node* node = root_.get();
        for (u32 path = block; node != nullptr && !node->is_leaf(); path /= fan_out)
            node = node->children[path % fan_out].get();
        return node != nullptr && node->block == block ? std::span(node->times) : std::span<const Time>();
    }

    bool knows(u32 block, u32 thread, Time time) const {
        const auto times = times_of(block);
        return thread < times.size() && times[thread] >= time;
    }

    void join(const Clock& other) {
        if (root_ != other.root_) root_ = joined(root_, other.root_, 1);
    }
    void advance(u32 block, u32 thread, Time time);

    /// The same times as those of fenced views.
    Clock fenced(Space space) const;

    /// Whether the two are one and the same version.
    bool is(const Clock& other) const { return root_ == other.root_; }

private:
    static constexpr u32 fan_out = 4;

    struct Node;
    using Link = std::shared_ptr<const Node>;

    /// A leaf stands as high as it can: a clock that knows one block is just its leaf.
    struct Node {
        u32 block = 0;
        std::vector<Time> times;
        Time earliest = 0, latest = 0; ///< Of `times`. They settle most comparisons at once.
        std::array<Link, fan_out> children;

        bool is_leaf() const { return !times.empty(); }
    };

    /// `place` is the value of the digit of a block's number that chooses a child at this depth.
    static Link joined(const Link& a, const Link& b, u32 place);
    static Link joined_leaves(const Link& a, const Link& b);
    void add_fenced(const Link& node, Space space);

    Link root_;
};

} // namespace dslc::sim

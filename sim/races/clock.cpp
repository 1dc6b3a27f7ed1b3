#include "sim/races/clock.hpp"

#include <algorithm>

namespace dslc::sim {
namespace {

bool covers(const std::vector<Time>& a, const std::vector<Time>& b) {
    if (a.size() < b.size()) return false;
    u32 behind = 0; // Counted with no early exit, so that the loop vectorises.
    for (std::size_t at = 0; at < b.size(); ++at) behind += a[at] < b[at] ? 1 : 0;
    return behind == 0;
}

} // namespace

Clock::Clock(u32 block, std::vector<Time> times) {
    if (times.empty()) return;
    const Time earliest = std::ranges::min(times), latest = std::ranges::max(times);
    root_ = std::make_shared<const Node>(Node{block, std::move(times), earliest, latest});
}

void Clock::advance(u32 block, u32 thread, Time time) {
    if (knows(block, thread, time)) return;
    std::vector<Time> times((thread / warp_size + 1) * std::size_t{warp_size});
    times[thread] = time;
    join(Clock(block, std::move(times)));
}

Clock Clock::fenced(Space space) const {
    Clock views;
    views.add_fenced(root_, space);
    return views;
}

void Clock::add_fenced(const Link& node, Space space) {
    if (!node) return;
    const bool is_view = has(node->block, 31);
    if (node->is_leaf() && !is_view) join(Clock(fenced_view_of(node->block, space), node->times));
    for (const Link& child : node->children) add_fenced(child, space);
}

Clock::Link Clock::joined_leaves(const Link& a, const Link& b) {
    if (b->earliest >= a->latest && b->times.size() >= a->times.size()) return b;
    if (a->earliest >= b->latest && a->times.size() >= b->times.size()) return a;
    if (covers(b->times, a->times)) return b;
    if (covers(a->times, b->times)) return a;
    std::vector<Time> times = a->times;
    times.resize(std::max(times.size(), b->times.size()));
    for (std::size_t at = 0; at < b->times.size(); ++at) times[at] = std::max(times[at], b->times[at]);
    return Clock(a->block, std::move(times)).root_;
}

Clock::Link Clock::joined(const Link& a, const Link& b, u32 place) {
    if (a == b || !a) return b;
    if (!b) return a;
    if (a->is_leaf() && b->is_leaf() && a->block == b->block) return joined_leaves(a, b);

    const Link none;
    const auto child = [&](const Link& node, u32 digit) -> const Link& {
        if (!node->is_leaf()) return node->children[digit];
        return node->block / place % fan_out == digit ? node : none;
    };
    Node node;
    for (u32 digit = 0; digit < fan_out; ++digit)
        node.children[digit] = joined(child(a, digit), child(b, digit), place * fan_out);
    if (node.children == b->children) return b;
    if (node.children == a->children) return a;
    return std::make_shared<const Node>(std::move(node));
}

} // namespace dslc::sim

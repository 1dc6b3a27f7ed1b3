#include "runtime/sim/races/clock.hpp"

#include <algorithm>

namespace dslc::sim {

struct Clock::Views {
    std::array<Clock, static_cast<std::size_t>(View::count)> clocks;

    Clock& operator[](View view) { return clocks[static_cast<std::size_t>(view)]; }
    bool is(const Views& other) const {
        return std::ranges::equal(clocks, other.clocks,
                                  [](const Clock& a, const Clock& b) { return a.is(b); });
    }
    /// These, as new ones only if they differ from the old.
    ViewsLink replacing(const ViewsLink& old) {
        if (is(*old)) return old;
        return is({}) ? nullptr : std::make_shared<const Views>(std::move(*this));
    }
};

Clock::Clock(u32 block, u32 first, std::vector<Time> times) {
    if (times.empty()) return;
    const Time earliest = std::ranges::min(times), latest = std::ranges::max(times);
    root_ = std::make_shared<const Node>(Node{block, first, std::move(times), earliest, latest});
}

void Clock::advance(u32 block, u32 thread, Time time) {
    if (!knows(block, thread, time)) join(Clock(block, thread, {time}));
}

const Clock& Clock::view(View view) const {
    static const Clock nothing;
    return views_ ? views_->clocks[static_cast<std::size_t>(view)] : nothing;
}

Clock Clock::as(View view) const {
    if (is_empty()) return {};
    auto views = std::make_shared<Views>();
    (*views)[view] = *this;
    Clock holder;
    holder.views_ = std::move(views);
    return holder;
}

Clock Clock::without_views() const {
    Clock bare;
    bare.root_ = root_;
    return bare;
}

Clock Clock::as_executed() const {
    Clock executed = without_views();
    executed.join(view(View::executed));
    return executed.as(View::executed);
}

Clock Clock::beyond(std::optional<Scope> scope) const {
    if (!views_ || scope == Scope::block) return *this;
    Views views = *views_;
    for (const Scope narrower : {Scope::block, Scope::cluster, Scope::device})
        if (!scope || narrower < *scope)
            views[view_at(View::offered, narrower)] = views[view_at(View::promised, narrower)] = {};
    Clock rest = without_views();
    rest.views_ = views.replacing(views_);
    return rest;
}

bool Clock::includes(const Clock& other) const {
    Clock both = other;
    both.join(*this);
    return both.is(*this);
}

bool Clock::Node::covers(const Node& other) const {
    if (first > other.first || first + times.size() < other.first + other.times.size()) return false;
    if (earliest >= other.latest) return true;
    const Time* own = times.data() + (other.first - first);
    u32 behind = 0; // Counted with no early exit, so that the loop vectorises.
    for (std::size_t at = 0; at < other.times.size(); ++at) behind += own[at] < other.times[at] ? 1 : 0;
    return behind == 0;
}

Clock::Link Clock::joined_leaves(const Link& a, const Link& b) {
    if (b->latest >= a->latest && b->covers(*a)) return b;
    if (a->latest >= b->latest && a->covers(*b)) return a;
    const u32 first = std::min(a->first, b->first);
    std::vector<Time> times(std::max(a->first + a->times.size(), b->first + b->times.size()) - first);
    std::ranges::copy(a->times, times.begin() + (a->first - first));
    Time* rest = times.data() + (b->first - first);
    for (std::size_t at = 0; at < b->times.size(); ++at) rest[at] = std::max(rest[at], b->times[at]);
    return Clock(a->block, first, std::move(times)).root_;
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

Clock::ViewsLink Clock::joined_views(const ViewsLink& a, const ViewsLink& b) {
    if (!a) return b;
    Views views = *a;
    for (std::size_t at = 0; at < views.clocks.size(); ++at) views.clocks[at].join(b->clocks[at]);
    return views.is(*b) ? b : views.replacing(a);
}

void Clock::Sieve::sift(Clock& clock) {
    clock.root_ = sifted(clock.root_);
    if (!clock.views_) return;
    Views views = *clock.views_;
    for (Clock& view : views.clocks) sift(view);
    clock.views_ = views.replacing(clock.views_);
}

Clock::Link Clock::Sieve::sifted(const Link& node) {
    if (!node || (node->is_leaf() && !matters_(node->block))) return nullptr;
    if (const auto found = shared_nodes_.find(node); found != shared_nodes_.end()) return found->second;
    Node rest;
    std::ranges::transform(node->children, rest.children.begin(),
                           [&](const Link& child) { return sifted(child); });
    Link result = rest.children == node->children    ? node
                  : rest.children == Node().children ? nullptr
                                                     : std::make_shared<const Node>(std::move(rest));
    nodes_kept_ += result ? 1 : 0;
    if (node.use_count() > (result == node ? 2 : 1)) shared_nodes_.emplace(node, result);
    return result;
}

} // namespace dslc::sim

#include "dsl/prove/faults/inquiry.hpp"

namespace dslc::prover {
namespace {

constexpr int effort_for_lemmas = 1;

} // namespace

Inquiry::Inquiry(Trace& events, const Launch& launches, const Claim& claimed, Solver& decider,
                 std::function<void()> poller)
    : trace(events), launch(launches), claim(claimed), terms(*launches.terms), solver(decider),
      poll(std::move(poller)) {
    TermList same_thread, same_block;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        same_thread.push_back(
            equal(launch.thread.at(axis), twin_of(launch.thread.at(axis), to_other_thread_)));
        same_block.push_back(
            equal(launch.block_index.at(axis), twin_of(launch.block_index.at(axis), to_other_block_)));
    }
    are_two_threads_ = !all_of(terms, same_thread);
    are_two_blocks_ = !all_of(terms, same_block);
    for (const Loop& loop : trace.loops) {
        twin_of(loop.counter, to_other_trips_);
        to_last_trip_.emplace_back(loop.counter, loop.last);
    }
}

Term Inquiry::twin_of(Term variable, Substitution& to_twin) {
    const Term twin = terms.variable(variable->range, varies::in_twin);
    to_twin.set(variable, twin);
    return twin;
}

std::size_t common_depth(const std::vector<std::size_t>& a, const std::vector<std::size_t>& b) {
    return static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
}

/// Of a loop that has ended, what was known in its last trip still is.
Term Inquiry::after_loops(std::size_t fact, std::size_t depth) {
    Term holds = trace.facts[fact].holds;
    const std::vector<std::size_t>& loops = trace.facts[fact].loops;
    for (std::size_t inner = loops.size(); inner-- > depth;) holds = to_last_trip_[loops[inner]](holds);
    return holds;
}

Term Inquiry::known_at(const Point& point, Term guard) {
    Term& known = facts_[{point.facts, point.loops, guard->id}];
    if (known.exists()) return known;
    poll();
    TermList all{launch.contract, launch.is_inside, guard};
    for (std::size_t number = 0; number < point.facts; ++number) {
        const Fact& fact = trace.facts[number];
        const std::size_t depth = common_depth(fact.loops, point.loops);
        if (fact.is_check && (depth < fact.loops.size() || !relative_to(fact.guard, guard).is_true()))
            continue;
        // The last trip of a `parallel for` may have fallen to another thread.
        const auto is_shared = [&](std::size_t loop) { return trace.loops[loop].team.exists(); };
        if ((fact.holds->variance & varies::with_threads) != 0 &&
            std::ranges::any_of(std::span(fact.loops).subspan(depth), is_shared))
            continue;
        all.push_back(after_loops(number, depth));
    }
    return known = all_of(terms, std::move(all));
}

void Inquiry::set_fact(std::size_t number, Term holds) {
    trace.facts[number].holds = holds;
    std::erase_if(facts_, [&](const auto& entry) { return std::get<0>(entry.first) > number; });
}

bool Inquiry::proves(Term known, Term holds) {
    poll();
    return solver.decide(known, !holds, effort_for_lemmas).is_impossible();
}

void Inquiry::doubt(Code code, const Point& point, const std::string& reason) {
    Obligation obligation;
    obligation.code = code;
    obligation.origin = point.origin;
    obligation.known = terms.truth(true);
    obligation.faults.push_back(obligation.known);
    obligation.reason = reason;
    obligation.has_witness = false;
    demand(std::move(obligation));
}

bool Inquiry::wants_any(Code code, const std::vector<Code>& others) const {
    return wants(code) || std::ranges::any_of(others, [&](Code other) { return wants(other); });
}

void Inquiry::demand(Obligation obligation) {
    if (!wants_any(obligation.code, obligation.supports)) return;
    if (std::ranges::any_of(obligation.faults, [](Term fault) { return fault.is_false(); })) return;
    const auto [entry, is_new] = demanded_.try_emplace(
        {static_cast<std::uint32_t>(obligation.code), obligation.known->id, obligation.faults.back()->id},
        obligations.size());
    if (is_new) return obligations.push_back(std::move(obligation));
    std::vector<Code>& supports = obligations[entry->second].supports;
    for (const Code code : obligation.supports)
        if (std::ranges::count(supports, code) == 0) supports.push_back(code);
}

} // namespace dslc::prover

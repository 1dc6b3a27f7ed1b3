// The words for a launch that does not end: where its threads wait, or where its warps stood when it was
// stopped.
#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"
#include "runtime/sim/report/draft.hpp"

#include <algorithm>
#include <map>

namespace dslc::runtime::simulated {
namespace {

using sim::Party;

constexpr std::size_t most_deadlock_notes = 8;
constexpr std::size_t most_runs_of_warps = 8; ///< In one note.

/// Whether it waits for a phase of an mbarrier that has ended.
bool is_lapped(const Party& party) {
    return party.awaited_phase && party.mbarrier &&
           *party.awaited_phase < static_cast<sim::s64>(party.mbarrier->phase);
}

std::string deadlock_cure(const std::vector<Party>& parties) {
    const auto any_waits_in = [&](sim::Wait wait) {
        return std::ranges::count(parties, wait, &Party::wait) > 0;
    };
    if (std::ranges::any_of(parties, is_lapped))
        return "a wait tells phases apart by their parity alone, so it must come before the next phase ends; "
               "wait() for the right phase, and arrive() on an mbarrier that the next phase's signaller "
               "waits for";
    if (any_waits_in(sim::Wait::registers))
        return "a warpgroup can grow only by the registers that the others of its block give up; shrink "
               "those further, or grow less";
    if (any_waits_in(sim::Wait::warpgroup))
        return "all 128 threads of a warpgroup must make the same call together";
    if (any_waits_in(sim::Wait::mbarrier))
        return "a phase ends when it has had the arrivals that mbarrier_init() counts, and all their bytes; "
               "check that count, the phase waited for, and that no arrive() or copy is left out";
    if (any_waits_in(sim::Wait::loop)) return "no thread that can still run will end the loop";
    if (any_waits_in(sim::Wait::warp_operation))
        return "every lane of a mask must make the same call with the same mask; pass the mask of those that "
               "do. For sync_group() and arrive_group(), that is the whole warp";
    if (any_waits_in(sim::Wait::cluster))
        return "every thread of the cluster that has not returned must reach a sync_cluster()";
    return "a barrier needs as many threads as it counts, all naming the same barrier; sync_group() also "
           "waits for "
           "warps that have returned";
}

/// "warps 0 to 3 of block (0, 0, 0), 5 lanes of warp 2 of block (1, 0, 0)".
std::string warps_text(const std::vector<Party>& warps) {
    const auto continues = [](const Party& a, const Party& b) {
        return a.thread.block == b.thread.block && a.thread.warp + 1 == b.thread.warp &&
               a.threads == sim::warp_size && b.threads == sim::warp_size;
    };
    std::vector<std::string> runs;
    std::size_t next = 0;
    while (next < warps.size() && runs.size() < most_runs_of_warps) {
        const Party& first = warps[next++];
        while (next < warps.size() && continues(warps[next - 1], warps[next])) ++next;
        const sim::u32 from = first.thread.warp, to = warps[next - 1].thread.warp;
        const std::string part =
            first.threads < sim::warp_size ? counted(first.threads, "lane") + " of " : "";
        runs.push_back(
            formatted("{}{} of block ({})", part,
                      from == to ? formatted("warp {}", from) : formatted("warps {} to {}", from, to),
                      joined(first.thread.block, ", ")));
    }
    if (next < warps.size()) runs.push_back("and " + counted(warps.size() - next, "more warp"));
    return joined(runs, ", ");
}

class StandstillReport : Draft {
public:
    using Draft::Draft;

    Diagnostic write() {
        fault_.kind == sim::FaultKind::deadlock ? deadlock() : step_limit();
        return std::move(report_);
    }

private:
    std::string waiting_text(const Party& party) const {
        std::string text = thread_text(party.thread);
        if (party.wait == sim::Wait::barrier)
            text += " waits at this barrier";
        else if (party.wait == sim::Wait::warp_operation)
            text += " waits here for other lanes of its mask";
        else if (party.wait == sim::Wait::cluster)
            text += " waits here for the rest of its cluster";
        else if (party.wait == sim::Wait::warpgroup)
            text += " waits here for the rest of its warpgroup";
        else if (party.wait == sim::Wait::registers)
            text += " waits here for registers";
        else if (is_lapped(party))
            text += formatted(" waits for phase {} of the mbarrier {}, which has gone on to phase {}",
                              party.awaited_phase.value(), element_of(party.access.value()),
                              party.mbarrier.value().phase);
        else if (party.mbarrier)
            text += formatted(" waits on the mbarrier {}, whose {}", element_of(party.access.value()),
                              phase_text(*party.mbarrier));
        else if (party.access)
            text += formatted(" waits for {} to change", element_of(*party.access));
        else
            text += " repeats this loop with nothing changing";
        if (party.threads == 1) return text;
        return formatted("{}, as {} {}", text, party.threads == 2 ? "does" : "do",
                         counted(party.threads - 1, "other thread"));
    }

    void deadlock() {
        error(Code::deadlock, "the kernel can never finish: " + waiting_text(party_));
        for (std::size_t at = 1; at < std::min(fault_.parties.size(), most_deadlock_notes); ++at)
            note_at(fault_.parties[at], waiting_text(fault_.parties[at]));
        note(deadlock_cure(fault_.parties));
    }

    void step_limit() {
        report_ = {.code = to_string(Code::step_limit),
                   .message = formatted("kernel '{}' was stopped after {}, which is the limit",
                                        scene_.image.contract.name, counted(fault_.value, "step")),
                   .location = scene_.image.contract.location};
        // By the line in the kernel, then by that in what it calls.
        std::map<std::pair<std::vector<int>, bool>, std::vector<Party>> places;
        for (const Party& party : fault_.parties) {
            std::vector<int> lines;
            for (const contract::Frame& frame : frames_at(scene_.image, party.line))
                lines.insert(lines.begin(), frame.location.line);
            const bool runs =
                party.wait == sim::Wait::nothing || (party.wait == sim::Wait::loop && !party.access);
            places[{lines, runs}].push_back(party);
        }
        for (const auto& [place, warps] : places)
            note_at(warps.front(),
                    formatted("{} here: {}", place.second ? "running" : "waiting", warps_text(warps)));
        const auto poller = std::ranges::find_if(
            fault_.parties, [](const Party& party) { return party.wait == sim::Wait::loop && party.access; });
        if (poller != fault_.parties.end())
            note(formatted("{} polls {}", thread_text(poller->thread), element_of(poller->access.value())));
        note("a step is one instruction of one warp; if the kernel is only long, raise the limit");
    }
};

} // namespace

Diagnostic report_standstill(const Scene& scene, const sim::Fault& fault) {
    return StandstillReport(scene, fault).write();
}

} // namespace dslc::runtime::simulated

// The words for each fault: what happened, to which element, in which threads, and what would mend it.
#include "dsl/support/codes.hpp"
#include "dsl/support/format.hpp"
#include "runtime/backend/fault.hpp"
#include "runtime/sim/report/draft.hpp"

#include <dslc/error.hpp>

#include <algorithm>
#include <cstring>
#include <set>
#include <tuple>

namespace dslc::runtime::simulated {
namespace {

using sim::Access;
using sim::AccessKind;
using sim::FaultKind;
using sim::Party;
using sim::Space;

/// Where an access lies against a run of bytes that does not hold it: "starting 8 bytes past the end of".
std::string relation_to(sim::Address address, sim::Address start, std::uint64_t bytes) {
    if (address < start) return formatted("starting {} before", counted(start - address, "byte"));
    if (address - start < bytes) return "across the end of";
    if (address - start == bytes) return "just past the end of";
    return formatted("starting {} past the end of", counted(address - start - bytes, "byte"));
}

std::string race_cure(const Party& later, const Party& earlier, bool share_cluster) {
    const Access &a = later.access.value(), &b = earlier.access.value();
    const bool are_rivals = a.union_tag != b.union_tag && a.union_tag != 0 && b.union_tag != 0;
    const bool are_atomic = is_atomic(a.kind) && is_atomic(b.kind) && !are_rivals;
    if (are_atomic && share_cluster)
        return "an atomic with scope.block is not atomic for other blocks; use scope.cluster";
    if (are_atomic)
        return "an atomic with scope.block or scope.cluster is not atomic for other blocks; use scope.device";
    if (earlier.missed_barrier)
        return "that thread returned before the barrier, which therefore does not order its accesses; "
               "move its return to after that same sync(), with an 'if' around the work that it skips";
    if (later.line == earlier.line && is_store(a.kind) && is_store(b.kind))
        return "let just one thread write it, give each thread an element of its own, or use an atomic";
    if (later.thread.block != earlier.thread.block && share_cluster)
        return "put a sync_cluster() between the two accesses";
    if (later.thread.block != earlier.thread.block)
        return "sync() does not reach across blocks; make both accesses atomic, hand the data over with "
               "order.release and order.acquire (or a fence() on each side of an atomic), or use two "
               "launches";
    const std::string_view or_atomic =
        !are_rivals && (is_atomic(a.kind) || is_atomic(b.kind)) ? ", or make both atomic" : "";
    if (later.thread.warp == earlier.thread.warp)
        return formatted(
            "put a sync() between the two accesses{}; these two threads share a warp, which "
            "need not run in lockstep, but sync_warp() will do only if no such pair spans two warps",
            or_atomic);
    return formatted("put a sync() between the two accesses{}", or_atomic);
}

class FaultReport : Draft {
public:
    using Draft::Draft;

    Diagnostic write() {
        switch (fault_.kind) {
        case FaultKind::race: race(); break;
        case FaultKind::dependent_iterations: dependent_iterations(); break;
        case FaultKind::team_disagrees: team_disagrees(); break;
        case FaultKind::uninitialized: uninitialized(); break;
        case FaultKind::unordered_first_store: unordered_first_store(); break;
        case FaultKind::dead_local: dead_local(); break;
        case FaultKind::foreign_pointer: foreign_pointer(); break;
        case FaultKind::unordered_meeting: unordered_meeting(); break;
        case FaultKind::bad_shuffle_width: bad_shuffle_width(); break;
        case FaultKind::out_of_bounds: out_of_bounds(); break;
        case FaultKind::misaligned: misaligned(); break;
        case FaultKind::wrong_space: wrong_space(); break;
        case FaultKind::shared_escape: shared_escape(); break;
        case FaultKind::divergent_barrier: divergent_barrier(); break;
        case FaultKind::barrier_ids_vary: barrier_ids_vary(); break;
        case FaultKind::bad_barrier_id:
        case FaultKind::bad_barrier_count:
        case FaultKind::barrier_counts_vary: bad_barrier(); break;
        case FaultKind::caller_outside_mask: caller_outside_mask(); break;
        case FaultKind::source_outside_mask:
        case FaultKind::source_exited:
        case FaultKind::source_absent: inactive_source(); break;
        case FaultKind::trap: error(Code::assertion, who_ + " runs a trap instruction"); break;
        default: throw InternalError("the simulator found a fault that it has no words for");
        }
        return std::move(report_);
    }

private:
    void race() {
        const Party& earlier = fault_.parties.at(1);
        error(Code::race, formatted("{} {} {} in a race with another thread", who_, verb_of(access().kind),
                                    element_of(access())));
        note_at(earlier, formatted("{} {} {} here, and nothing orders the two", thread_text(earlier.thread),
                                   verb_of(earlier.access.value().kind),
                                   fault_.value != 0 ? "another value to it" : "it"));
        const auto arrays = scene_.arrays.holding(access().space, access().address);
        note_union();
        if (arrays.size() > 1 && access().space != Space::shared)
            note(formatted("the arguments overlap: {} is also {}", element_of(access()),
                           arrays[1]->element_at(access().address, access().size)));
        if (party_.thread.block == earlier.thread.block && party_.is_in_iteration) return note_independence();
        if (party_.thread.block == earlier.thread.block && is_update_of(earlier))
            return note("both threads update it, and one update would be lost; use an atomic such as "
                        "atomic_add, or give each thread an element of its own");
        if (party_.thread.block != earlier.thread.block && scene_.image.contract.is_cooperative &&
            !earlier.missed_barrier)
            return note("put a sync_grid() between the two accesses, or make both atomic");
        note(race_cure(party_, earlier, are_in_one_cluster(party_, earlier)));
        if (party_.thread.block == earlier.thread.block && uses_relaxed_atomics())
            note("if a lock or a flag is meant to order them, take it with order.acquire and give it up with "
                 "order.release: relaxed atomics order nothing");
        note_other_means();
        if (party_.thread.block == earlier.thread.block && !earlier.missed_barrier)
            note_barrier_between(earlier);
    }

    void note_independence() {
        note("the iterations of a 'parallel for' run in any order, and so do those of other teams; split it "
             "into "
             "two loops, reduce into a local variable, or use an atomic");
    }

    void dependent_iterations() {
        const Party& earlier = fault_.parties.at(1);
        error(Code::race, formatted("{} {} {} in a race with another iteration of its 'parallel for'", who_,
                                    verb_of(access().kind), element_of(access())));
        note_at(earlier, formatted("that iteration {} it here", verb_of(earlier.access.value().kind)));
        note_independence();
    }

    void team_disagrees() {
        const Party& earlier = fault_.parties.at(1);
        error(Code::divergent_barrier, who_ + " disagrees with its team on what this 'parallel for' covers");
        note_at(earlier, formatted("{} has come {}", thread_text(earlier.thread),
                                   earlier.line == party_.line
                                       ? "with other bounds, or another value in a variable that it uses"
                                       : "to this loop instead"));
        note("the threads that share a loop must agree on its bounds and on the variables that it reads; "
             "'parallel(32) for' gives each warp a loop of its own");
    }

    /// For a kernel that orders its threads by other means than barriers.
    void note_other_means() {
        const auto has_any = [&](auto is_one) { return std::ranges::any_of(scene_.kernel.code, is_one); };
        if (has_any([](const sim::Instruction& one) { return one.role == sim::Role::mbarrier_wait; }))
            note("if an mbarrier is meant to order them, the first thread must arrive() after its access, or "
                 "meet "
                 "one that does at a barrier, and the second must wait() for that phase before its own");
        if (has_any([](const sim::Instruction& one) {
                return one.role == sim::Role::fence && one.semantics.acquires != one.semantics.releases;
            }))
            note(
                "check which way each fence faces: order.release goes before the atomic that hands over, and "
                "order.acquire after the one that takes over");
    }

    /// Whether the two accesses are the read and the write of one `x += ...`.
    bool is_update_of(const Party& earlier) const {
        const SourceLocation a = frames_at(scene_.image, party_.line).front().location;
        const SourceLocation b = frames_at(scene_.image, earlier.line).front().location;
        return is_store(access().kind) != is_store(earlier.access.value().kind) && a.file == b.file &&
               a.line == b.line && a.column == b.column && !uses_relaxed_atomics();
    }

    bool uses_relaxed_atomics() const {
        return std::ranges::any_of(scene_.kernel.code, [](const sim::Instruction& instruction) {
            const sim::Semantics& order = instruction.semantics;
            return instruction.combine != nullptr && instruction.memory.can_acquire && !order.acquires &&
                   !order.releases && !instruction.leads_to_stop;
        });
    }

    /// The line in the kernel's own body, whatever calls lead on from it.
    int kernel_line(std::uint32_t ptx_line) const {
        return frames_at(scene_.image, ptx_line).back().location.line;
    }

    /// Whoever sees a barrier between the two lines needs to be told why it is not enough.
    void note_barrier_between(const Party& earlier) {
        const auto [first, last] = std::minmax({kernel_line(party_.line), kernel_line(earlier.line)});
        for (const sim::Instruction& instruction : scene_.kernel.code) {
            const int line = instruction.role == sim::Role::barrier ? kernel_line(instruction.line) : 0;
            if (line <= first || line >= last) continue;
            return note_at(
                {instruction.line},
                formatted("this barrier does not separate them; in a loop, another is needed after "
                          "line {}, before the next round reaches line {}",
                          last, first));
        }
    }

    void overwritten(const Party& writer) {
        error(Code::uninitialized, formatted("{} {} {}, whose bytes hold another member of its union", who_,
                                             verb_of(access().kind), element_of(access())));
        note_at(writer, formatted("they were last written here, as {}", element_of(writer.access.value())));
        note("the members of a union take turns; write this one again first, or if both are needed at once, "
             "put them in one 'struct { ... }' in the union");
    }

    void uninitialized() {
        if (fault_.parties.size() > 1) return overwritten(fault_.parties[1]);
        error(Code::uninitialized, formatted("{} {} {}, which no thread of its block has written", who_,
                                             verb_of(access().kind), element_of(access())));
        if (access().engine != sim::Engine::thread)
            return note(
                access().engine == sim::Engine::wgmma
                    ? "a wgmma reads the whole of its tiles; fill all of them first"
                    : "a TMA store reads all of its tile that lies inside the array; fill that first");
        if (report_.location.file.starts_with("std/"))
            return note("every thread of the block must make this call; let those with nothing to add pass a "
                        "neutral value rather than return");
        const auto arrays = scene_.arrays.holding(Space::shared, access().address, access().union_tag);
        report_.notes.push_back({!arrays.empty() ? arrays[0]->location : SourceLocation(),
                                 "shared memory starts undefined in every block; write it first, and put a "
                                 "sync() before other threads read it"});
    }

    void unordered_first_store() {
        error(Code::uninitialized, formatted("{} {} {}, and nothing orders that after its first store", who_,
                                             verb_of(access().kind), element_of(access())));
        note("shared memory starts undefined, and atomics come in any order; put a sync() after the store");
    }

    void dead_local() {
        error(Code::out_of_bounds,
              formatted("{} {} a local variable that no longer exists", who_, verb_of(access().kind)));
        note("a pointer to a local variable is valid until the braces that declare the variable end; declare "
             "it "
             "further out, or pass its value");
    }

    void foreign_pointer() {
        if (access().space == Space::local) {
            error(Code::out_of_bounds, formatted("{} {} through a pointer to another thread's local variable",
                                                 who_, verb_of(access().kind)));
            return note("in each thread that address means the thread's own memory; pass the value, or put "
                        "it in shared memory");
        }
        error(Code::shared_escape,
              formatted("{} {} through a pointer that another block made to its shared memory", who_,
                        verb_of(access().kind)));
        note("in each block that address means the block's own memory; pass an index, or within a cluster "
             "use peer()");
    }

    /// The place of an address that is in no local variable or constant table.
    std::string stray_from_variables(const sim::Segment& segment) const {
        const auto nearest =
            std::ranges::min_element(segment.variables, {}, [&](const sim::Variable& variable) {
                return distance_from(access().address, variable.address, variable.size);
            });
        if (nearest == segment.variables.end()) return "at an address that is in no array";
        return formatted("{} {} of {}", relation_to(access().address, nearest->address, nearest->size),
                         memory_name(access().space), counted(nearest->size, "byte"));
    }

    std::string stray_place(const NamedArray* array) const {
        constexpr sim::Address near_null = 1 << 16;
        const sim::Address address = access().address;
        if (access().space == Space::local) return stray_from_variables(scene_.kernel.local);
        if (access().space == Space::constant) return stray_from_variables(scene_.kernel.constants);
        if (access().space == Space::parameter) return stray_from_variables(scene_.kernel.parameters);
        if (access().space == Space::global && address < near_null) return "through a null pointer";
        if (array == nullptr) return formatted("at the address {:#x}, which is in no live array", address);
        if (!array->strides.empty() && array->spans(address) && array->spans(address + access().size - 1))
            return formatted("in a gap between the rows of '{}'", array->name);
        return formatted("{} '{}'", relation_to(address, array->address, array->bytes), array->name);
    }

    void out_of_bounds() {
        const NamedArray* array = scene_.arrays.nearest(access().space, access().address);
        error(Code::out_of_bounds, formatted("{} {} {} {}", who_, verb_of(access().kind),
                                             counted(access().size, "byte"), stray_place(array)));
        if (array == nullptr || array->element->size == 0) return;
        if (!array->strides.empty())
            return report_.notes.push_back(
                {array->location,
                 formatted("'{}' has the strides ({}) in bytes, and the pointer is at byte {}",
                           array->declaration(), joined(array->strides, ", "),
                           static_cast<std::int64_t>(access().address - array->address))});
        const auto step = static_cast<std::int64_t>(array->element->size);
        const auto offset = static_cast<std::int64_t>(access().address - array->address);
        const std::int64_t index = (offset < 0 ? offset - step + 1 : offset) / step;
        report_.notes.push_back(
            {array->location, formatted("'{}' has {}, and the pointer is at element {}", array->declaration(),
                                        counted(array->bytes / array->element->size, "element"), index)});
    }

    void misaligned() {
        Access start = access();
        start.size = 1;
        error(Code::misaligned,
              formatted("{} {} {} at {}, which lies {} past a multiple of {}", who_, verb_of(start.kind),
                        counted(access().size, "byte"), element_of(start),
                        counted(start.address % access().size, "byte"), access().size));
        note(formatted("an access must be aligned to its whole size; declare the array align({}) and keep to "
                       "offsets that are multiples of it, or use narrower accesses",
                       access().size));
    }

    void wrong_space() {
        error(Code::address_space,
              formatted("{} {} {}", who_, verb_of(access().kind), memory_name(access().space)));
        note(access().space == Space::shared ? "atomics on vectors work on global memory alone"
             : is_atomic(access().kind)      ? "atomics work on global and shared memory alone"
                                             : "it is read-only; copy it to a local variable first");
    }

    void shared_escape() {
        error(Code::shared_escape,
              formatted("{} stores a pointer to shared memory in {}", who_, element_of(access())));
        note("a shared pointer is valid only in its own block; store an index, or the data itself");
    }

    void divergent_barrier() {
        const Party& earlier = fault_.parties.at(1);
        error(Code::divergent_barrier,
              who_ + " reaches this barrier while others of its block wait at another");
        note_at(earlier, thread_text(earlier.thread) + " waits here");
        note("all threads that have not returned must reach the same sync(), by the same chain of calls; "
             "move it out of the condition");
    }

    void barrier_ids_vary() {
        error(Code::divergent_barrier,
              formatted("{} names barrier {}, while other lanes of its warp name barrier {}", who_,
                        fault_.value, fault_.mask));
        note("a barrier counts whole warps, so all the lanes of one must give the same id");
    }

    void bad_barrier() {
        const auto value = static_cast<std::int32_t>(fault_.value);
        const std::string count = value == 0 ? "the whole block" : formatted("{} threads", value);
        const std::string what =
            fault_.kind == FaultKind::bad_barrier_id
                ? formatted("barrier {}, but a block has only 0 to 15", value)
            : fault_.kind == FaultKind::bad_barrier_count
                ? formatted("a barrier for {} threads, which is no positive multiple of 32", value)
                : formatted("a barrier for {}, while others wait at that barrier with another count", count);
        error(Code::divergent_barrier, formatted("{} waits at {}", who_, what));
    }

    void unordered_meeting() {
        const Party& earlier = fault_.parties.at(1);
        const bool is_same_warp = earlier.thread.warp == party_.thread.warp;
        error(Code::race,
              formatted("warp {} of block ({}) reaches a barrier for {} threads, and may count towards an "
                        "earlier meeting there",
                        party_.thread.warp, joined(party_.thread.block, ", "), fault_.value));
        note_at(earlier,
                is_same_warp
                    ? std::string("the same warp has arrived here for that meeting, which has not ended")
                    : formatted("warp {} arrives here for that meeting, and nothing orders the two",
                                earlier.thread.warp));
        note("a barrier opens for whichever warps come first; give each group an id of its own, and let a "
             "warp that "
             "only arrives wait at a second barrier before it arrives again");
    }

    void bad_shuffle_width() {
        error(Code::inactive_lane,
              formatted("{} shuffles with a width of {}, which is no power of two from 1 to 32", who_,
                        static_cast<std::int32_t>(fault_.value)));
    }

    void caller_outside_mask() {
        error(Code::inactive_lane,
              formatted("{} is lane {}, and calls a warp operation whose mask {:#010x} leaves it out", who_,
                        party_.thread.lane, fault_.mask));
        note("add the lane to the mask, or let only the lanes of the mask make the call");
    }

    void inactive_source() {
        const std::string why = fault_.kind == FaultKind::source_absent ? "the block has no thread for"
                                : fault_.kind == FaultKind::source_exited
                                    ? "has returned"
                                    : formatted("is not in the mask {:#010x}", fault_.mask);
        error(Code::inactive_lane, formatted("{} is lane {}, and shuffles from lane {}, which {}", who_,
                                             party_.thread.lane, fault_.value, why));
        const Party& user = fault_.parties.at(1);
        note_at(user, formatted("the value is undefined, and {} acts on it here", thread_text(user.thread)));
        note(fault_.kind == FaultKind::source_absent
                 ? "make the block a multiple of 32 threads, or keep the source lanes within it"
             : fault_.kind == FaultKind::source_exited
                 ? "let every lane take part in the shuffle, with a neutral value, before any returns"
                 : "add the source lane to the mask, or choose another source or width");
    }
};

Diagnostic report_recorded(const Scene& scene, const sim::Fault& fault) {
    contract::FaultRecord record;
    std::memcpy(static_cast<void*>(&record), fault.record.data(),
                std::min(sizeof record, fault.record.size()));
    return decode_fault(scene.image, record).diagnostics().front();
}

Diagnostic report_fault(const Scene& scene, const sim::Fault& fault) {
    if (fault.kind == FaultKind::recorded) return report_recorded(scene, fault);
    if (auto report = report_call_fault(scene, fault)) return std::move(*report);
    if (auto report = report_grid_fault(scene, fault)) return std::move(*report);
    if (fault.kind == FaultKind::deadlock || fault.kind == FaultKind::step_limit)
        return report_standstill(scene, fault);
    if (auto report = report_async_fault(scene, fault)) return std::move(*report);
    return FaultReport(scene, fault).write();
}

/// The places that a report names, in any order.
std::set<std::tuple<std::string, int, int>> places_in(const Diagnostic& report) {
    std::set places{std::tuple(report.location.file, report.location.line, report.location.column)};
    for (const Note& note : report.notes)
        if (note.location.line != 0)
            places.emplace(note.location.file, note.location.line, note.location.column);
    return places;
}

} // namespace

std::vector<Diagnostic> report_faults(const Scene& scene, const std::vector<sim::Fault>& faults) {
    std::vector<Diagnostic> reports;
    std::set<std::pair<std::string, decltype(places_in({}))>> told;
    for (const sim::Fault& fault : faults)
        if (Diagnostic report = report_fault(scene, fault);
            told.emplace(report.code, places_in(report)).second)
            reports.push_back(std::move(report));
    return reports;
}

} // namespace dslc::runtime::simulated

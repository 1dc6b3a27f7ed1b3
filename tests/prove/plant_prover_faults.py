#!/usr/bin/env python3
"""Plants faults in a copy of the prover, and reports the first seed on which the campaign catches each.

Run it from the repository's root, after `./dev test`.
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "differential"))

from plant_faults import Fault, build, hunt

ARITHMETIC = "dsl/prove/terms/arithmetic.cpp"
NUMBER = "dsl/prove/model/number.cpp"
MEMORY = "dsl/prove/model/memory.cpp"
WARPS = "dsl/prove/model/warps.cpp"
LOOPS = "dsl/prove/model/loops.cpp"
RECURRENCE = "dsl/prove/model/recurrence.cpp"
ORDER = "dsl/prove/faults/order.cpp"
CONFLICTS = "dsl/prove/faults/conflicts.cpp"
MEETINGS = "dsl/prove/faults/meetings.cpp"
PHASES = "dsl/prove/faults/phases.cpp"
PROGRESS = "dsl/prove/faults/progress.cpp"
UNWRITTEN = "dsl/prove/faults/unwritten.cpp"

# One fault a line, however long.
# ruff: noqa: E501
# fmt: off
FAULTS = [
    Fault("division rounds down", ARITHMETIC, "-quotient(-a, by)", "quotient(a, by)"),
    Fault("a remainder is never negative", ARITHMETIC, "-modulo(-a, by)", "modulo(a, by)"),
    Fault("unsigned arithmetic does not wrap", NUMBER, "wrapped(term, Interval::of_unsigned(bits))", "term"),
    Fault("narrowing does not wrap", NUMBER, "wrapped(a_.term, Interval::of(inst_.scalar))", "a_.term"),
    Fault("an unsigned comparison passes negative numbers", NUMBER, "a_.term >= 0 && a_.term + gap <= b_.term", "a_.term + gap <= b_.term"),
    Fault("xor with a constant is or", "dsl/prove/terms/bitwise.cpp", "with_ones - masked(a, mask)", "with_ones"),
    Fault("rows of any length are a row apart", "dsl/prove/solver/lemmas.cpp", "a + stride <= b", "a + stride < b"),
    Fault("a variable that some trips skip is a sum", RECURRENCE, "varies(step)", "false"),
    Fault("a loop ends a trip early", RECURRENCE, "std::min(recurrence_.last_trip, trip)", "std::min(recurrence_.last_trip, trip > 0 ? trip - 1 : trip)"),
    Fault("a guessed invariant is only tried at the start", "dsl/prove/faults/invariants.cpp", "&Guess::in_next_trip", "&Guess::in_this_trip"),
    Fault("a loop leaves local arrays alone", LOOPS, "locals_[region] = {locals_[region].is_alive}", "locals_[region]"),
    Fault("written memory keeps its value", MEMORY, "symbol = terms_.symbol(loaded_range(scalar))", "arguments.clear(), symbol"),
    Fault("a shuffle's source is always there", WARPS, "is_present(source)", "terms_.truth(true)"),
    Fault("a shuffle gives the lane's own value", WARPS, "at_lane(word.term, source)", "word.term"),
    Fault("a barrier under a condition is always passed", ORDER, "way && second(passed.occurrence.condition)", "way"),
    Fault("a thread that returns is ordered by later barriers", ORDER, "first(passes_another_barrier(*first.point, meeting.kind))", "terms_.truth(true)"),
    Fault("a warp's barrier orders the block", ORDER, "equal(partner(meeting.team), met(meeting.team))", "terms_.truth(true)"),
    Fault("a wait covers one group more", ORDER, "group_ < occurrence.to_trips(wait.groups)", "group_ <= occurrence.to_trips(wait.groups)"),
    Fault("threads race only within one trip", ORDER, "inquiry.in_other_trips(term)", "term"),
    Fault("atomics of any scope span blocks", CONFLICTS, "spans_blocks(a.scope) && spans_blocks(b.scope)", "true"),
    Fault("accesses overlap only if they start together", CONFLICTS, "within(gap, {1 - a.size, b.size - 1})", "equal(gap, 0)"),
    Fault("two threads store the same value", CONFLICTS, "twin(b.values[lane])", "b.values[lane]"),
    Fault("a pointer stays in its row", CONFLICTS, "inquiry_.proves(inquiry_.known_at(access.point), all_of(terms_, bounds))", "true"),
    Fault("threads make the same trips", MEETINGS, "check(*point, partners, terms_.truth(true), is_block)", "Attendance::all"),
    Fault("a write under a condition always happens", UNWRITTEN, "to_writer(all_of(terms_, conditions))", "to_writer(all_of(terms_, TermList(conditions.begin() + 1, conditions.end())))"),
    Fault("a writer makes every trip", UNWRITTEN, "order_.reaches_trip(number)", "terms_.truth(true)"),
    Fault("a read sees only the first store", "dsl/prove/faults/reads.cpp", "std::ssize(sources) - 1", "0"),
    Fault("a wait covers the next phase too", PHASES, "phase.number <= known.number", "phase.number <= known.number + 1"),
    Fault("a phase has room for any arrivals", PHASES, "arrivals <= counts_.at(arrival.region)", "terms_.truth(true)"),
    Fault("no wait falls a phase behind", PHASES, "!any_of(terms_, holds_back)", "terms_.truth(false)"),
    Fault("a phase ends with fewer arrivals", PROGRESS, "count < phases_.expected_by(wait.region)", "count <= 0"),
    Fault("waits form no cycle", PROGRESS, "lead.first >= 0", "false"),
    Fault("TMA needs no proxy fence", CONFLICTS, "!needs_fence(earlier, later)", "true"),
    Fault("TMA stores overlap only if they start together", CONFLICTS, "within(a.box[axis].first - twin(b.box[axis].first), {1 - a.box[axis].count, b.box[axis].count - 1})", "equal(a.box[axis].first, twin(b.box[axis].first))"),
    Fault("a group of any size meets", "dsl/prove/faults/teams.cpp", "std::ssize(threads) != count->number", "false"),
]
# fmt: on


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to prove_campaign.")
    parser.add_argument("--build", default="build", help="the build folder")
    options, others = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        program = build(options.build, Path(folder), "prove_campaign", FAULTS, "dsl/prove")
        return hunt([str(program), *others], FAULTS)


if __name__ == "__main__":
    sys.exit(main())

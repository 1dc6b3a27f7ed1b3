#include "dsl/prove/faults/teams.hpp"

namespace dslc::prover {

std::optional<std::map<Int128, std::vector<int>>> threads_by(const Launch& launch, Term condition, Term key) {
    if (!launch.is_of_thread(condition) || !launch.is_of_thread(key) ||
        !std::ranges::all_of(launch.block, [](Term size) { return size.is_constant(); }))
        return std::nullopt;
    Evaluator evaluator(std::array{condition, key});
    std::map<Int128, std::vector<int>> teams;
    for (int thread = 0; thread < launch.threads()->number; ++thread) {
        Int128 rest = thread;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            evaluator.set(launch.thread.at(axis),
                          launch.thread.at(axis).is_constant() ? 0 : rest % launch.block.at(axis)->number);
            rest /= launch.block.at(axis)->number;
        }
        if (!evaluator.run()) return std::nullopt;
        if (evaluator[condition] != 0) teams[evaluator[key]].push_back(thread);
    }
    return teams;
}

const Point* irregular_group(const Trace& trace, const Launch& launch) {
    std::map<Int128, std::vector<int>> owners;
    for (const Meeting& meeting : trace.meetings) {
        if (meeting.kind != Meeting::Kind::group_barrier) continue;
        const auto teams = threads_by(launch, meeting.is_member, meeting.team);
        const Term count = meeting.uniform[0];
        if (!teams || !count.is_constant()) return &meeting.point;
        for (const auto& [id, threads] : *teams) {
            // The barrier of the block has the id 0.
            if (id == 0 || std::ssize(threads) != count->number ||
                owners.try_emplace(id, threads).first->second != threads)
                return &meeting.point;
            for (std::size_t place = 0; place < threads.size(); ++place)
                if (threads[place] != threads[place - place % lanes_in_warp] / lanes_in_warp * lanes_in_warp +
                                          static_cast<int>(place % lanes_in_warp))
                    return &meeting.point;
        }
    }
    return nullptr;
}

} // namespace dslc::prover

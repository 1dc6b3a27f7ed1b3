#include "runtime/sim/machine/fault_log.hpp"

#include <algorithm>
#include <iterator>

namespace dslc::sim {

void FaultLog::add(Fault fault) {
    fault.cluster = cluster_;
    std::set<u32> lines;
    for (const Party& party : fault.parties) lines.insert(party.line);
    if (fault.kind == FaultKind::recorded) lines = {static_cast<u32>(fault.value)};
    if (seen_.emplace(fault.kind, std::move(lines)).second) faults_.push_back(std::move(fault));
}

std::vector<Fault> FaultLog::faults() const {
    // A read that came before the write it races with found its bytes unwritten, which is no further fault.
    const auto is_side_of_race = [&](const Fault& fault) {
        return fault.kind == FaultKind::uninitialized && std::ranges::any_of(seen_, [&](const auto& other) {
                   return (other.first == FaultKind::race || other.first == FaultKind::async_hazard) &&
                          other.second.contains(fault.parties[0].line);
               });
    };
    std::vector<Fault> distinct;
    std::ranges::remove_copy_if(faults_, std::back_inserter(distinct), is_side_of_race);
    return distinct;
}

} // namespace dslc::sim

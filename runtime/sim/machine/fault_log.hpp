// The faults of one launch: just the first, or each distinct one if the launch keeps going.
#pragma once

#include "runtime/sim/machine/fault.hpp"

#include <set>

namespace dslc::sim {

class FaultLog {
public:
    explicit FaultLog(bool keeps_going) : keeps_going_(keeps_going) {}

    bool keeps_going() const { return keeps_going_; }
    /// The faults to come are this cluster's.
    void turn_to(u32 cluster) { cluster_ = cluster; }
    /// Keeps the fault, unless one of its kind has been at the same lines.
    void add(Fault fault);
    /// In the order in which they were found.
    std::vector<Fault> faults() const;

private:
    bool keeps_going_;
    u32 cluster_ = 0;
    std::vector<Fault> faults_;
    std::set<std::pair<FaultKind, std::set<u32>>> seen_;
};

} // namespace dslc::sim

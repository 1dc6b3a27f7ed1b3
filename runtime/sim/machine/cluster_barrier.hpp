// The barrier for all the live threads of a cluster, at which a thread first arrives and later waits.
#pragma once

#include "runtime/sim/code/kernel.hpp"
#include "runtime/sim/races/ordering.hpp"

namespace dslc::sim {

class Cluster;

class ClusterBarrier {
public:
    explicit ClusterBarrier(Cluster& cluster) : cluster_(cluster) {}

    void start();
    void arrive(Warp& warp, const Instruction& instruction, Mask lanes);
    void wait(Warp& warp, Mask lanes);
    /// Ends the phase if it lacks no thread that is still live.
    void settle();
    u64 state_hash() const;

private:
    struct Lanes {
        Mask arrived = 0; ///< In this phase.
        Mask free = 0;    ///< Their phase has ended, and they have yet to wait.
        Mask waiting = 0;
    };

    Lanes& lanes_of(const Warp& warp);

    Cluster& cluster_;
    std::vector<Lanes> lanes_;      ///< For each warp of the cluster. Empty until a thread comes.
    std::vector<Meeting> meetings_; ///< For each block.
    Clock known_;                   ///< What the last phase hands over.
    bool has_arrivals_ = false;
};

} // namespace dslc::sim

// Tables such as the starts of segments, of which each thread or block assumes that its own entry is at most
// the next. If none between two threads is left out, all the entries between theirs are in order.
#pragma once

#include "dsl/prove/faults/order.hpp"

namespace dslc::prover {

class OrderedTables {
public:
    explicit OrderedTables(Inquiry& inquiry);

    /// What follows for the thread of the trace and any second one of the launch.
    Term between(const Renaming& twin) const;

private:
    /// Two applications of one function, whose arguments are a constant apart.
    struct Table {
        Term guard;
        Term entry;
        Term next;
    };

    bool has_no_gap(const Table& table);

    Inquiry& inquiry_;
    std::vector<Table> tables_;
};

} // namespace dslc::prover

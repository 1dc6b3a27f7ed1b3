// mapa and barrier.cluster.
#include "runtime/sim/machine/cluster.hpp"
#include "runtime/sim/code/decoder.hpp"
#include "runtime/sim/instructions/lanewise.hpp"

#include <algorithm>

namespace dslc::sim {
namespace {
namespace clusters {

/// It keeps the window of a generic address. A rank that no block has faults when it is used.
u64 map_address(u64 address, u32 rank, u64 window) {
    constexpr u32 largest_rank = 126;
    return (address & window) | in_block_of_rank(address, std::min(rank, largest_rank));
}

void decode_mapa(Decoder& decoder) {
    const bool is_generic = !decoder.take("shared::cluster");
    const ptx::Type type = decoder.take_type();
    decoder.expect_operands(3);
    const u64 window = is_generic ? ~u64{0xffffffff} : 0;
    decoder.compute(row_of<map_address>.run, {decoder.destination(0), decoder.source(1, type),
                                              decoder.source(2, word_type), decoder.constant(window)});
}

void arrive(Warp& warp, const Instruction& instruction, Mask lanes) {
    warp.block().cluster().barrier().arrive(warp, instruction, lanes);
}

void wait(Warp& warp, const Instruction&, Mask lanes) { warp.block().cluster().barrier().wait(warp, lanes); }

} // namespace clusters
} // namespace

void decode_cluster_barrier(Decoder& decoder) {
    decoder.expect_operands(0);
    decoder.take("aligned");
    if (decoder.take("arrive")) {
        const bool releases = decoder.take_one_of({"release", "relaxed"}) != "relaxed";
        decoder.emit(clusters::arrive).semantics.releases = releases;
    } else {
        decoder.require({"wait"});
        decoder.take("acquire");
        decoder.emit(clusters::wait).role = Role::cluster_wait;
    }
}

void add_cluster_rows(InstructionTable& table) { table.add("mapa", clusters::decode_mapa); }

} // namespace dslc::sim

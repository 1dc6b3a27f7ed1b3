#include "emit/cluster_order.hpp"

#include "dsl/ir/views.hpp"

#include <algorithm>

namespace dslc::emit {

std::set<std::int64_t> find_cluster_mbarriers(const ir::Function& function, const ir::LiveCode& live,
                                              std::span<const Parameter> parameters) {
    using ir::Op;
    std::set<std::int64_t> remote;
    bool may_conflict = function.context().touches_multicast_tiles;
    bool reads_global = false;
    bool stores_tiles = false;
    for (ir::Value value = ir::Function::first(); value != function.last(); ++value) {
        if (!live[value]) continue;
        const ir::Inst& inst = function[value];
        const bool may_be_global = ir::may_be_global(inst.space);
        switch (inst.op) {
        case Op::arrive:
            if (inst.scope == ir::Scope::cluster) remote.insert(inst.as<ir::view::Arrive>().array);
            break;
        case Op::store:
        case Op::atomic: may_conflict = may_conflict || may_be_global; break;
        case Op::peer: may_conflict = may_conflict || inst.space == ir::Space::generic; break;
        case Op::await:
            may_conflict = may_conflict || inst.as<ir::view::Await>().queue == ir::Queue::tma_stores;
            break;
        case Op::assembly: may_conflict = true; break;
        case Op::load: reads_global = reads_global || may_be_global; break;
        case Op::copy_async: reads_global = true; break;
        case Op::tma_store: stores_tiles = true; break;
        default: break;
        }
    }
    const bool may_read_stored = std::ranges::any_of(parameters, [](const Parameter& parameter) {
        return parameter.is_tensor_map() && !parameter.is_const && !parameter.is_restrict;
    });
    if (!may_conflict && !(reads_global && stores_tiles && may_read_stored)) remote.clear();
    return remote;
}

} // namespace dslc::emit

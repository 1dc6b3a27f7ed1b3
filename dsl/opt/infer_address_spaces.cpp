// The builder already sees through `to_generic` at an access. This pass makes that visible where a pointer
// goes through an argument or a result: the address goes through instead, and becomes generic again
// afterwards.
#include "dsl/analysis/provenance.hpp"
#include "dsl/opt/passes.hpp"
#include "dsl/opt/rewriter.hpp"

namespace dslc::opt {
namespace {

using Provenances = std::vector<analysis::Provenance>;

class SpaceInference : public Rewriter {
public:
    SpaceInference(const ir::Function& function, const ir::LiveCode& live, const Provenances& provenance)
        : Rewriter(function, live, no_family), provenance_(provenance) {}

private:
    Value into_merge(Value merge, Value old) override {
        return b_.from_generic(provenance_[index(merge)].space, map(old));
    }
    Value out_of_merge(Value merge, Value value) override {
        return b_.to_generic(provenance_[index(merge)].space, value);
    }

    const Provenances& provenance_;
};

} // namespace

void infer_address_spaces(Subject& subject) {
    const ir::Function& function = subject.function();
    const ir::LiveCode& live = subject.live();
    const Provenances provenance = analysis::find_provenance(function, live);
    Values read_only_loads;
    bool merges_pointers = false;
    for (Value value = ir::Function::first(); value != function.last(); ++value) {
        if (!live[value]) continue;
        if (function[value].op == Op::load && !function[value].has(ir::flag::read_only) &&
            provenance[index(function.as<ir::view::Load>(value).address)].is_read_only)
            read_only_loads.push_back(value);
        merges_pointers = merges_pointers || (provenance[index(value)].space != ir::Space::generic &&
                                              ir::is_merge(function, value));
    }
    for (const Value load : read_only_loads) subject.edit()[load].flags |= ir::flag::read_only;
    // A checked build keeps pointers in 64 bits, so that one that strays far can't wrap back into its array.
    if (merges_pointers && !subject.function().context().is_checked)
        subject.replace(SpaceInference(subject.function(), subject.live(), provenance).run());
}

} // namespace dslc::opt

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
        : Rewriter(function, live), provenance_(provenance) {}

private:
    Value into_merge(Value merge, Value value) override {
        return b_.from_generic(provenance_[index(merge)].space, value);
    }
    Value out_of_merge(Value merge, Value value) override {
        return b_.to_generic(provenance_[index(merge)].space, value);
    }

    const Provenances& provenance_;
};

} // namespace

void infer_address_spaces(ir::Function& function) {
    const ir::LiveCode live(function);
    const Provenances provenance = analysis::find_provenance(function, live);
    bool merges_pointers = false;
    for (Value value = ir::Function::first(); value != function.last(); ++value) {
        if (!live[value]) continue;
        if (function[value].op == Op::load && provenance[index(function.operand(value, 0))].is_read_only)
            function[value].flags |= ir::flag::read_only;
        merges_pointers = merges_pointers || (provenance[index(value)].space != ir::Space::generic &&
                                              ir::is_merge(function, value));
    }
    // A checked build leaves 64-bit pointers whole, so that one that strays far is still seen to.
    if (merges_pointers && !function.context().is_checked)
        function = SpaceInference(function, live, provenance).run();
}

} // namespace dslc::opt

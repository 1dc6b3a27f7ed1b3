// The builder already sees through `to_generic` at an access. This pass makes that visible where a pointer
// goes through an argument or a result: the address goes through instead, and becomes generic again
// afterwards.
#include "dsl/analysis/provenance.hpp"
#include "dsl/opt/passes.hpp"
#include "dsl/opt/rewriter.hpp"

namespace dslc::opt {
namespace {

class SpaceInference : public Rewriter {
public:
    SpaceInference(const ir::Function& function, const ir::Liveness& live)
        : Rewriter(function, live), provenance_(analysis::find_provenance(function, live)) {}

    bool has_work() const {
        for (Value value = ir::Function::first(); value != source_.last(); ++value)
            if (live_[value] && (is_read_only_load(value) ||
                                 (ir::is_merge(source_, value) && space_of(value) != ir::Space::generic)))
                return true;
        return false;
    }

private:
    /// A checked build leaves 64-bit pointers whole, so that one that strays far is still seen to.
    ir::Space space_of(Value merge) const {
        return source_.context().is_checked ? ir::Space::generic : provenance_[index(merge)].space;
    }

    bool is_read_only_load(Value value) const {
        return source_[value].op == Op::load && provenance_[index(source_.operand(value, 0))].is_read_only;
    }

    Value into_merge(Value merge, Value value) override { return b_.from_generic(space_of(merge), value); }
    Value out_of_merge(Value merge, Value value) override { return b_.to_generic(space_of(merge), value); }

    void visit(Value value) override {
        ir::Inst inst = source_[value];
        if (is_read_only_load(value)) inst.flags |= ir::flag::read_only;
        copy(value, inst);
    }

    std::vector<analysis::Provenance> provenance_;
};

} // namespace

void infer_address_spaces(ir::Function& function) {
    const ir::Liveness live(function);
    SpaceInference inference(function, live);
    if (inference.has_work()) function = inference.run();
}

} // namespace dslc::opt

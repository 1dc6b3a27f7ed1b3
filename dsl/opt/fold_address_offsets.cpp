#include "dsl/opt/address_folder.hpp"
#include "dsl/opt/passes.hpp"
#include "dsl/opt/rewriter.hpp"

namespace dslc::opt {
namespace {

class OffsetFolder : public Rewriter {
public:
    OffsetFolder(const ir::Function& function, const ir::LiveCode& live)
        : Rewriter(function, live, no_family) {}

private:
    void visit(Value value) override {
        ir::Inst inst = source_[value];
        if (!AddressFolder::applies_to(inst)) return copy(value, inst);
        const Value base = addresses_.fold(inst, map(source_.as<ir::view::Access>(value).address));
        copy(value, inst, base);
    }

    AddressFolder addresses_{b_};
};

} // namespace

void fold_address_offsets(Subject& subject) {
    if (!subject.has_folded_addresses())
        subject.replace(OffsetFolder(subject.function(), subject.live()).run());
}

} // namespace dslc::opt

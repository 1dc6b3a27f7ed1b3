// What a checked build does when a check fails. The first thread to fail fills the module's fault record, and
// every failing thread exits: `trap` would leave the whole process without a usable GPU.
#include "emit/body.hpp"

#include "dsl/support/format.hpp"

#include <cstddef>

namespace dslc::emit {
namespace {

using contract::FaultRecord;
using ir::Type;

std::string record_field(std::size_t offset) {
    return formatted("[{}+{}]", contract::fault_record_symbol, offset);
}
std::string handler_label(std::size_t site) { return formatted("$fault_{}", site); }

} // namespace

void BodyEmitter::emit_check(ir::Value check) {
    checks_.push_back(check);
    out_.op(Guard{in_register(function_.as<view::Check>(check).holds), false}, "bra",
            handler_label(checks_.size()));
    wind_down_.note_way_out();
}

void BodyEmitter::emit_fault_handlers() {
    if (checks_.empty()) return;
    const Operand site = out_.new_register(Type::i32);
    std::vector<Operand> numbers;
    for (const ir::Value check : checks_) {
        const ir::Inst& inst = function_[check];
        const auto failed = function_.as<view::Check>(check);
        const ir::Site& reported = function_.context().sites[failed.site];
        body_.fault_sites.push_back({reported.code, reported.message, inst.origin});
        out_.label(handler_label(body_.fault_sites.size()));
        locate(check);
        out_.move(site, Operand::i32(static_cast<ir::Bits>(body_.fault_sites.size())));
        for (std::size_t number = 0; number < failed.numbers.size(); ++number) {
            if (number == numbers.size()) numbers.push_back(out_.new_register(Type::i64));
            const Operand held = use(failed.numbers[number]);
            out_.op(held.type == Type::i32 && !held.is_constant ? "cvt.s64.s32" : "mov.b64", numbers[number],
                    held);
        }
        out_.op("bra", "$fault");
    }

    const Operand word = out_.new_register(Type::i32);
    const Operand is_taken = out_.new_register(Type::pred);
    out_.set_origin(0);
    out_.label("$fault");
    out_.op("atom.relaxed.gpu.global.cas.b32", word, record_field(offsetof(FaultRecord, site)), "0", site);
    out_.op("setp.ne.u32", is_taken, word, "0");
    out_.op(Guard{is_taken}, "bra", WindDown::exit_label);
    for (std::size_t axis = 0; axis < 6; ++axis) {
        static_assert(offsetof(FaultRecord, thread) == offsetof(FaultRecord, block) + 12);
        out_.op("mov.u32", word, formatted("%{}.{}", axis < 3 ? "ctaid" : "tid", "xyz"[axis % 3]));
        out_.op("st.global.u32", record_field(offsetof(FaultRecord, block) + 4 * axis), word);
    }
    for (std::size_t number = 0; number < numbers.size(); ++number)
        out_.op("st.global.u64", record_field(offsetof(FaultRecord, values) + 8 * number), numbers[number]);
    if (wind_down_.is_active()) out_.op("fence.acq_rel.gpu");
    wind_down_.write_exit();
}

} // namespace dslc::emit

#include "dsl/prove/model/survey.hpp"

#include "dsl/analysis/points_to.hpp"

namespace dslc::prover {
namespace {

using ir::Op;
using ir::Value;

class Slicer {
public:
    Slicer(const opt::Subject& code, const analysis::PointsTo& points_to, const Claim& claim)
        : function_(code.function()), live_(code.live()), points_to_(points_to), claim_(claim),
          matters_(function_.size()) {}

    std::vector<bool> run() && {
        for (Value value = ir::Function::first(); value != function_.last(); ++value) start_from(value);
        while (!pending_.empty()) {
            const Value value = pending_.back();
            pending_.pop_back();
            follow(value);
        }
        return std::move(matters_);
    }

private:
    void mark(Value value) {
        if (value == Value::none || matters_[index(value)] || ir::is_float(function_[value].type)) return;
        matters_[index(value)] = true;
        pending_.push_back(value);
    }

    void start_from(Value value) {
        const Op op = function_[value].op;
        if (ir::is_access(op) || op == Op::if_then || op == Op::repeat || op == Op::load_matrices ||
            op == Op::store_matrices || op == Op::check_pointer)
            mark(function_.operand(value, 0));
        if (op == Op::store) stores_.push_back(value);
        if (op == Op::shuffle) mark(function_.as<ir::view::Shuffle>(value).mask);
        if (op == Op::vote) mark(function_.as<ir::view::Vote>(value).mask);
        if (op == Op::barrier || op == Op::mark || op == Op::wgmma || ir::is_asynchronous(op))
            for (const Value operand : function_.operands(value)) mark(operand);
        if (op != Op::check) return;
        const auto check = function_.as<ir::view::Check>(value);
        if (!claim_.skipped.contains(code_of(function_.context().sites[check.site]))) mark(check.holds);
    }

    void follow(Value value) {
        if (ir::is_merge(function_, value))
            return live_.for_each_source(value, [&](Value source) { mark(source); });
        const ir::Inst& inst = function_[value];
        if (inst.op == Op::result) return mark(inst.as<ir::view::Phi>().owner);
        for (const Value operand : function_.operands(value)) mark(operand);
        if (inst.op != Op::load || inst.space == ir::Space::global) return;
        std::erase_if(stores_, [&](Value store) {
            if (!may_meet(store, value)) return false;
            for (const Value stored : function_.as<ir::view::Store>(store).values) mark(stored);
            return true;
        });
    }

    bool may_meet(Value store, Value load) const {
        const auto written = function_.as<ir::view::Access>(store);
        const auto read = function_.as<ir::view::Access>(load);
        const std::optional<std::size_t> to = points_to_[written.address].only();
        const std::optional<std::size_t> from = points_to_[read.address].only();
        if (to && from) return to == from;
        return written.space == read.space || written.space == ir::Space::generic ||
               read.space == ir::Space::generic;
    }

    const ir::Function& function_;
    const ir::LiveCode& live_;
    const analysis::PointsTo& points_to_;
    const Claim& claim_;
    std::vector<bool> matters_;
    std::vector<Value> pending_;
    std::vector<Value> stores_;
};

/// Whether an `asm` can only compute its results.
bool is_computation(const ir::Assembly& assembly) {
    return !assembly.mentions({"[",    "bar",  "sync",  "exit",   "trap",  "bra",        "brx",
                               "call", "ret",  "elect", "wgmma",  "cp.",   "setmaxnreg", "tcgen05",
                               "shfl", "vote", "brkpt", "alloca", "stack", "griddep"});
}

} // namespace

Code code_of(const ir::Site& site) {
    for (const Code code : proved_faults)
        if (to_string(code) == site.code) return code;
    return site.is_assumed ? Code::assumption : Code::deadlock;
}

std::string_view unfollowed(const ir::Function& function, Value value) {
    const ir::Inst& inst = function[value];
    switch (inst.op) {
    case Op::tma_load: return inst.as<ir::view::TmaLoad>().multicast != 0 ? "multicasts" : "";
    case Op::peer: return "the shared memory of other blocks";
    case Op::assembly:
        return is_computation(function.context().assemblies[inst.as<ir::view::Assembly>().number])
                   ? ""
                   : "an 'asm' that may touch memory or other threads";
    case Op::barrier: {
        const ir::Barrier kind = inst.as<ir::view::Barrier>().kind;
        return kind == ir::Barrier::pass      ? "'arrive_group'"
               : kind == ir::Barrier::cluster ? "cluster barriers"
                                              : "";
    }
    default: return "";
    }
}

Survey survey(const opt::Subject& code, const Claim& claim) {
    const ir::Function& function = code.function();
    const analysis::PointsTo points_to(function, code.live());
    Survey result{Slicer(code, points_to, claim).run(), std::vector<bool>(function.context().arrays.size())};
    for (Value value = ir::Function::first(); value != function.last(); ++value) {
        const ir::Inst& inst = function[value];
        result.has_pipelines = result.has_pipelines || inst.op == Op::arrive ||
                               !unfollowed(function, value).empty() ||
                               (inst.op == Op::barrier && ir::is_counted(inst.as<ir::view::Barrier>().kind));
        result.has_asynchronous_work = result.has_asynchronous_work || ir::is_asynchronous(inst.op);
        result.orders_by_atomics =
            result.orders_by_atomics || inst.op == Op::fence ||
            (inst.op == Op::atomic && inst.as<ir::view::Atomic>().order != ir::Order::relaxed);
        if ((inst.op != Op::store && inst.op != Op::atomic) || !ir::may_be_global(inst.space)) continue;
        const analysis::Pointees& pointees = points_to[function.as<ir::view::Access>(value).address];
        if (pointees.may_be_other || pointees.arrays.empty())
            result.is_written.assign(result.is_written.size(), true);
        for (const std::size_t array : pointees.arrays) result.is_written[array] = true;
    }
    return result;
}

} // namespace dslc::prover

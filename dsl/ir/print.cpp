// Prints the IR for `--emit ir` and for tests.
#include "dsl/ir/fold.hpp"
#include "dsl/ir/function.hpp"
#include "dsl/ir/live_code.hpp"
#include "dsl/support/format.hpp"

namespace dslc::ir {
namespace {

constexpr std::array<std::string_view, 6> type_names{"none", "pred", "i32", "i64", "f32", "f64"};
constexpr std::array<std::string_view, 8> flag_names{"unsigned", "no_overflow", "kept",      "read_only",
                                                     "pointer",  "zeroed",      "streaming", "skips_l1"};

class Printer {
public:
    explicit Printer(const Function& function)
        : function_(function), live_(function), numbers_(function.size()) {}

    std::string run() {
        for (Value value = Function::first(); value != function_.last(); ++value) {
            const Op op = function_[value].op;
            if (!live_[value] || op == Op::constant) continue;
            if (op == Op::end) --depth_;
            text_.append(4 * static_cast<std::size_t>(op == Op::if_else ? depth_ - 1 : depth_), ' ');
            print_instruction(value);
            if (is_header(op)) ++depth_;
        }
        return std::move(text_);
    }

private:
    std::string name(Value value) const {
        const Inst& inst = function_[value];
        if (inst.op != Op::constant) return formatted("%{}", numbers_[index(value)]);
        if (is_float(inst.type)) return formatted("{:#}", float_value(inst.type, inst.imm));
        return inst.type == Type::pred ? formatted("{}", inst.imm != 0) : formatted("{}", inst.imm);
    }

    std::string attributes(const Inst& inst) const {
        std::string text;
        if (inst.space != Space::generic) text += formatted(" {}", to_string(inst.space));
        if (is_access(inst.op) || inst.scalar != ScalarType::boolean)
            text += formatted(" {}", to_string(inst.scalar));
        for (std::size_t bit = 0; bit < flag_names.size(); ++bit)
            if (inst.has(static_cast<Flags>(1U << bit))) text += formatted(" {}", flag_names[bit]);
        const bool is_single = (inst.op == Op::load || inst.op == Op::store) && inst.kind == 1;
        if (inst.kind != 0 && !is_single) text += formatted(" kind={}", inst.kind);
        if (inst.op == Op::exit) return text + formatted(" {}", name(inst.link));
        const bool shows_imm = inst.op < Op::if_then && (inst.imm != 0 || inst.op <= Op::local);
        return shows_imm ? text + formatted(" #{}", inst.imm) : text;
    }

    void print_instruction(Value value) {
        const Inst& inst = function_[value];
        if (inst.type != Type::none || is_header(inst.op)) {
            numbers_[index(value)] = next_number_++;
            text_ += name(value);
            if (inst.type != Type::none)
                text_ += formatted(": {}", type_names.at(static_cast<std::size_t>(inst.type)));
            text_ += " = ";
        }
        text_ += std::string(info(inst.op).name) + attributes(inst);
        std::string_view separator = " ";
        for (std::size_t number = 0; number < inst.operand_count; ++number) {
            if (!live_.uses(value, number)) continue;
            text_ += std::string(separator) + name(function_.operand(value, number));
            separator = ", ";
        }
        text_ += '\n';
    }

    const Function& function_;
    LiveCode live_;
    std::vector<int> numbers_;
    int next_number_ = 0;
    int depth_ = 1;
    std::string text_;
};

} // namespace

std::string_view to_string(Space space) {
    constexpr std::array<std::string_view, 6> names{"generic", "global", "shared",
                                                    "local",   "const",  "registers"};
    return names.at(static_cast<std::size_t>(space));
}

std::string print(const Function& function) { return Printer(function).run(); }

} // namespace dslc::ir

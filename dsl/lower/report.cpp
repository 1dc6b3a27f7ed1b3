#include "dsl/lower/report.hpp"

#include "dsl/contract/image.hpp"
#include "dsl/support/format.hpp"

namespace dslc::lower {

void Report::append_number(ir::Builder& b, Typed number) {
    if (const std::optional<ir::Bits> bits = b.constant_value(number.value)) {
        text += decimal(wrap_to(*bits, number.type));
    } else if (values.size() < contract::FaultRecord{}.values.size()) {
        text += formatted("{{{}{}}}", values.size(), number.type == ScalarType::u64 ? "u" : "");
        values.push_back(as_signed(b, number));
    } else {
        text += "?";
    }
}

void Report::append_index(ir::Builder& b, Typed number) {
    text += "[";
    append_number(b, number);
    text += "]";
}

} // namespace dslc::lower

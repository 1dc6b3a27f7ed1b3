// Storage flattening: an element's indices become byte arithmetic, and a shared array an offset in its
// region.
#include "dsl/layout/layout.hpp"
#include "dsl/lower/scalars.hpp"
#include "dsl/opt/rewriter.hpp"

namespace dslc::layout {
namespace {

class Flattener : public opt::Rewriter {
public:
    Flattener(const ir::Function& function, const ir::LiveCode& live)
        : Rewriter(function, live, ir::family::arrays) {}

private:
    void visit(ir::Value value) override {
        switch (source_[value].op) {
        case ir::Op::array: return bind(value, address_of(source_.as<ir::view::Array>(value)));
        case ir::Op::array_room: return bind(value, room_of(source_.as<ir::view::ArrayRoom>(value).number));
        case ir::Op::element: {
            ir::view::Element element = source_.as<ir::view::Element>(value);
            element.base = map(element.base);
            element.index = map(element.index);
            element.stride = map(element.stride);
            return bind(value, lower::flat_address(b_, element));
        }
        default: return Rewriter::visit(value);
        }
    }

    const ir::Array::Placement& placement_of(std::size_t array) const {
        return source_.context().arrays[array].placement.value();
    }

    ir::Value offset_of(std::size_t array) {
        return b_.resize(lower::launch_value(b_, placement_of(array).offset), ir::Type::i32);
    }

    ir::Value address_of(const ir::view::Array& array) {
        if (array.space != ir::Space::shared) return map(array.address);
        const ir::Value region = b_.make(
            ir::view::Symbol{ir::Space::shared, static_cast<std::size_t>(placement_of(array.number).region)});
        return b_.binary(ir::Op::add, region, offset_of(array.number));
    }

    ir::Value room_of(std::size_t array) {
        const ir::Value offset = offset_of(array);
        return b_.binary(ir::Op::subtract, b_.special(ir::Special::dynamic_shared_bytes), offset);
    }
};

} // namespace

void flatten_arrays(opt::Subject& subject) {
    if (subject.function().has_arrays()) subject.replace(Flattener(subject.function(), subject.live()).run());
}

} // namespace dslc::layout

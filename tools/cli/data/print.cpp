#include "tools/cli/data/print.hpp"

#include "tools/cli/data/scalars.hpp"
#include "tools/cli/system/output_file.hpp"

namespace dslc::cli {
namespace {

class ArrayPrinter {
public:
    void line(std::string_view name, const HostArray& array) {
        text_.append(name).append(" = ");
        nested(array.element(), array.shape(), array.bytes().data());
        write_standard_output(text_ + '\n');
    }

private:
    void nested(const ValueType& element, std::span<const std::int64_t> shape, const std::byte* data) {
        if (shape.empty()) return value(element, data);
        const std::size_t step = checked_size(element.size, shape.subspan(1)).value_or(0);
        list(static_cast<std::size_t>(shape[0]),
             [&](std::size_t at) { nested(element, shape.subspan(1), data + at * step); });
    }

    void value(const ValueType& type, const std::byte* data) {
        if (type.kind == ValueType::Kind::structure) {
            list(type.fields.size(), [&](std::size_t at) {
                const Field& field = type.fields[at];
                nested(field.type, field.shape, data + field.offset);
            });
        } else if (type.kind == ValueType::Kind::vector) {
            list(static_cast<std::size_t>(type.lanes), [&](std::size_t at) {
                append_scalar(text_, type.scalar, data + at * size_of(type.scalar));
            });
        } else {
            append_scalar(text_, scalar_of(type), data);
        }
    }

    template <class PrintItem>
    void list(std::size_t count, PrintItem print_item) {
        text_ += '[';
        for (std::size_t at = 0; at < count; ++at) {
            if (at > 0) text_ += ", ";
            print_item(at);
            flush_if_long();
        }
        text_ += ']';
    }

    /// The line can be gigabytes long.
    void flush_if_long() {
        if (text_.size() < 1 << 16) return;
        write_standard_output(text_);
        text_.clear();
    }

    std::string text_;
};

} // namespace

void print_array(std::string_view name, const HostArray& array) { ArrayPrinter().line(name, array); }

} // namespace dslc::cli

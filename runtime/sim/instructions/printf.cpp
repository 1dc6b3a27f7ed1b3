// The format is the kernel's data, so the host's printf never sees it: each conversion is parsed, and
// spelled anew to fit the value that goes with it.
#include "runtime/sim/instructions/printf.hpp"

#include "dsl/support/scalar.hpp"

#include <algorithm>
#include <cstdio>

namespace dslc::sim {
namespace {

class Printer {
public:
    Printer(const ReadMemory& read, Address format, Address arguments)
        : read_(read), format_(string_at(format)), next_argument_(arguments) {}

    Printed print() && {
        while (at_ < format_.size()) {
            if (format_[at_] == '%')
                convert();
            else
                printed_.text += format_[at_++];
        }
        return std::move(printed_);
    }

private:
    /// A greater width or precision is cut down to this.
    static constexpr int widest = 1 << 16;

    /// What stands between the `%` and the letter.
    struct Layout {
        std::string flags;
        int width = 0;
        int precision = -1;
    };

    std::string string_at(Address address) const {
        std::string text;
        while (const u64 byte = read_(address++, 1)) text += static_cast<char>(byte);
        return text;
    }

    u64 take_argument(u32 size) {
        ++printed_.argument_count;
        next_argument_ = align_up<Address>(next_argument_, size) + size;
        return read_(next_argument_ - size, size);
    }

    /// Takes the next character if it is one of these, and otherwise gives 0.
    char accept(std::string_view choices) {
        return at_ < format_.size() && choices.find(format_[at_]) != std::string_view::npos ? format_[at_++]
                                                                                            : '\0';
    }

    int take_count() {
        if (accept("*") != 0) return std::clamp(static_cast<s32>(take_argument(4)), -widest, widest);
        int count = 0;
        while (const char digit = accept("0123456789")) count = std::min(10 * count + (digit - '0'), widest);
        return count;
    }

    Layout take_layout() {
        Layout layout;
        while (const char flag = accept("-+ #0")) layout.flags += flag;
        layout.width = take_count();
        if (accept(".") != 0) layout.precision = take_count();
        return layout;
    }

    void convert() {
        const std::size_t start = at_++;
        const Layout layout = take_layout();
        const char size = accept("hl");
        if (size == 'l') accept("l");

        if (const char integer = accept("diuoxX"))
            append_integer(layout, size, integer);
        else if (const char real = accept("fFeEgGaA"))
            append(layout, {real}, std::bit_cast<f64>(take_argument(8)));
        else if (accept("c") != 0)
            append(layout, "c", static_cast<int>(take_argument(4)));
        else if (accept("p") != 0)
            append(layout, "p", std::bit_cast<const void*>(take_argument(8)));
        else if (accept("s") != 0)
            append_string(layout, take_argument(8));
        else
            printed_.text += accept("%") != 0 ? "%" : format_.substr(start, at_ - start);
    }

    void append_integer(const Layout& layout, char size, char letter) {
        if (size == 'l') return append(layout, {'l', 'l', letter}, static_cast<long long>(take_argument(8)));
        append(layout, std::string(size == 'h' ? "h" : "") + letter, static_cast<int>(take_argument(4)));
    }

    void append_string(const Layout& layout, Address address) {
        append(layout, "s", address == 0 ? "(null)" : string_at(address).c_str());
    }

    template <class T>
    void append(const Layout& layout, const std::string& type, T value) {
        const std::string conversion = '%' + layout.flags + "*.*" + type;
        const auto write = [&](char* to, std::size_t room) {
            return std::snprintf(to, room, conversion.c_str(), layout.width, layout.precision, value);
        };
        std::string text(static_cast<std::size_t>(std::max(write(nullptr, 0), 0)), '\0');
        write(text.data(), text.size() + 1);
        printed_.text += text;
    }

    const ReadMemory& read_;
    std::string format_;
    std::size_t at_ = 0;
    Address next_argument_;
    Printed printed_;
};

} // namespace

Printed print_formatted(const ReadMemory& read, Address format, Address arguments) {
    return Printer(read, format, arguments).print();
}

} // namespace dslc::sim

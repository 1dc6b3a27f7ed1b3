// A piece of a program, in both languages at once.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dslc::differential {

struct Text {
    std::string dsl, cuda;

    Text() = default;
    Text(const char* both) : dsl(both), cuda(both) {}
    Text(const std::string& both) : dsl(both), cuda(both) {}
    Text(int number) : Text(std::to_string(number)) {}
    Text(std::string in_dsl, std::string in_cuda) : dsl(std::move(in_dsl)), cuda(std::move(in_cuda)) {}

    bool empty() const { return dsl.empty() && cuda.empty(); }
    Text& operator+=(const Text& more) {
        dsl += more.dsl;
        cuda += more.cuda;
        return *this;
    }
};

/// The pattern with parts in place of $0 to $9. Braces evaluate from left to right, as arguments need not, so
/// the parts may draw random numbers.
Text spell(const Text& pattern, std::initializer_list<Text> parts);

/// The parts with commas between them.
Text listed(const std::vector<Text>& parts);

} // namespace dslc::differential

// Spelling a program's names and text in C++.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace dslc::cli {

/// The C++ identifier for a name. Generated headers are stored, so the rules never change:
/// `sum<f32, 256>` gives `sum_f32_256`, `class` gives `class_`, and `x₁` gives `x_u2081`.
std::string cpp_identifier(std::string_view name);

/// The identifiers of one C++ scope, which all differ.
class CppScope {
public:
    CppScope() = default;
    /// They also differ from those of `outer`, which must outlive this.
    explicit CppScope(const CppScope* outer) : outer_(outer) {}

    /// The name's identifier, with `_2`, `_3` and so on after it if that is taken.
    std::string add(std::string_view name);

private:
    bool has(const std::string& identifier) const;

    const CppScope* outer_ = nullptr;
    std::set<std::string> taken_;
};

/// Text that can't leave a `//` comment, or change how its line reads.
std::string cpp_comment_text(std::string_view text);

/// A raw literal that holds exactly this ASCII text.
std::string cpp_raw_string(std::string_view text);

} // namespace dslc::cli

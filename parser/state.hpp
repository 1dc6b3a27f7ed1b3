// What the grammar's actions work on. Rules have no attributes: each leaves its nodes on a stack, and the
// rule around it gathers them as children. Nothing here needs Spirit.
#pragma once

#include "dsl/syntax/tree.hpp"
#include "parser/lexer.hpp"

#include <string_view>
#include <vector>

namespace dslc::parser {

using Cursor = const Token*;

class State {
public:
    State(const SourceFile& file, const Sources& sources, syntax::Tree& tree, Diagnostics& diagnostics)
        : file_(file), sources_(sources), tree_(tree), diagnostics_(diagnostics) {}

    // Building the tree.
    std::size_t mark() const { return stack_.size(); }
    void drop_to(std::size_t mark) {
        while (stack_.size() > mark) stack_.pop_back();
    }
    syntax::Node top() const { return tree_[stack_.back()]; }
    /// Replaces the nodes above `mark` by one that has them as children and spans the tokens [first, last).
    void gather(syntax::Kind kind, std::size_t mark, Cursor first, Cursor last);
    /// Likewise, but the node just below `mark` becomes the first child, as `a` does in `a[i]`.
    void extend(syntax::Kind kind, std::size_t mark, Cursor last);
    /// Applies the prefix operators above `mark` to the operand that follows them.
    void apply_prefixes(std::size_t mark);
    /// Arranges the operands and operators above `mark` into one tree, by C's precedence.
    void apply_infixes(std::size_t mark);

    // Errors. After one, `failed` holds and no token matches until a statement or declaration recovers.
    bool failed() const { return failed_; }
    void fail(Cursor at, std::string_view expected);
    void fail_to_close(Cursor at, Cursor opener, std::string_view closer);
    /// Reports a missing ';', and says whether parsing can go on as though it were there.
    bool forgive_semicolon(Cursor at);
    /// Notes where a statement or declaration starts, and returns where the one around it did.
    Cursor begin_item(Cursor at);
    /// Skips the rest of the item that failed, and returns where the next may start.
    Cursor recover(Cursor item, bool is_top_level);

    DepthGuard nest(Cursor at) { return {depth_, max_nesting, diagnostics_, at->span}; }

private:
    static constexpr int max_nesting = 256;
    static constexpr int max_height = 1024;

    syntax::NodeId add(syntax::Kind kind, Span span, std::span<const syntax::NodeId> children);
    syntax::NodeId add_around(syntax::Kind kind, std::initializer_list<syntax::NodeId> children);
    void report(Cursor at, std::string_view expected);
    bool report_cuda_spelling(Cursor at);
    bool report_c_cast(Cursor at);

    const SourceFile& file_;
    const Sources& sources_;
    syntax::Tree& tree_;
    Diagnostics& diagnostics_;
    std::vector<syntax::NodeId> stack_;
    int depth_ = 0;
    bool failed_ = false;
    Cursor item_ = nullptr;
    Cursor failed_at_ = nullptr;
};

/// How many tokens the infix operator at the cursor takes; 0 if there is none. `?` and `,` are left out.
std::size_t infix_length(Cursor at);

} // namespace dslc::parser

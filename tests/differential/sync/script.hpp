// A synchronising program as lines that know how they can be weakened.
#pragma once

#include "../generator/random.hpp"

#include <string>
#include <vector>

namespace dslc::differential::sync {

enum class Role : std::uint8_t {
    fixed,     ///< A declaration or a brace. Nothing moves across it.
    statement, ///< One that accesses memory, computes or stalls.
    ordering,  ///< A barrier, fence, commit, signal or wait, which may be dropped, moved or skipped.
};

/// One whole statement, or a brace. In its text, `kind:a|b|c` with its backticks is a choice. It stands for
/// a, until a weakening puts a later option in its place.
struct Line {
    std::string text;
    Role role = Role::fixed;
    /// Threads compete here. If only some of them were weakened, the winner would decide whether they race.
    bool is_contended = false;
};

struct Script {
    std::string head; ///< All that comes before the kernel's first statement.
    std::vector<Line> lines;
    int threads = 0, blocks = 0;
    std::vector<std::string> weakenings; ///< The kind of each that has been made.

    std::string source() const;

    /// Makes one random change, after which the program still compiles.
    void weaken(Random& random);
};

} // namespace dslc::differential::sync

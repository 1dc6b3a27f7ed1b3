// The language server. protocol/server.hpp is the place to start reading.
#pragma once

#include <string>

namespace dslc::lsp {

struct Installation {
    std::string version;
    std::string solver_library; ///< As in ProveOptions.
};

/// Serves one editor on standard input and output, until it says `exit` or goes away. Returns whether it
/// asked for `shutdown` first.
bool serve(const Installation& installation);

} // namespace dslc::lsp

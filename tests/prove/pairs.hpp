// The files of tests/prove/pairs. Each has the kernels `faulty` and `fixed`, under lines such as these:
//
//   // fault: race                 the code of the fault
//   // launch: tiles=2 x=iota      arguments of `dslc run` with which `faulty` has it, and `fixed` has none
//   // skip: overflow              only if `fixed` can have such a fault too
//   // undecided: fixed            only if the prover does not decide that kernel
#pragma once

#include "common/files.hpp"

#include <dslc/prove.hpp>

namespace dslc::test {

inline constexpr const char* own_pairs = "tests/prove/pairs";
/// These were not written for this suite, and are counted apart.
inline constexpr const char* adapted_pairs = "tests/prove/pairs/adapted";

inline std::vector<std::string> all_pairs() {
    std::vector<std::string> paths = sources_in(own_pairs);
    for (const std::string& path : sources_in(adapted_pairs)) paths.push_back(path);
    return paths;
}

/// What follows `// name: ` on its line. It is empty if there is no such line.
inline std::string header_field(const std::string& source, const std::string& name) {
    const std::string start = "\n// " + name + ": ";
    const std::size_t at = source.find(start);
    if (at == std::string::npos) return {};
    const std::size_t first = at + start.size();
    return source.substr(first, source.find('\n', first) - first);
}

inline ProveOptions options_of_pair(const std::string& source) {
    ProveOptions options;
    if (std::string code = header_field(source, "skip"); !code.empty())
        options.skip.push_back(std::move(code));
    return options;
}

} // namespace dslc::test

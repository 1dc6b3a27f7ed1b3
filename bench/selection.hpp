// Which examples a benchmark's command line asks for, and their sources.
#pragma once

#include "bench/suite/problems.hpp"
#include "common.hpp"

#include <stdexcept>

namespace dslc::bench {

inline std::string peer_path(const Example& example) { return formatted("bench/peers/{}.cu", example.name); }

/// Without its closing `instantiate`, so that dslc compiles only the instance that the peer has.
inline std::string source_of(const Example& example) {
    const std::string source = read_text(example.path());
    return source.substr(0, source.rfind("\ninstantiate "));
}

/// All of them, if no name is given.
inline std::vector<Example> examples_named(const std::vector<std::string>& names) {
    std::vector<Example> chosen = examples();
    for (const std::string& name : names)
        if (std::ranges::count(chosen, name, &Example::name) == 0)
            throw std::invalid_argument(
                formatted("there is no kernel '{}'; there are {}", name,
                          joined(chosen, ", ", [](const Example& e) { return e.name; })));
    std::erase_if(chosen,
                  [&](const Example& e) { return !names.empty() && std::ranges::count(names, e.name) == 0; });
    return chosen;
}

} // namespace dslc::bench

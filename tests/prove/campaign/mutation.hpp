// Makes the small mistakes in a source that its author might have made.
#pragma once

#include "differential/generator/random.hpp"

#include <regex>
#include <string>
#include <vector>

namespace dslc::campaign {

class Mutator {
public:
    Mutator();

    /// The source without its comments and with one change, under a line that names the file and the change.
    /// It may not compile.
    std::string mutant(const std::string& path, const std::string& source,
                       differential::Random& random) const;

private:
    struct Mutation {
        int weight;
        std::regex pattern;
        std::vector<std::string> replacements; ///< In the format of std::regex_replace.
    };

    std::vector<Mutation> mutations_;
    std::regex comment_{"(^|\n) *//.*| *//.*"};
};

} // namespace dslc::campaign

// The kernels that the campaign tries: generated ones, and mutants of the examples and of the mended twins.
#pragma once

#include "differential/generator/random.hpp"
#include "grammar.hpp"
#include "mutation.hpp"

#include <dslc/program.hpp>

#include <optional>

namespace dslc::campaign {

struct Subject {
    std::string family; ///< Such as "examples", or "control" for a generated kernel.
    std::string source; ///< Its first line says where it came from.
    Program program;
    std::string kernel;
    std::map<std::string, Scalar> hint{}; ///< Values that the search tries first.
};

class Subjects {
public:
    /// `only` is "examples", "twins", a rule of the grammar, or empty for a mixture.
    explicit Subjects(std::string only);

    /// A kernel that builds. Throws std::runtime_error if many in a row do not.
    Subject draw(std::uint64_t seed) const;

private:
    Subject generated(const std::string& rule, differential::Random& random) const;
    Subject mutant_example(differential::Random& random) const;
    Subject mutant_twin(differential::Random& random) const;

    std::string only_;
    Grammar grammar_{"tests/prove/campaign/grammar"};
    Mutator mutator_;
    std::vector<std::string> examples_;
    std::vector<std::string> pairs_;
};

} // namespace dslc::campaign

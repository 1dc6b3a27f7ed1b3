// Inferring a kernel's generic arguments from the dtypes and shapes of a call's arguments.
#pragma once

#include "call.hpp"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace dslc::python {

class Inference {
public:
    /// For each generic parameter that an argument can show: a ScalarType or an extent, if the call shows it.
    using Findings = std::vector<std::optional<std::int64_t>>;

    explicit Inference(const std::vector<ParameterPattern>& parameters) : parameters_(parameters) {}
    /// Call it once, when the parameters are filled in.
    void find_uses();

    /// The first array that shows a generic argument decides it; the launch refuses one that disagrees.
    Findings read(Call& call) const;
    /// As Program::signature takes them.
    std::map<std::string, std::string> spell(const Findings& findings) const;

private:
    struct Use {
        std::size_t parameter;
        std::optional<std::size_t> axis; ///< None for the scalar type.
        nb::tuple path; ///< The fields that lead there, each as its name, its position and its rank.
    };
    struct Generic {
        std::string name;
        std::vector<Use> uses;
    };

    void add_uses(std::size_t parameter, const ParameterPattern& pattern, const nb::tuple& path);
    void add_use(const std::string& generic, Use use);
    nb::object shown_by_field(const Use& use, Call& call) const;
    std::optional<std::int64_t> read(const Generic& generic, Call& call) const;
    std::optional<std::int64_t> read(const Use& use, const Array& array) const;

    const std::vector<ParameterPattern>& parameters_;
    std::vector<Generic> generics_;
};

} // namespace dslc::python

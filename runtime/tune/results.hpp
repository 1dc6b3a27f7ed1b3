// The results of tuning, and their form as JSON. docs/tuning.md gives the format.
#pragma once

#include "runtime/launch/variants.hpp"

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace dslc::tuning {

/// The code that was timed.
struct Subject {
    std::string kernel;
    std::string types;
    std::string options;
    std::string text;   ///< A hash of its source.
    std::string source; ///< Its path from the tuning file's folder. It only tells stale results from others'.
    Variant fallback{}; ///< The default of the source at hand. No file holds it.

    bool is_same_code(const Subject& other) const {
        return kernel == other.kernel && types == other.types && options == other.options &&
               text == other.text;
    }
    /// Whether this is an earlier or a later state of the same kernel.
    bool is_edit_of(const Subject& other) const {
        return kernel == other.kernel && source == other.source && options == other.options &&
               text != other.text;
    }
};

/// All that is known of one kernel at one shape on one kind of GPU.
struct Result {
    Subject subject;
    std::string gpu;
    int arch = 0;
    std::map<std::string, std::int64_t> shape;
    runtime::LaunchGeometry geometry;

    std::string method{}; ///< How variants were timed and compared. Results of two methods are never mixed.
    std::map<Variant, double> microseconds{};
    std::map<Variant, std::string> refused{};

    bool has_key_of(const Result& other) const {
        return subject.is_same_code(other.subject) && gpu == other.gpu && shape == other.shape &&
               geometry == other.geometry;
    }
    /// The fastest first.
    std::vector<Variant> ranked() const;
};

using Results = std::vector<Result>;

/// Thrown for a text that must be left as it is: a later release's format, or other JSON than a tuning file.
class ForeignText : public Error {
public:
    using Error::Error;
};

/// Throws Error (`tuning`), whose message continues a sentence about the file.
Results parse_results(std::string_view json);
/// The same results give the same text, in any order.
std::string to_json(const Results& results);

/// If the subject's default was once refused, then its results were checked against a default that gave
/// other answers. This drops them, and says whether it did.
bool drop_if_contradicted(Results& results, const Subject& subject);

/// Adds a result to what is known of its key, and drops the results that it makes stale on its GPU.
void merge(Results& results, const Result& added);

/// For launches on this device: the results of GPUs of its name or, if there are none, of its architecture.
std::vector<runtime::RankedShape> ranked_shapes(const Results& results, const runtime::ShapeKey& key,
                                                const DeviceInfo& device);

} // namespace dslc::tuning

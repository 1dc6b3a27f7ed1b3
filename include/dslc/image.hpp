// One kernel, compiled for one target.
#pragma once

#include <dslc/error.hpp>
#include <dslc/types.hpp>

#include <memory>
#include <string>
#include <vector>

namespace dslc {

namespace contract {
struct Image;
}

/// A kernel's PTX module and its launch contract. Immutable, and cheap to copy.
class KernelImage {
public:
    explicit KernelImage(std::shared_ptr<const contract::Image> image);

    const std::string& name() const;   ///< As the source spells it: "sum<f32, 256>".
    const std::string& symbol() const; ///< The entry's name in the PTX.
    const std::string& ptx() const;
    const std::vector<Parameter>& parameters() const;
    const std::vector<Diagnostic>& warnings() const;

    /// For dslc's own use.
    const std::shared_ptr<const contract::Image>& internal() const { return image_; }

private:
    std::shared_ptr<const contract::Image> image_;
};

} // namespace dslc

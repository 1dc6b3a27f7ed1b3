#include "dsl/contract/image.hpp"

#include <dslc/image.hpp>

namespace dslc {

KernelImage::KernelImage(std::shared_ptr<const contract::Image> image) : image_(std::move(image)) {}

const std::string& KernelImage::name() const { return image_->contract.name; }
const std::string& KernelImage::symbol() const { return image_->symbol; }
const std::string& KernelImage::ptx() const { return image_->ptx; }
const std::vector<Parameter>& KernelImage::parameters() const { return image_->contract.parameters; }
const std::vector<Diagnostic>& KernelImage::warnings() const { return image_->warnings; }

} // namespace dslc

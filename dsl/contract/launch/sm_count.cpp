#include "dsl/contract/launch/sm_count.hpp"

namespace dslc::contract {

std::shared_ptr<const Image> with_sm_count(std::shared_ptr<const Image> image, int sm_count) {
    std::size_t at = image->ptx.find(sm_count_operand);
    if (at == std::string::npos) return image;
    auto settled = std::make_shared<Image>(*image);
    for (std::string& ptx = settled->ptx; at != std::string::npos; at = ptx.find(sm_count_operand, at))
        ptx.replace(at, sm_count_operand.size(), std::to_string(sm_count));
    return settled;
}

} // namespace dslc::contract

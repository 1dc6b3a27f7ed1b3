// Compiles a file of bench/peers with NVRTC.
#pragma once

#include <string>

namespace dslc::bench {

enum class Cache { off, on };

std::string nvrtc_version();
/// `arch` is as in "sm_90".
std::string ptx_by_nvrtc(const std::string& source, const std::string& arch);
std::string cubin_by_nvrtc(const std::string& source, const std::string& arch, Cache cache);

} // namespace dslc::bench

// The output of --profile.
#pragma once

#include <dslc/profile.hpp>

#include <string>

namespace dslc::cli {

/// A paragraph for each line of the profile, in its order, and then the totals.
std::string profile_report(const Profile& profile);

} // namespace dslc::cli

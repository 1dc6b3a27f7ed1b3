// Profiles, maps of shared memory and verdicts as HTML, for `dslc run --html` and for notebooks. None of it
// has a script or refers to another file, and all that comes from a user is text.
#pragma once

#include <dslc/device.hpp>
#include <dslc/prove.hpp>
#include <dslc/shared_map.hpp>

#include <span>
#include <string>

namespace dslc::html {

/// The map of shared memory for one launch.
SharedMap map_for_launch(const KernelImage& kernel, const LaunchOptions& options,
                         std::span<const Argument> arguments);

struct ProfiledLaunch {
    const Program& program;
    const Profile& profile;
    SharedMap map;
    bool is_checked = false; ///< Whether the build that was counted had checks.
};

/// A whole document: the totals, the worst lines, the map, and each source with its costs and its banks.
std::string profile_page(const ProfiledLaunch& launch);

// Each of these is one element to put in another's page. Its styles reach nothing outside it, and it has no
// ids.
std::string profile_view(const ProfiledLaunch& launch);
std::string layout_view(const SharedMap& map);
std::string proof_view(const Proof& proof);

} // namespace dslc::html

// What the simulator can tell about a run.
#pragma once

#include <dslc/error.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace dslc {

/// One access to shared memory by one warp, as the simulator recorded it.
struct SharedRequest {
    struct Lane {
        int number = 0;
        /// From the start of the block's shared memory. Its bank is `offset / 4 % 32`.
        std::uint64_t offset = 0;
        std::string element; ///< "tile[3][17]".
    };
    enum class Kind : std::uint8_t { load, store, update };

    Kind kind = Kind::load;  ///< The lanes of an update take turns even at one word.
    int bytes = 0;           ///< For each lane.
    int lanes_per_group = 0; ///< The banks serve so many neighbouring lanes together: 32, 16 or 8.
    int wavefronts = 0;
    int ideal_wavefronts = 0;
    std::vector<Lane> lanes; ///< Those that took part, in order.
};

/// How one source line used memory. A request is one access by one warp.
struct LineProfile {
    SourceLocation location;

    std::uint64_t shared_requests = 0;
    std::uint64_t shared_wavefronts = 0;       ///< The passes through the banks that the requests took.
    std::uint64_t ideal_shared_wavefronts = 0; ///< The passes they would take with no bank conflict.
    std::string conflicting_array;             ///< The array with the most conflicts here, if any has some.
    /// The elements to add to that array's last extent to remove the conflicts; 0 if padding would not help.
    int suggested_padding = 0;

    std::uint64_t global_requests = 0;
    std::uint64_t global_sectors = 0;       ///< The 32-byte sectors that the requests touched.
    std::uint64_t ideal_global_sectors = 0; ///< The fewest that could hold the same bytes.

    std::optional<SharedRequest> worst_request{}; ///< The one with the most bank conflicts, if any has some.

    std::uint64_t bank_conflicts() const { return shared_wavefronts - ideal_shared_wavefronts; }
    std::uint64_t wasted_sectors() const { return global_sectors - ideal_global_sectors; }
};

struct Profile {
    std::vector<LineProfile> lines; ///< Those that access shared or global memory, worst first.
};

/// How far the simulator is through one launch.
struct Progress {
    std::uint64_t blocks_done = 0;
    std::uint64_t blocks = 0;
};

/// A progress callback stopped the simulator (`cancelled`). The device stays usable.
class Cancelled : public Error {
public:
    using Error::Error;
};

} // namespace dslc

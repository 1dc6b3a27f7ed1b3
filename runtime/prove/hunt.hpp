// Looks for launches that fault: among those that it draws, and those that the solver suggests.
#pragma once

#include "runtime/prove/draw.hpp"

#include <unordered_set>

namespace dslc::search {

class Hunt {
public:
    Hunt(Runner& runner, const Traits& traits) : runner_(runner), traits_(traits), drawer_(runner, traits) {}

    /// Draws launches for this much work, going on from where it last stopped. Once it has a fault, it looks
    /// only briefly for other kinds.
    void search(std::uint64_t work);
    /// Runs the doubt's witnesses, and says whether a fault of its code is now known.
    bool replay(const prover::Doubt& doubt);
    /// Gives the witnesses that ran out of steps many more, until one faults.
    void replay_long_witnesses();

    /// One for each code, shrunk, in the order in which they were found.
    const std::vector<Counterexample>& found() const { return found_; }
    bool has_found(const std::string& code) const;
    /// Whether its witness has so many trips of a loop that it was not even started.
    bool is_out_of_reach(const prover::Doubt& doubt) const;
    /// The witness as a launch, with how it ended, if it was replayed in vain.
    std::optional<std::pair<Counterexample, Result::Kind>> unconfirmed(const prover::Doubt& doubt) const;

private:
    struct Replay {
        Code code;
        std::uint32_t origin;
        Trial trial;
        Result::Kind outcome;
        bool is_within_reach = true;
    };

    std::optional<Trial> next_trial(bool is_large);
    Result run(Trial& trial, std::uint64_t max_steps);
    void replay(const prover::Doubt& doubt, const prover::Witness& witness);
    Trial variant(const prover::Witness& witness, const Knobs& knobs, int number);

    Runner& runner_;
    const Traits& traits_;
    Drawer drawer_;
    std::vector<Counterexample> found_;

    std::uint64_t draws_ = 0;
    std::uint64_t searched_work_ = 0;
    std::unordered_set<std::uint64_t> tried_;
    std::optional<Trial> last_clean_; ///< Its data passes every `assume`, which data at random seldom does.

    std::uint64_t replayed_work_ = 0;
    std::vector<Replay> replays_;
};

} // namespace dslc::search

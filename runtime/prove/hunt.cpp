#include "runtime/prove/hunt.hpp"

#include "runtime/prove/shrink.hpp"

#include <algorithm>
#include <bit>

namespace dslc::search {
namespace {

/// A few seconds of the simulator.
constexpr std::uint64_t most_witness_steps = 30'000'000;

std::uint64_t fingerprint(const Trial& trial) {
    std::uint64_t hash = trial.schedule;
    const auto add = [&](auto number) { hash = scrambled(hash + 1) ^ static_cast<std::uint64_t>(number); };
    for (const std::optional<Int128>& value : trial.knobs) add(value.value_or(0));
    for (const Dim3& block : trial.only_blocks)
        for (const std::int64_t index : {block.x, block.y, block.z}) add(index);
    for (const Filling& filling : trial.data) {
        add(filling.pattern);
        add(filling.seed);
        for (const long double end : {filling.low, filling.high})
            add(std::bit_cast<std::uint64_t>(static_cast<double>(end)));
    }
    return hash;
}

Int128 warps_in(const Geometry& geometry) {
    return Int128{geometry.grid.count()} * ((geometry.block.count() + 31) / 32);
}

} // namespace

bool Hunt::has_found(const std::string& code) const {
    return std::ranges::any_of(found_, [&](const Counterexample& one) { return one.fault.code == code; });
}

Result Hunt::run(Trial& trial, std::uint64_t max_steps) {
    Result result = runner_.run_with_room(trial, max_steps);
    if (result.kind != Result::Kind::not_run) ++runner_.pace().progress.launches_searched;
    if (!result.faulted() || has_found(result.fault.code)) return result;

    const std::uint64_t work = runner_.work;
    Failure failure{trial, result};
    // `dslc run` maps large arrays lazily only where it is told which blocks to run.
    if (const Geometry geometry = runner_.space().geometry(trial.knobs);
        trial.only_blocks.empty() && !geometry.is_modest())
        for (std::int64_t at = 0; at < geometry.grid.count(); ++at)
            failure.trial.only_blocks.emplace_back(at % geometry.grid.x,
                                                   at / geometry.grid.x % geometry.grid.y,
                                                   at / geometry.grid.x / geometry.grid.y);
    failure = shrunk(std::move(failure), runner_, traits_);
    found_.push_back(runner_.describe(failure.trial, std::move(failure.result.fault)));
    runner_.work = work; // Shrinking has a budget of its own.
    return result;
}

std::optional<Trial> Hunt::next_trial(bool is_large) {
    constexpr std::array<std::int64_t, 3> first_values{1, 2, 33};
    Dice& dice = drawer_.dice();
    const Space& space = runner_.space();
    const std::uint64_t most_bytes = draws_ > 200 && dice.one_in(16) ? 1 << 22 : 1 << 17;
    if (draws_ < first_values.size()) {
        const std::optional<Knobs> knobs = drawer_.uniform(first_values.at(draws_));
        if (!knobs) return std::nullopt;
        return Trial{*knobs, drawer_.distinct_data(*knobs, most_bytes)};
    }

    if (!is_large && last_clean_ && !last_clean_->data.empty() && dice.one_in(4)) {
        Trial trial = *last_clean_;
        const std::size_t parameter = dice.below(trial.data.size());
        trial.data[parameter] = drawer_.data(trial.knobs, most_bytes)[parameter];
        return trial;
    }

    // Of a few draws the cheapest runs.
    const int bits = static_cast<int>(std::min<std::uint64_t>(7 + draws_ / 4, 17));
    const auto cost = [&](const Knobs& knobs) {
        const Geometry geometry = space.geometry(knobs);
        return warps_in(geometry) * 128 + geometry.total_bytes();
    };
    std::optional<Knobs> knobs = is_large ? drawer_.large() : drawer_.small(bits);
    if (const auto rival = is_large || dice.one_in(2) ? knobs : drawer_.small(bits);
        rival && (!knobs || cost(*rival) < cost(*knobs)))
        knobs = rival;
    if (!knobs) return std::nullopt;
    return Trial{
        *knobs, dice.one_in(4) ? drawer_.distinct_data(*knobs, most_bytes) : drawer_.data(*knobs, most_bytes),
        dice.one_in(3) ? 1 + dice.below(99) : 0};
}

void Hunt::search(std::uint64_t work) {
    constexpr std::uint64_t work_after_fault = 100'000;
    constexpr std::uint64_t fewest_steps = 30'000, most_steps = 3'000'000;
    if (!runner_.problem().empty()) return;
    Dice& dice = drawer_.dice();
    for (std::uint64_t end = searched_work_ + work; searched_work_ < end && runner_.pace().goes_on();
         ++draws_) {
        const std::uint64_t before = runner_.work++;
        const bool is_large = draws_ % 4 == 3 && draws_ > 8;
        if (std::optional<Trial> trial = next_trial(is_large)) {
            const Geometry geometry = runner_.space().geometry(trial->knobs);
            if (warps_in(geometry) > (draws_ > 100 && dice.one_in(4) ? 1024 : 64) &&
                trial->only_blocks.empty())
                trial->only_blocks = drawer_.blocks(geometry.grid);
            // Most launches that run long would run far too long, so few get the chance.
            const std::uint64_t max_steps =
                std::clamp(searched_work_ / (dice.one_in(16) ? 8 : 256), fewest_steps, most_steps);
            if (tried_.insert(fingerprint(*trial)).second &&
                run(*trial, max_steps).kind == Result::Kind::clean && !is_large)
                last_clean_ = std::move(trial);
        }
        searched_work_ += runner_.work - before + 20;
        if (!found_.empty()) end = std::min(end, searched_work_ + work_after_fault);
    }
}

/// The first has distinct values where the witness leaves them open, since equal writes hide a race. In the
/// second, integers are like those of the witness, which are likely to be valid indices.
Trial Hunt::variant(const prover::Witness& witness, const Knobs& knobs, int number) {
    const std::uint64_t most_bytes = number == 0 ? most_filled_bytes / 32 : most_filled_bytes / 256;
    Trial trial{knobs,
                number < 3 ? drawer_.distinct_data(knobs, most_bytes) : drawer_.data(knobs, most_bytes),
                static_cast<std::uint64_t>(number < 3 ? 0 : number % 3)};
    const Geometry geometry = runner_.space().geometry(knobs);
    for (std::size_t index = 0; index < trial.data.size(); ++index)
        if ((number == 1 || number == 2) && !is_any_float(scalar_of(runner_.parameters()[index].type)))
            trial.data[index] = {};
    for (const prover::Witness::Datum& datum : witness.data) {
        if (datum.parameter >= trial.data.size() || geometry.bytes[datum.parameter] > most_filled_bytes)
            continue;
        Filling& filling = trial.data[datum.parameter];
        if (number == 1) filling.low = static_cast<long double>(wrap_to(datum.bits, datum.scalar));
        filling.patches.push_back(datum);
    }
    if (warps_in(geometry) > 256 || !geometry.is_modest() || (number == 2 && !witness.blocks.empty()))
        trial.only_blocks = witness.blocks.empty() ? drawer_.blocks(geometry.grid) : witness.blocks;
    return trial;
}

void Hunt::replay(const prover::Doubt& doubt, const prover::Witness& witness) {
    constexpr int variants = 10;
    constexpr std::uint64_t work_for_each = 500'000, work_for_all = 10'000'000;
    const Knobs knobs = runner_.space().knobs_of(witness);
    if (!runner_.space().admits(knobs)) return;

    constexpr int fewest_steps_of_trip = 4; // An increment, its check, a test and a branch.
    const Int128 fewest_steps = witness.trips * fewest_steps_of_trip * ((witness.block.count() + 31) / 32);
    if (fewest_steps > most_witness_steps) {
        replays_.push_back(
            {doubt.code, doubt.origin, variant(witness, knobs, 0), Result::Kind::too_long, false});
        return;
    }

    // The proof waits meanwhile, so after many false alarms the rest get little.
    const std::uint64_t start = runner_.work;
    const auto enough =
        static_cast<std::uint64_t>(std::clamp<Int128>(8 * fewest_steps, work_for_each, work_for_all / 4));
    const std::uint64_t work = replayed_work_ < work_for_all ? enough : work_for_each / 20;
    for (int number = 0;
         number < variants && runner_.work - start < work && !has_found(to_string(doubt.code)); ++number) {
        Trial trial = variant(witness, knobs, number);
        const Result::Kind outcome = run(trial, work).kind;
        if (number == 0 || outcome == Result::Kind::too_long)
            replays_.push_back({doubt.code, doubt.origin, std::move(trial), outcome});
    }
    replayed_work_ += runner_.work - start;
}

bool Hunt::replay(const prover::Doubt& doubt) {
    for (const prover::Witness& witness : doubt.witnesses) replay(doubt, witness);
    return has_found(to_string(doubt.code));
}

void Hunt::replay_long_witnesses() {
    const std::uint64_t end = runner_.work + most_witness_steps / 2;
    for (Replay& replay : replays_)
        if (replay.outcome == Result::Kind::too_long && replay.is_within_reach && found_.empty() &&
            runner_.work < end)
            if (const Result::Kind outcome = run(replay.trial, most_witness_steps).kind;
                outcome != Result::Kind::not_run)
                replay.outcome = outcome;
}

bool Hunt::is_out_of_reach(const prover::Doubt& doubt) const {
    return std::ranges::any_of(replays_, [&](const Replay& replay) {
        return replay.code == doubt.code && replay.origin == doubt.origin && !replay.is_within_reach;
    });
}

std::optional<std::pair<Counterexample, Result::Kind>> Hunt::unconfirmed(const prover::Doubt& doubt) const {
    for (const Replay& replay : replays_) {
        if (replay.code != doubt.code || replay.origin != doubt.origin) continue;
        return std::pair(runner_.describe(replay.trial, {}), replay.outcome);
    }
    return std::nullopt;
}

} // namespace dslc::search

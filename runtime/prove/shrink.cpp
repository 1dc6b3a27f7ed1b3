#include "runtime/prove/shrink.hpp"

#include <algorithm>
#include <cmath>

namespace dslc::search {
namespace {

Int128 magnitude(Int128 value) { return value < 0 ? -value : value; }

Int128 size_of_launch(const Knobs& knobs) {
    Int128 size = 0;
    for (const std::optional<Int128>& value : knobs) size += magnitude(value.value_or(0));
    return size;
}

/// Lowers a positive number for as long as `take` accepts the lower one. The steps are powers of two, which
/// keep the multiples that contracts ask for.
template <class Take>
void descend(Int128 number, Take take) {
    for (int bit = 64; bit >= 0; --bit)
        if (const Int128 step = Int128{1} << bit; step <= number && take(number - step)) number -= step;
}

class Shrinker {
public:
    Shrinker(Failure failure, Runner& runner, const Traits& traits)
        : best_(std::move(failure)), runner_(runner), space_(runner.space()), traits_(traits),
          work_limit_(runner.work + most_work) {}

    Failure finish() && {
        constexpr int most_rounds = 3;
        if (best_.result.steps > most_work / 100) drop_blocks(); // Every later run then costs less.
        for (int round = 0; round < most_rounds; ++round) {
            const Knobs before = best_.trial.knobs;
            if (best_.trial.schedule != 0) shrink_schedule();
            // Plain data first: it costs less to run, and does not depend on the sizes.
            for_each_filling(&Shrinker::simplify);
            for (const Knob& knob : space_.open_knobs()) jump(knob);
            for (const Knob& knob : space_.open_knobs()) lower(knob);
            for_each_filling(&Shrinker::lower_number);
            if (round > 0 && best_.trial.knobs == before) break;
        }
        for_each_filling(&Shrinker::narrow);
        for_each_filling(&Shrinker::simplify);
        for_each_filling(&Shrinker::lower_number);
        work_limit_ = std::max(work_limit_, runner_.work + most_work / 8);
        shrink_blocks();
        return std::move(best_);
    }

private:
    static constexpr std::uint64_t most_work = 4'000'000;

    /// Keeps the change if the fault survives it.
    template <class Change>
    bool attempt(Change change, std::uint64_t more_steps = 0) {
        if (runner_.work >= work_limit_) return false;
        Trial trial = best_.trial;
        change(trial);
        Result result = runner_.run(trial, 2 * best_.result.steps + 20'000 + more_steps);
        if (!result.faulted() || result.fault.code != best_.result.fault.code) return false;
        if (trial.only_blocks.empty() && !space_.geometry(trial.knobs).is_modest()) return false;
        best_ = {std::move(trial), std::move(result)};
        return true;
    }

    void for_each_filling(void (Shrinker::*shrink)(std::size_t)) {
        for (std::size_t parameter = 0; parameter < best_.trial.data.size(); ++parameter)
            if (runner_.takes_data(parameter) && !best_.trial.data[parameter].is_zeros())
                (this->*shrink)(parameter);
    }

    void shrink_schedule() {
        for (std::uint64_t seed = 0; seed < std::min<std::uint64_t>(best_.trial.schedule, 3); ++seed)
            attempt([&](Trial& trial) { trial.schedule = seed; });
    }

    void shrink_blocks() {
        if (best_.trial.only_blocks.empty()) return;
        if (space_.geometry(best_.trial.knobs).is_modest() &&
            attempt([](Trial& trial) { trial.only_blocks.clear(); }, most_work / 16))
            return;
        drop_blocks();
    }

    void drop_blocks() {
        for (std::size_t at = best_.trial.only_blocks.size(); at-- > 0 && best_.trial.only_blocks.size() > 1;)
            attempt([&](Trial& trial) {
                trial.only_blocks.erase(trial.only_blocks.begin() + static_cast<std::ptrdiff_t>(at));
            });
    }

    /// If the contract ties other knobs to this one, they follow.
    bool set(const Knob& knob, Int128 value) {
        Knobs knobs = best_.trial.knobs;
        knobs[knob.index] = value;
        return value >= knob.lowest && runner_.work < work_limit_ &&
               space_.mend(knobs, dice_, runner_.work, &knob) &&
               size_of_launch(knobs) < size_of_launch(best_.trial.knobs) &&
               attempt([&](Trial& trial) { trial.knobs = knobs; });
    }

    /// Faults begin at tiny sizes and beside constants, and need not go on from there.
    void jump(const Knob& knob) {
        constexpr std::size_t most_values = 40;
        std::set<Int128> values{0, 1, 2, 3, 4};
        for (const std::int64_t constant : traits_.integers)
            if (values.size() < most_values) values.insert({constant, constant + 1, 2 * constant});
        const Int128 now = best_.trial.knobs[knob.index].value();
        for (const Int128 value : values)
            if (value >= magnitude(now) || set(knob, value) || (now < 0 && set(knob, -value))) return;
    }

    void lower(const Knob& knob) {
        const auto now = [&] { return best_.trial.knobs[knob.index].value(); };
        while (now() != 0 && set(knob, now() / 2)) {
        }
        const Int128 sign = now() < 0 ? -1 : 1;
        descend(magnitude(now()), [&](Int128 value) { return set(knob, sign * value); });
    }

    bool set(std::size_t parameter, const Filling& filling) {
        return attempt([&](Trial& trial) { trial.data[parameter] = filling; });
    }

    /// A few values of the data, from where it is not known to be zeros.
    std::vector<long double> samples(std::size_t parameter) const {
        constexpr std::size_t most_samples = 3;
        const Filling& filling = best_.trial.data[parameter];
        std::vector<long double> numbers;
        for (const prover::Witness::Datum& patch : filling.patches)
            numbers.push_back(static_cast<long double>(wrap_to(patch.bits, patch.scalar)));
        if (numbers.empty() && filling.end != UINT64_MAX) {
            const ValueType& element = runner_.parameters()[parameter].type;
            std::vector<std::byte> bytes(space_.geometry(best_.trial.knobs).bytes[parameter]);
            fill(bytes, element, filling);
            for (const Scalar& scalar : scalars_in(bytes, element))
                if (number_in(scalar) != 0) numbers.push_back(number_in(scalar));
        }
        numbers.resize(std::min(numbers.size(), most_samples));
        return numbers;
    }

    /// Tries what has a name on the command line.
    void simplify(std::size_t parameter) {
        const Filling now = best_.trial.data[parameter];
        if (set(parameter, Filling()) || now.is_iota() || (now.is_constant() && now.low == 1)) return;
        if (set(parameter, Filling::of(1)) || now.is_constant() || set(parameter, {Filling::Pattern::iota}))
            return;
        for (const long double number : samples(parameter))
            if (set(parameter, Filling::of(number))) return;
        if (!now.patches.empty()) set(parameter, {.patches = now.patches});
    }

    /// Clears the data from both ends.
    void narrow(std::size_t parameter) {
        const Filling& now = best_.trial.data[parameter];
        const std::uint64_t bytes = space_.geometry(best_.trial.knobs).bytes[parameter];
        if (now.pattern == Filling::Pattern::constant || now.is_iota() || bytes == 0) return;
        const ValueType& element = runner_.parameters()[parameter].type;
        const std::uint64_t count = bytes / element.size * leaves_of(element).size();
        const auto keep = [&](Int128 first, Int128 end) {
            Filling part = best_.trial.data[parameter];
            part.first = static_cast<std::uint64_t>(first);
            part.end = static_cast<std::uint64_t>(end);
            return set(parameter, part);
        };
        descend(count, [&](Int128 end) { return keep(0, end); });
        const std::uint64_t end = std::min(count, best_.trial.data[parameter].end);
        descend(end, [&](Int128 length) { return keep(end - length, end); });
    }

    /// Brings a constant, or the top of a range, nearer to 0.
    void lower_number(std::size_t parameter) {
        const Filling now = best_.trial.data[parameter];
        const auto number = now.pattern == Filling::Pattern::constant ? &Filling::low : &Filling::high;
        const long double size = std::abs(now.*number);
        if (size <= 1 || std::isnan(size)) return;
        const auto take = [&](Int128 value) {
            Filling lower = now;
            lower.*number = std::copysign(static_cast<long double>(value), now.*number);
            return set(parameter, lower);
        };
        for (int bits = 0; bits < 64 && std::ldexp(1.0L, bits) <= size; ++bits)
            if (take(Int128{1} << bits)) return descend(Int128{1} << bits, take);
        if (size < 0x1p64L) descend(static_cast<Int128>(size), take);
    }

    Failure best_;
    Runner& runner_;
    const Space& space_;
    const Traits& traits_;
    std::uint64_t work_limit_;
    Dice dice_;
};

} // namespace

Failure shrunk(Failure failure, Runner& runner, const Traits& traits) {
    return Shrinker(std::move(failure), runner, traits).finish();
}

} // namespace dslc::search

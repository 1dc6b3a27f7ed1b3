#include "runtime/prove/draw.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace dslc::search {
namespace {

bool holds_only_floats(const ValueType& type) {
    if (type.kind != ValueType::Kind::structure) return is_any_float(scalar_of(type));
    return std::ranges::all_of(type.fields, [](const Field& field) { return holds_only_floats(field.type); });
}

Int128 within(const Knob& knob, Int128 value) { return std::clamp(value, knob.lowest, knob.highest); }

} // namespace

std::optional<Knobs> Drawer::mended(Knobs knobs, const Knob* held) {
    runner_.work += 20;
    if (!space_.mend(knobs, dice_, runner_.work, held)) return std::nullopt;
    return knobs;
}

std::optional<Knobs> Drawer::uniform(Int128 value) {
    Knobs knobs = space_.ones();
    for (const Knob& knob : space_.open_knobs())
        if (knob.role != Knob::Role::pointer) knobs[knob.index] = within(knob, value);
    return mended(std::move(knobs));
}

std::int64_t Drawer::constant_up_to(std::int64_t most) {
    const auto count = std::ranges::upper_bound(traits_.integers, most) - traits_.integers.begin();
    // Kernels are full of small constants, and the larger ones are the tiles.
    const std::int64_t a = dice_.between(0, count - 1), b = dice_.between(0, count - 1);
    return traits_.integers[static_cast<std::size_t>(std::max(a, b))];
}

std::int64_t Drawer::size_up_to(std::int64_t most) {
    constexpr std::array<std::int64_t, 8> tiny{0, 1, 1, 2, 2, 3, 4, 5};
    constexpr std::array<std::int64_t, 8> multiples{1, 1, 1, 1, 2, 2, 3, 4};
    const std::int64_t constant = constant_up_to(most);
    const std::int64_t whole = constant * dice_.among(multiples);
    const std::int64_t nudge = dice_.between(-1, 1);
    switch (dice_.below(10)) {
    case 0:
    case 1:
    case 2: return dice_.among(tiny);
    case 3:
    case 4: return whole;
    case 5: return whole + 1;
    case 6: return whole - 1;
    case 7: return whole + dice_.between(0, constant);
    case 8: return std::min(constant * constant_up_to(most), 2 * most) + nudge;
    default: return dice_.between(1, most + 1);
    }
}

Int128 Drawer::small_value(const Knob& knob, const Knobs& others, int bits) {
    const std::int64_t most = std::int64_t{1} << dice_.between(5, bits);
    switch (knob.role) {
    case Knob::Role::pointer: return others[knob.index].value();
    case Knob::Role::block:
        return dice_.one_in(2) ? 32 << dice_.below(6) : size_up_to(std::min<std::int64_t>(most, 1024));
    case Knob::Role::grid: return dice_.one_in(4) ? size_up_to(most) : dice_.between(1, 4);
    case Knob::Role::shared: return dice_.one_in(2) ? 4 * size_up_to(most) : 4096 << dice_.below(4);
    case Knob::Role::value:
        if (knob.highest == 1) return dice_.below(2);
        if (dice_.one_in(8)) return -size_up_to(most);
        break;
    case Knob::Role::extent: break;
    }
    if (!dice_.one_in(8)) return size_up_to(most);
    const Int128 other = others[dice_.among(space_.open_knobs()).index].value();
    return other + dice_.between(-1, 1);
}

std::optional<Knobs> Drawer::small(int bits) {
    Knobs knobs = space_.ones();
    for (const Knob& knob : space_.open_knobs())
        knobs[knob.index] = within(knob, small_value(knob, knobs, bits));
    return mended(std::move(knobs));
}

Int128 Drawer::large_value(const Knob& knob) {
    const Int128 edge = Int128{1} << dice_.between(31, 32);
    const std::int64_t nudge = dice_.between(0, 2);
    switch (dice_.below(8)) {
    case 0: return (Int128{1} << dice_.between(15, 33)) + nudge;
    case 1: return edge / constant_up_to(1 << 20) + nudge;
    case 2: return edge + size_up_to(1 << 10);
    case 3: return std::max<Int128>(traits_.integers.back() + nudge - 1, 1 << 16);
    case 4: return knob.role == Knob::Role::value && knob.lowest < 0 ? knob.lowest : knob.highest;
    default: return knob.highest;
    }
}

void Drawer::grow(Knobs& knobs, const Knob& knob) {
    const Int128 goal = within(knob, large_value(knob));
    Knobs grown = knobs;
    grown[knob.index] = goal;
    // The others may follow it, as a product does. But they may also make room by falling to 0.
    if (goal < 0 || dice_.one_in(4)) {
        knobs = mended(grown, dice_.one_in(2) ? &knob : nullptr).value_or(knobs);
        return;
    }
    // Each step keeps a multiple of any smaller power of two, and doubling keeps the rest.
    const auto take = [&](Int128 value) {
        grown[knob.index] = value;
        const bool is_admitted = value <= goal && value > knobs[knob.index] && space_.admits(grown);
        if (is_admitted) knobs = grown;
        runner_.work += 10;
        return is_admitted;
    };
    if (take(goal)) return;
    while (take(2 * knobs[knob.index].value())) {
    }
    for (int bit = 40; bit >= 0; --bit) take(knobs[knob.index].value() + (Int128{1} << bit));
}

std::optional<Knobs> Drawer::large() {
    std::vector<Knob> growing = space_.open_knobs();
    std::erase_if(growing,
                  [](const Knob& knob) { return knob.role == Knob::Role::pointer || knob.highest == 1; });
    std::optional<Knobs> knobs =
        dice_.one_in(3) ? uniform(dice_.between(2, 3)) : small(dice_.one_in(2) ? 6 : 12);
    if (!knobs || growing.empty()) return knobs;
    for (std::int64_t count = dice_.between(1, std::min<std::int64_t>(3, std::ssize(growing))); count > 0;
         --count)
        grow(*knobs, dice_.among(growing));
    return knobs;
}

std::vector<Dim3> Drawer::blocks(const Dim3& grid) {
    // Indices that wrap meet again at a power of two.
    const auto inner = [&](std::int64_t size) {
        const auto width = static_cast<std::uint64_t>(std::bit_width(static_cast<std::uint64_t>(size)));
        return dice_.one_in(2) ? std::int64_t{1} << dice_.below(width) : dice_.between(0, size - 1);
    };
    constexpr std::int64_t last = INT64_MAX;
    std::vector<Dim3> chosen{{last, last, last}, {0, 0, 0}};
    if (dice_.one_in(2))
        chosen.insert(chosen.end(), {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {last, 0, 0}, {0, last, 0}});
    if (dice_.one_in(2)) chosen.emplace_back(grid.x - 2, last, last);
    if (dice_.one_in(2)) chosen.push_back({inner(grid.x), inner(grid.y), inner(grid.z)});
    return chosen;
}

/// A number that an index or a count may be held against.
long double Drawer::landmark(const Knobs& knobs, const Geometry& geometry) {
    const std::uint64_t source = dice_.below(4);
    const Shape shape = dice_.among(geometry.shapes);
    if (source <= 1 && shape.rank() > 0) return dice_.among(shape.extents());
    if (const std::optional<Int128> value = dice_.among(knobs); source <= 2 && value)
        return static_cast<long double>(*value);
    return constant_up_to(dice_.one_in(4) ? INT64_MAX : 1 << 12);
}

Filling Drawer::integers(const Knobs& knobs, const Geometry& geometry) {
    using Pattern = Filling::Pattern;
    constexpr long double beyond = 1e30L; // It is clamped to the type.
    const long double mark = std::max(landmark(knobs, geometry), 0.0L);
    const long double top = std::max(mark - (dice_.one_in(3) ? 0 : 1), 0.0L);
    const std::uint64_t seed = dice_.next();
    switch (dice_.below(16)) {
    case 0: return {};
    case 1: return Filling::of(dice_.between(1, 3));
    case 2: return Filling::of(top);
    case 3: return Filling::of(dice_.among(std::array{-1.0L, -1.0L, -mark - 1, mark + 1, beyond, -beyond}));
    case 4:
    case 5: return {Pattern::iota};
    case 6: return {Pattern::descending};
    case 7:
    case 8: return {Pattern::ramp, 0, top};
    case 9:
    case 10:
    case 11: return {Pattern::scattered, 0, top, seed};
    case 12: return {Pattern::scattered, dice_.one_in(2) ? -1 : -mark, mark + 1, seed};
    case 13: return {Pattern::two_valued, 0, std::max(top, 1.0L), seed};
    case 14: return {Pattern::scattered, dice_.one_in(2) ? 0 : -0x1p31L, 0x1p31L, seed};
    default: return {Pattern::extremes, 0, 0, seed};
    }
}

long double Drawer::real(const Knobs& knobs, const Geometry& geometry) {
    using Range = std::numeric_limits<long double>;
    constexpr std::array<long double, 12> usual{
        0, 1, 1, 1, -1, 0.5, 2, 1e-30L, 1e30L, -1e30L, Range::infinity(), Range::quiet_NaN()};
    if (!traits_.reals.empty() && dice_.one_in(4)) return dice_.among(traits_.reals);
    return dice_.one_in(6) ? landmark(knobs, geometry) : dice_.among(usual);
}

Filling Drawer::reals(const Knobs& knobs, const Geometry& geometry) {
    using Pattern = Filling::Pattern;
    const std::uint64_t seed = dice_.next();
    switch (dice_.below(10)) {
    case 0: return {Pattern::descending};
    case 1: return {Pattern::scattered, 0, 1, seed};
    case 2: return {Pattern::scattered, -100, 100, seed};
    case 3: return {Pattern::extremes, 0, 0, seed};
    case 4: return {Pattern::two_valued, real(knobs, geometry), real(knobs, geometry), seed};
    case 5:
    case 6: return Filling::of(real(knobs, geometry));
    default: return {Pattern::iota};
    }
}

std::vector<Filling> Drawer::distinct_data(const Knobs& knobs, std::uint64_t most_bytes) const {
    const Geometry geometry = space_.geometry(knobs);
    std::vector<Filling> data(geometry.bytes.size());
    for (std::size_t index = 0; index < data.size(); ++index)
        if (runner_.takes_data(index) && geometry.bytes[index] <= most_bytes)
            data[index] =
                geometry.shapes[index].rank() == 0 ? Filling::of(1) : Filling{Filling::Pattern::iota};
    return data;
}

std::vector<Filling> Drawer::data(const Knobs& knobs, std::uint64_t most_bytes) {
    const Geometry geometry = space_.geometry(knobs);
    std::vector<Filling> data(geometry.bytes.size());
    for (std::size_t index = 0; index < data.size(); ++index) {
        const Parameter& parameter = runner_.parameters()[index];
        if (!runner_.takes_data(index) || geometry.bytes[index] > most_bytes) continue;
        if (!parameter.is_const && parameter.kind != Parameter::Kind::value && dice_.one_in(2)) continue;
        if (!holds_only_floats(parameter.type))
            data[index] = integers(knobs, geometry);
        else if (parameter.kind == Parameter::Kind::value && parameter.type.kind == ValueType::Kind::scalar)
            data[index] = Filling::of(real(knobs, geometry));
        else
            data[index] = reals(knobs, geometry);
    }
    return data;
}

} // namespace dslc::search

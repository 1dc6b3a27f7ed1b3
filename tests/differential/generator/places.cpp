// Finding variables and their parts, and giving them second names: pointers, references and views.
#include "generator.hpp"

#include <numeric>

namespace dslc::differential {

using enum ScalarType;

namespace {

Space either(Space a, Space b) {
    const auto is_atomic = [](Space space) { return space != Space::local && space != Space::any; };
    return a == b ? a : is_atomic(a) && is_atomic(b) ? Space::global_or_shared : Space::any;
}

/// The same memory under a name of its own.
Place renamed(Place place, const std::string& name) {
    place.text = name;
    place.of_peer = {};
    place.is_uniform = place.is_fixed = place.is_pointer = false;
    place.varies = place.is_writable;
    return place;
}

/// A pointer may not write if its range is wider than the one that its array keeps to.
Place keeping_to(Range range, Place pointer) {
    if (pointer.is_writable && !pointer.range.is_within(range))
        pointer.is_writable = pointer.is_pointer = false;
    return pointer;
}

} // namespace

Place& Generator::declare(const std::string& name, const Type& type) {
    Place& place = frame_.places.emplace_back(Place{{name, type}});
    place.is_writable = true;
    place.is_shaped = type.is_array();
    place.alignment = type.alignment();
    return place;
}

/// Goes down from a variable that `root` accepts to a part that is wanted. The newest variables come up most.
std::optional<Place> Generator::find(const Filter& root, const Filter& wanted, int depth) {
    // The way is found with blank indices, which cost nothing if it leads nowhere.
    const std::function<bool(const Place&, std::vector<std::size_t>&)> search =
        [&](const Place& place, std::vector<std::size_t>& way) {
            const Type& type = place.type;
            if (wanted(place) && (type.is_scalar() || random_.percent(85))) return true;
            if (type.is_scalar()) return false;
            const bool is_record = !type.is_array() && type.record != nullptr;
            way.push_back(is_record ? random_.bits() % type.record->members.size() : 0);
            return search(is_record ? member(place, way.back()) : part(place, literal(i32, 0)), way);
        };
    const int count = static_cast<int>(frame_.places.size());
    const int start = random_.percent(45) ? random_.below(std::min(count, 4)) : random_.below(count);
    for (int tried = 0; tried < count; ++tried) {
        const Place& candidate = frame_.places[count - 1 - (start + tried) % count];
        std::vector<std::size_t> way;
        if ((frame_.wants_uniform && !candidate.is_uniform) || !root(candidate) || !search(candidate, way))
            continue;
        Place place = candidate;
        for (const std::size_t step : way) {
            const Type& type = place.type;
            place = !type.is_array() && type.record != nullptr
                        ? member(place, step)
                        : part(place, index(type.is_array() ? type.extents[0] : type.lanes, depth - 1));
        }
        return place;
    }
    return std::nullopt;
}

std::optional<Place> Generator::find(const Filter& wanted, int depth) {
    return find([](const Place&) { return true; }, wanted, depth);
}

/// Constants and sums of counters are what the optimiser does most with.
Expr Generator::index(int count, int depth) {
    if (count == 1 || depth < -1 || random_.percent(35)) return literal(i32, random_.below(count));
    const Range spans{random_.percent(80) ? 1 : 0, count - 1};
    const auto is_small = [&](const Place& place) {
        return place.type.is_scalar() && place.type.is_integer() && place.varies &&
               spans.has(place.range.span());
    };
    std::optional<Expr> sum = find(is_small, is_small, 0);
    if (!sum || random_.percent(25)) return fit(integer(depth), {0, count - 1});
    for (const char* op : {"*", "+", "-", "+"}) {
        if (random_.percent(60)) continue;
        const std::optional<Expr> term = *op == '*' || random_.percent(50)
                                             ? literal(i32, random_.between(1, 4))
                                             : std::optional<Expr>(find(is_small, is_small, 0));
        const std::optional<Expr> more = term ? binary(op, *sum, *term) : std::nullopt;
        if (more && more->range.span() < count) sum = more;
    }
    if (random_.percent(8)) return far_index(fit(*sum, {0, count - 1}), count);
    return fit(*sum, {0, count - 1});
}

/// An index that goes by way of the top of a 32-bit type.
Expr Generator::far_index(const Expr& near, int count) {
    const Type narrow = random_.one_of({i32, u32});
    const Expr far = operate("+", cast(near, narrow), literal(narrow, narrow.range().high - count));
    Expr back = fit(cast(far, i64), {0, count - 1});
    // Without a call in between, clang 14 overflows the address's displacement.
    back.text.cuda = "to<i64>(" + back.text.cuda + ")";
    return back;
}

/// An array's row or element, or a vector's lane.
Place Generator::part(const Place& whole, const Expr& index) {
    Place place = whole;
    const bool is_lane = whole.type.is_vector();
    place.type = is_lane ? whole.type.lane() : whole.type.row();
    place.text = spell(whole.subscript, {whole.text, index.text});
    if (is_lane && index.text.dsl.size() == 1 && index.range.high < 4 && index.range.span() == 0)
        place.text.dsl = whole.text.dsl + "." + "xyzw"[static_cast<int>(index.range.low)];
    place.subscript = "$0[$1]";
    place.of_peer = {};
    place.factors.clear();
    place.is_pointer = place.is_fixed = false;
    place.is_shaped = place.type.is_array() && whole.is_shaped;
    place.is_addressable = whole.is_addressable && !is_lane;
    place.alignment = std::max(std::gcd(whole.alignment, place.type.size()), place.type.alignment());
    return place;
}

Place Generator::member(const Place& whole, std::size_t number) {
    const Record::Member& chosen = whole.type.record->members[number];
    Place place = whole;
    place.text += "." + chosen.name;
    place.type = chosen.type;
    place.range = chosen.type.range();
    place.is_shaped = chosen.type.is_array();
    place.alignment = chosen.type.alignment();
    return place;
}

/// A pointer to `length` neighbouring elements of an array.
Place Generator::window(const Place& array, int length, int depth) {
    const int spare = array.type.extents[0] - length;
    const Expr first = index(spare + 1, depth);
    Place place = array;
    place.type.extents[0] = length;
    place.text = spell(random_.one_of({"(&$0[$1])", "($0 + $1)", "($1 + $0)"}), {array.text, first.text});
    if (random_.percent(15))
        place.text = spell("($0 + $1 - $2)", {array.text, spare, index(spare + 1, depth).text});
    place.is_shaped = false;
    if (spare > 0) place.alignment = array.type.alignment();
    return place;
}

/// An array of one dimension that could stand in for `pattern`; or any, if that is no array.
std::optional<Place> Generator::array_like(const Place& pattern) {
    return find(
        [&](const Place& place) {
            if (place.type.extents.size() != 1 || !place.is_contiguous() || !place.is_addressable)
                return false;
            if (!pattern.type.is_array()) return true;
            return place.type.element() == pattern.type.element() &&
                   place.type.extents[0] >= pattern.type.extents[0] &&
                   (!pattern.is_writable || place.is_free());
        },
        0);
}

Text Generator::pointer_type(const Place& pointer) {
    return (pointer.is_writable ? "" : "const ") + pointer.type.name();
}

/// It may lead to either of two arrays, in any kinds of memory; or be null.
bool Generator::declare_pointer() {
    const std::optional<Place> array = array_like({});
    if (!array) return false;
    Place first = window(*array, random_.between(1, array->type.extents[0]), 1);
    Place pointer = renamed(first, fresh("p"));
    pointer.is_pointer = true;
    const Text type = pointer_type(pointer);
    const int kind = random_.below(10);
    if (const std::optional<Place> other = kind < 5 ? array_like(first) : std::nullopt) {
        const Text second = window(*other, first.type.extents[0], 1).text;
        pointer.space = either(first.space, other->space);
        pointer.range = first.range.joined(other->range);
        pointer.alignment = pointer.type.alignment();
        if (kind == 0) {
            const Text both = fresh("pointers");
            line("$0* $1[2] = {$2, $3};", {type, both, first.text, second});
            first.text = spell("$0[$1]", {both, index(2, 1).text});
        } else {
            first.text = spell(kind == 1 ? "pick<$3*>($0, $1, $2)" : "$0 ? $1 : $2",
                               {cast(condition(1), boolean).text, first.text, second, type});
        }
    }
    if (kind == 5) {
        line({"$0* $1 = $2 ? $3 : null;", "$0* $1 = $2 ? $3 : nullptr;"},
             {type, pointer.text, cast(condition(1), boolean).text, first.text});
        line("if ($0) {", {pointer.text});
        nested(false, [&] {
            frame_.places.push_back(pointer);
            observe(part(pointer, literal(i32, 0)));
            statements(1);
        });
        line("}");
        return true;
    }
    line("$0* $1 = $2;", {type, pointer.text, first.text});
    if (random_.percent(40)) { // It promises nothing, so that it may be moved anywhere.
        pointer.space = Space::any;
        pointer.range = pointer.type.range();
        pointer.alignment = pointer.type.alignment();
    }
    frame_.places.push_back(keeping_to(first.range, pointer));
    return true;
}

bool Generator::move_pointer() {
    const auto is_movable = [](const Place& place) {
        return place.is_pointer && place.space == Space::any && place.alignment == place.type.alignment() &&
               place.type.range().is_within(place.range);
    };
    const std::optional<Place> pointer = find(is_movable, is_movable, 0);
    if (!pointer) return false;
    // Only what was declared before the pointer lives as long as it does.
    const std::vector<Place> all = frame_.places;
    frame_.places.erase(std::ranges::find(frame_.places, pointer->text.dsl,
                                          [](const Place& place) { return place.text.dsl; }),
                        frame_.places.end());
    const std::optional<Place> array = array_like(*pointer);
    frame_.places = all;
    if (array) line("$0 = $1;", {pointer->text, window(*array, pointer->type.extents[0], 1).text});
    return array.has_value();
}

bool Generator::declare_reference() {
    const std::optional<Place> place = target([](const Place& one) { return one.is_addressable; });
    if (!place) return false;
    Place alias = renamed(*place, fresh("r"));
    if (random_.percent(50)) {
        line("$0& $1 = $2;", {alias.type.name(), alias.text, place->text});
    } else {
        line("$0* $1 = &$2;", {alias.type.name(), alias.text, place->text});
        alias.text = spell("(*$0)", {alias.text});
    }
    frame_.places.push_back(alias);
    return true;
}

bool Generator::declare_view() {
    const std::optional<Place> array =
        find([](const Place& place) { return place.is_shaped && place.is_addressable; });
    if (!array) return false;
    Place view = renamed(*array, fresh("w"));
    std::vector<int>& extents = view.type.extents;
    const Type vector(view.type.scalar, random_.one_of({2, 4, 8}));
    const bool is_numbers = view.type.element().is_scalar() && !view.type.is_bool();
    if (extents.size() == 1 && is_numbers && vector.size() <= view.alignment && vector.lanes <= extents[0]) {
        view.type = vector.array_of(extents[0] / vector.lanes);
        line({"auto $0 = as_vec<$1>($2);", "auto $0 = ($3*)$2;"},
             {view.text, vector.lanes, array->text, pointer_type(view)});
    } else if (extents.size() <= 2 && random_.percent(70)) {
        std::vector<Text> lengths;
        std::vector<Text> firsts;
        for (int& extent : extents) {
            const int length = random_.between(1, extent);
            firsts.push_back(index(extent - length + 1, 1).text);
            lengths.emplace_back(extent = length);
        }
        view.alignment = view.type.alignment();
        const Text start = extents.size() == 1
                               ? spell("$0 + $1", {array->text, firsts[0]})
                               : spell("(decltype(+$0))&$0[$1][$2]", {array->text, firsts[0], firsts[1]});
        line({"auto $0 = slice<$1>($2, $3);", "auto $0 = $4;"},
             {view.text, listed(lengths), array->text, listed(firsts), start});
    } else {
        line("auto $0 = $1;", {view.text, array->text});
    }
    frame_.places.push_back(view);
    return true;
}

/// Another type's pointer to an array of integers. A float goes through one only without a NaN's bits.
bool Generator::pun() {
    if (random_.percent(15)) declare_array();
    const std::optional<Place> array = find([](const Place& place) {
        return place.type.is_array() && place.is_contiguous() && place.is_addressable &&
               place.type.is_integer() && place.type.extents.size() == 1;
    });
    const Type type = random_number();
    if (!array || type.is_bool() || type.alignment() > array->alignment || type.size() > array->type.size())
        return false;
    if (array->is_writable && !array->is_free()) return false;
    Place pointer = renamed(*array, fresh("p"));
    pointer.type = type.array_of(array->type.size() / type.size());
    pointer.range = type.range();
    pointer.is_shaped = false;
    line({"$0* $1 = ptr_cast<$3>($2);", "$0* $1 = ($0*)$2;"},
         {pointer_type(pointer), pointer.text, array->text, type.name()});
    if (type.is_float() && pointer.is_writable) {
        line("$0[$1] = $2;",
             {pointer.text, index(pointer.type.extents[0], 1).text, tidy(value(type, 2)).text});
        pointer.is_writable = false;
    }
    const Place first = part(pointer, literal(i32, random_.below(pointer.type.extents[0])));
    if (first.is_writable && random_.percent(50))
        assign_to(first, 1);
    else
        observe(first);
    frame_.places.push_back(pointer);
    return true;
}

} // namespace dslc::differential

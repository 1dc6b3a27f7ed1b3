// Functions are written where a call first needs one, and later calls reuse them.
#include "generator.hpp"

namespace dslc::differential {

using enum ScalarType;
using Passing = Function::Passing;

/// One that the caller has an argument for.
Function::Parameter Generator::random_parameter(const Function& function, std::vector<Text>& generics) {
    const int kind = random_.below(10);
    const std::string name = fresh("a");
    std::optional<Place> model =
        kind < 2   ? target([](const Place& one) { return one.is_addressable && one.is_free(); })
        : kind < 5 ? array_like({})
                   : std::nullopt;
    if (model) {
        Place place{{name, model->type}};
        place.is_writable = function.has_effects && model->is_free();
        place.varies = place.is_writable;
        place.space = Space::any;
        place.alignment = place.type.alignment();
        const Passing passing = kind < 2                       ? Passing::reference
                                : model->is_shaped && kind < 4 ? Passing::array
                                                               : Passing::pointer;
        place.is_pointer = passing == Passing::pointer;
        return {passing, place};
    }
    if (kind == 5) {
        generics.push_back(spell("i32 $0", {name}));
        return {Passing::constant, {{name, i32, {1, 4}, false}, false, false, true}};
    }
    if (kind == 6) {
        // The body is right for any scalar type, since it takes this parameter only through a cast.
        const Type seen = random_scalar();
        generics.push_back(spell({"T_$0", "class T_$0"}, {name}));
        return {Passing::generic_value,
                {{spell({"$0($1)", "to<$0>($1)"}, {seen.name(), name}), seen}, false, false}};
    }
    const Type type = random_element();
    Place place{{name, type, random_range(type)}};
    place.is_uniform = place.is_fixed = function.is_together && random_.percent(40);
    place.is_writable = place.is_addressable = !place.is_uniform;
    return {Passing::value, place};
}

const Function& Generator::add_function(std::optional<Type> result, bool has_effects) {
    Function function{fresh("fn"), {}, std::move(result), has_effects, has_effects && stays_together()};
    Frame inner{.places = top_level_places_,
                .repeats = frame_.repeats,
                .most_repeats = frame_.repeats,
                .function = &function,
                .is_together = function.is_together,
                .leaves_by_return = function.is_together};
    if (!has_effects)
        for (Place& place : inner.places) place.is_writable = false;

    std::vector<Text> constants;
    std::vector<Text> types;
    std::vector<Text> parameters;
    if (has_effects) parameters.emplace_back("u64& h");
    for (int count = random_.between(1, 4); count > 0; --count) {
        std::vector<Text> generics;
        const auto& [passing, place] = function.parameters.emplace_back(random_parameter(function, generics));
        const Text name = "a" + std::to_string(names_ - 1);
        inner.places.push_back(place);
        if (!generics.empty()) (passing == Passing::constant ? constants : types).push_back(generics[0]);
        switch (passing) {
        case Passing::constant: break;
        case Passing::generic_value: parameters.push_back(spell("T_$0 $0", {name})); break;
        case Passing::value: parameters.push_back(spell("$0 $1", {place.type.name(), place.text})); break;
        case Passing::reference:
            parameters.push_back(spell("$0& $1", {pointer_type(place), place.text}));
            break;
        case Passing::pointer:
            parameters.push_back(spell("$0* $1", {pointer_type(place), place.text}));
            break;
        case Passing::array:
            parameters.push_back(
                spell({"$0 $1[]", "$0* $1, i32 $1_length"}, {pointer_type(place), place.text}));
            inner.places.push_back(
                {{spell({"len($0)", "$0_length"}, {place.text}), i32, {1, 1000}, false}, false, false});
        }
    }
    constants.insert(constants.end(), types.begin(), types.end());

    std::swap(frame_, inner);
    ++call_depth_;
    if (!has_effects) line("u64 h = 1;");
    const std::size_t first_local = frame_.places.size();
    statements(random_.between(1, 4));
    observe_from(first_local);
    for (const auto& [passing, place] : function.parameters)
        if (passing == Passing::value && random_.percent(60)) observe(place);
    leave_function();
    --call_depth_;
    std::swap(frame_, inner);

    const Text head = constants.empty() ? Text("$0 $1($2)", "__device__ $0 $1($2)")
                                        : Text("$0 $1<$3>($2)", "template <$3> __device__ $0 $1($2)");
    top_level_ += spell(head, {function.result ? function.result->name() : "void", function.name,
                               listed(parameters), listed(constants)});
    top_level_ += spell(" {\n$0}\n", {inner.body});
    function.repeats = inner.most_repeats / frame_.repeats;
    return functions_.emplace_back(std::move(function));
}

std::optional<Expr> Generator::call(const std::optional<Type>& result, bool has_effects) {
    if (has_effects && frame_.function != nullptr && !frame_.function->has_effects) return std::nullopt;
    std::vector<const Function*> known;
    for (const Function& function : functions_)
        if (function.has_effects == has_effects && (!result || function.result == result) &&
            (frame_.is_together || !function.is_together) && function.repeats * frame_.repeats <= max_repeats)
            known.push_back(&function);
    const bool reuses = !known.empty() && random_.percent(70);
    if (!reuses && (budget_ <= 0 || call_depth_ >= 2)) return std::nullopt;
    const Function& function = reuses ? *random_.one_of(known) : add_function(result, has_effects);
    frame_.most_repeats = std::max(frame_.most_repeats, frame_.repeats * function.repeats);

    std::vector<Text> constants;
    std::vector<Text> arguments;
    if (has_effects) arguments.emplace_back("h");
    for (const Function::Parameter& parameter : function.parameters) {
        const Place& wanted = parameter.place;
        if (parameter.passing == Passing::constant) {
            constants.emplace_back(random_.between(1, 4));
        } else if (parameter.passing == Passing::generic_value) {
            arguments.push_back(scalar(0).text);
        } else if (parameter.passing == Passing::value) {
            const Expr given =
                control_value(wanted.is_uniform, [&] { return convertible(wanted.type, wanted.range, 0); });
            arguments.push_back(coerced(given, wanted.type));
        } else if (parameter.passing == Passing::reference) {
            const std::optional<Place> given = target([&](const Place& one) {
                return one.type == wanted.type && one.is_addressable && one.is_free();
            });
            if (!given) return std::nullopt;
            arguments.push_back(given->text);
        } else {
            const std::optional<Place> given = array_like(wanted);
            if (!given || (parameter.passing == Passing::array && !given->is_shaped)) return std::nullopt;
            arguments.push_back(parameter.passing == Passing::array
                                    ? spell({"$0", "$0, $1"}, {given->text, given->type.extents[0]})
                                    : window(*given, wanted.type.extents[0], 0).text);
        }
    }
    return Expr{spell(constants.empty() ? "$0($1)" : "$0<$2>($1)",
                      {function.name, listed(arguments), listed(constants)}),
                function.result.value_or(i32)};
}

std::optional<Expr> Generator::pure_call(const Type& type, int /*depth*/) {
    return frame_.wants_uniform ? std::nullopt : call(type, false);
}

bool Generator::call_statement() {
    const std::optional<Type> result = random_.percent(40) ? std::nullopt : std::optional(random_element());
    const std::optional<Expr> made = call(result, true);
    if (made && result) define(*made);
    if (made && !result) line("$0;", {made->text});
    return made.has_value();
}

} // namespace dslc::differential

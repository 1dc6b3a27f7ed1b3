// The terminals and directives that the grammar is written in: Spirit X3 parsers over tokens, which act on
// the State in their context.
#pragma once

#include "parser/state.hpp"

#include <boost/spirit/home/x3/core.hpp>
#include <boost/spirit/home/x3/operator.hpp>

namespace dslc::parser {

namespace x3 = boost::spirit::x3;

struct StateTag;

/// Makes an X3 parser of a callable `bool(Cursor&, State&, run)`, in which `run(p)` applies the parser p at
/// the cursor. A parser that fails leaves the cursor where it was.
template <class Body>
struct Custom : x3::parser<Custom<Body>> {
    using attribute_type = x3::unused_type;
    static constexpr bool has_attribute = false;

    constexpr explicit Custom(Body what) : body(what) {}

    template <class Context, class RuleContext, class Attribute>
    bool parse(Cursor& at, const Cursor& last, const Context& context, RuleContext& /*rule*/,
               Attribute& /*attribute*/) const {
        const Cursor start = at;
        const auto run = [&](const auto& part) {
            return part.parse(at, last, context, x3::unused, x3::unused);
        };
        State& state = x3::get<StateTag>(context);
        if (!state.failed() && body(at, state, run) && !state.failed()) return true;
        at = start;
        return false;
    }

    Body body;
};

/// Takes as many tokens as `length(cursor)` says, and fails if that is none. Most tests fail, so the test
/// comes before anything else.
template <class Length>
struct Terminal : x3::parser<Terminal<Length>> {
    using attribute_type = x3::unused_type;
    static constexpr bool has_attribute = false;

    constexpr explicit Terminal(Length how) : length(how) {}

    template <class Context, class RuleContext, class Attribute>
    bool parse(Cursor& at, const Cursor& /*last*/, const Context& context, RuleContext& /*rule*/,
               Attribute& /*attribute*/) const {
        const std::size_t count = length(at);
        if (count == 0 || x3::get<StateTag>(context).failed()) return false;
        at += count;
        return true;
    }

    Length length;
};

constexpr auto tokens(auto length) { return Terminal(length); }

/// A word or a piece of punctuation.
constexpr auto token(std::string_view text) {
    return tokens([text, key = syntax::key_of(text)](Cursor at) -> std::size_t { return at->is(text, key); });
}

constexpr auto token(TokenKind kind) {
    return tokens([=](Cursor at) -> std::size_t { return at->kind == kind; });
}

/// Tries `parser` only where `may_match(cursor)` holds. One test then stands for many alternatives.
template <class Test, class Parser>
struct Guarded : x3::parser<Guarded<Test, Parser>> {
    using attribute_type = x3::unused_type;
    static constexpr bool has_attribute = false;

    constexpr Guarded(Test test, Parser inner) : may_match(test), parser(inner) {}

    template <class Context, class RuleContext, class Attribute>
    bool parse(Cursor& at, const Cursor& last, const Context& context, RuleContext& /*rule*/,
               Attribute& /*attribute*/) const {
        return may_match(at) && parser.parse(at, last, context, x3::unused, x3::unused);
    }

    Test may_match;
    Parser parser;
};

constexpr auto when(auto may_match, auto parser) { return Guarded(may_match, parser); }

/// Succeeds, taking nothing, if `parser` would. That parser must build no nodes and report nothing.
constexpr auto ahead(auto parser) { return &parser; }

/// Calls `finish(state, mark, first, last)` on the nodes that `parser` leaves, or drops them if it fails.
constexpr auto building(auto parser, auto finish) {
    return Custom([=](Cursor& at, State& state, auto run) {
        const State::Mark mark = state.mark();
        const Cursor first = at;
        if (!run(parser) || state.failed()) {
            state.drop_to(mark);
            return false;
        }
        finish(state, mark, first, at);
        return true;
    });
}

/// One node, whose children are those that `parser` leaves.
constexpr auto node(syntax::Kind kind, auto parser) {
    return building(parser, [=](State& state, State::Mark mark, Cursor first, Cursor last) {
        state.gather(kind, mark, first, last);
    });
}

/// A node without children.
constexpr auto leaf(syntax::Kind kind, auto parser) {
    return Custom([=](Cursor& at, State& state, auto run) {
        const Cursor first = at;
        if (!run(parser)) return false;
        state.push_leaf(kind, first, at);
        return true;
    });
}

/// Like `node`, with the node before it as the first child.
constexpr auto suffix(syntax::Kind kind, auto parser) {
    return building(
        parser, [=](State& state, State::Mark mark, Cursor, Cursor last) { state.extend(kind, mark, last); });
}

/// `parser`, or else the error "expected <what>". It never throws: the failure unwinds to `recovering`.
constexpr auto need(auto parser, std::string_view what) {
    return Custom([=](Cursor& at, State& state, auto run) {
        if (!run(parser)) state.fail(at, what);
        return true;
    });
}

/// `parser` between brackets. A missing closer is an error that names the opener.
constexpr auto between(std::string_view opener, auto parser, std::string_view closer) {
    return Custom(
        [parser, closer, open = token(opener), close = token(closer)](Cursor& at, State& state, auto run) {
            const Cursor first = at;
            if (!run(open)) return false;
            const DepthGuard guard = state.nest(first);
            if (!run(parser) || !run(close)) state.fail_to_close(at, first, closer);
            return true;
        });
}

/// Counts `parser` as a level of nesting, for recursion that passes through no brackets.
constexpr auto nested(auto parser) {
    return Custom([=](Cursor& at, State& state, auto run) {
        const DepthGuard guard = state.nest(at);
        return run(parser);
    });
}

/// An item. After an error in it, skips to where the next may start and succeeds.
constexpr auto recovering(Level level, auto parser) {
    return Custom([=](Cursor& at, State& state, auto run) {
        const State::Item item = state.begin_item(level, at);
        if (!run(parser)) at = state.recover(item);
        state.end_item(item, at);
        return at != item.first;
    });
}

} // namespace dslc::parser

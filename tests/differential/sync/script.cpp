#include "script.hpp"

#include "dsl/support/format.hpp"

namespace dslc::differential::sync {
namespace {

constexpr std::size_t nowhere = std::string::npos;

/// Where a choice stands in a line: its two backticks, and the colon after its kind.
struct Choice {
    std::size_t open, colon, close;
};

std::vector<Choice> choices_in(const std::string& text) {
    std::vector<Choice> choices;
    for (std::size_t open = text.find('`'); open != nowhere; open = text.find('`', choices.back().close + 1))
        choices.push_back({open, text.find(':', open), text.find('`', open + 1)});
    return choices;
}

std::string with_first_options(const std::string& text) {
    std::string plain;
    std::size_t done = 0;
    for (const Choice& choice : choices_in(text)) {
        const std::size_t first = choice.colon + 1;
        plain.append(text, done, choice.open - done)
            .append(text, first, text.find_first_of("|`", first) - first);
        done = choice.close + 1;
    }
    return plain.append(text, done);
}

/// Takes a later option of one choice. Returns its kind, or nothing if it has no other option.
std::string take_later_option(std::string& text, Random& random) {
    const std::vector<Choice> choices = choices_in(text);
    if (choices.empty()) return "";
    const Choice choice = random.one_of(choices);
    std::size_t bar = text.find('|', choice.colon);
    if (bar > choice.close) return "";
    while (text.find('|', bar + 1) < choice.close && random.percent(45)) bar = text.find('|', bar + 1);
    text.erase(choice.colon + 1, bar - choice.colon);
    return text.substr(choice.open + 1, choice.colon - choice.open - 1);
}

/// Moves a line past up to four others. Returns whether it could pass any.
bool move_line(std::vector<Line>& lines, std::size_t at, Random& random) {
    const bool rises = random.percent(50);
    const std::size_t start = at;
    for (int left = random.between(1, 4); left > 0; --left) {
        const std::size_t next = rises ? at - 1 : at + 1;
        if (next >= lines.size() || lines[next].role == Role::fixed) break;
        std::swap(lines[at], lines[next]);
        at = next;
    }
    return at != start;
}

/// A condition that picks either whole blocks, or the same threads in each.
std::string some_threads(const Script& script, Random& random) {
    switch (random.below(5)) {
    case 0: return formatted("tid == {}", random.below(script.threads));
    case 1: return formatted("tid % 32 >= {}", random.one_of({1, 16, 31}));
    case 2: return formatted("blockIdx.x == {}", random.below(script.blocks));
    case 3: return formatted("tid >= {}", 32 * random.below(script.threads / 32));
    default: return formatted("tid / 32 == {}", random.below(script.threads / 32));
    }
}

std::string some_occasions(const Script& script, Random& random) {
    std::string round = formatted("r == {}", random.below(5));
    if (random.percent(25)) return round;
    const std::string threads = some_threads(script, random);
    return random.percent(40) ? threads + " && " + round : threads;
}

/// `draw` is a percentile that picks the kind of weakening. Returns nothing if it does not apply to the line.
std::string weaken_line(Script& script, std::size_t at, int draw, Random& random) {
    Line& line = script.lines[at];
    const auto place = script.lines.begin() + static_cast<std::ptrdiff_t>(at);
    if (draw < 40) return take_later_option(line.text, random);
    if (draw < 46) {
        if (line.role == Role::fixed || line.is_contended) return "";
        script.lines.insert(place, {formatted("if ({}) {{ out[blockIdx.x][tid] = h; return; }}",
                                              some_occasions(script, random)),
                                    Role::statement});
        return "early return";
    }
    if (line.role != Role::ordering) return "";
    if (draw < 74) {
        script.lines.erase(place);
        return "dropped";
    }
    if (draw < 88) return move_line(script.lines, at, random) ? "moved" : "";
    if (line.is_contended) return "";
    line.text = formatted("if (!({})) {}", some_occasions(script, random), line.text);
    return "skipped";
}

} // namespace

std::string Script::source() const {
    std::string text = head;
    std::size_t depth = 1;
    for (const Line& line : lines) {
        if (line.text.starts_with('}')) --depth;
        text += std::string(4 * depth, ' ') + with_first_options(line.text) + "\n";
        if (line.text.ends_with('{')) ++depth;
    }
    return text + "}\n";
}

void Script::weaken(Random& random) {
    for (;;) {
        const int draw = random.below(100);
        for (int tries = 0; tries < 20; ++tries) {
            std::string kind = weaken_line(*this, random.bits() % lines.size(), draw, random);
            if (!kind.empty()) return weakenings.push_back(std::move(kind));
        }
    }
}

} // namespace dslc::differential::sync

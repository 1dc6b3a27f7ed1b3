#include "grammar.hpp"

#include "differential/generator/random.hpp"
#include "dsl/support/format.hpp"

#include <fstream>
#include <regex>
#include <stdexcept>

namespace dslc::campaign {
namespace {

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \n"), text.size()));
    return text.substr(0, text.find_last_not_of(" \n") + 1);
}

/// Takes a bracket from the front of `text`, and gives the parts that `#` cuts its content into.
std::vector<std::string_view> take_bracket(std::string_view& text) {
    const char opening = text.front();
    const char closing = opening == '{' ? '}' : ')';
    std::vector<std::string_view> parts;
    int depth = 0;
    for (std::size_t at = 0, start = 1; at < text.size(); ++at) {
        depth += static_cast<int>(text[at] == opening) - static_cast<int>(text[at] == closing);
        if (depth > 1 || (depth == 1 && text[at] != '#')) continue;
        parts.push_back(trimmed(text.substr(start, at - start)));
        start = at + 1;
        if (depth == 0) {
            text.remove_prefix(start);
            return parts;
        }
    }
    throw std::runtime_error(formatted("the grammar does not close the bracket in '{}'", text));
}

std::string take_name(std::string_view& text) {
    std::string name(text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_")));
    text.remove_prefix(name.size());
    return name;
}

} // namespace

class Grammar::Writer {
public:
    Writer(const Grammar& grammar, std::uint64_t seed, int slip)
        : grammar_(grammar), random_(seed), slip_(slip) {}

    std::string rule(std::string_view name) {
        const auto found = grammar_.rules_.find(name);
        if (found == grammar_.rules_.end() || found->second.empty())
            throw std::runtime_error(formatted("the grammar has no rule '{}'", name));
        std::vector<const Alternative*> lots;
        for (const Alternative& one : found->second)
            lots.insert(lots.end(), static_cast<std::size_t>(one.weight), &one);
        return expand(random_.one_of(lots)->text);
    }

    /// Which of the `?{}` that were met another writer of this seed should slip at, or -1.
    int draw_slip() { return chances_ == 0 ? -1 : random_.below(chances_); }

private:
    std::string expand(std::string_view text) {
        std::string written;
        while (!text.empty()) {
            const char sign = text.front();
            text.remove_prefix(1);
            if (sign == '@')
                written += remembered(take_name(text));
            else if (sign == '?' && text.starts_with('{'))
                written += right_or_wrong(take_bracket(text));
            else if (sign != '$')
                written += sign;
            else if (text.starts_with('{'))
                written += choice(take_bracket(text));
            else if (text.starts_with('('))
                written += rule(expand(take_bracket(text).front()));
            else
                written += rule(take_name(text));
        }
        return written;
    }

    const std::string& remembered(const std::string& name) {
        if (!drawn_.contains(name)) drawn_.emplace(name, rule(name));
        return drawn_.at(name);
    }

    std::string choice(const std::vector<std::string_view>& parts) {
        const std::size_t dots = parts.front().find("..");
        if (parts.size() > 1 || dots == std::string_view::npos) return expand(random_.one_of(parts));
        const std::string range(parts.front());
        return std::to_string(random_.between(std::stoi(range), std::stoi(range.substr(dots + 2))));
    }

    std::string right_or_wrong(const std::vector<std::string_view>& parts) {
        if (chances_++ != slip_ || parts.size() == 1) return expand(parts.front());
        return expand(random_.one_of(std::vector(parts.begin() + 1, parts.end())));
    }

    const Grammar& grammar_;
    differential::Random random_;
    int slip_;
    int chances_ = 0;
    std::map<std::string, std::string> drawn_;
};

Grammar::Grammar(const std::filesystem::path& folder) {
    for (const auto& entry : std::filesystem::directory_iterator(folder))
        if (entry.path().extension() == ".grammar") read(entry.path());
}

void Grammar::read(const std::filesystem::path& file) {
    const std::regex head("([a-z_]+):");
    const std::regex alternative(R"(  (\d*)\| ?(.*))");
    std::vector<Alternative>* rule = nullptr;
    std::size_t indent = 0;
    std::ifstream lines(file);
    for (std::string line; std::getline(lines, line);) {
        if (line.empty() || line.starts_with('#')) continue;
        if (std::smatch match; std::regex_match(line, match, head) && !rules_.contains(match.str(1))) {
            rule = &rules_[match.str(1)];
        } else if (rule != nullptr && std::regex_match(line, match, alternative)) {
            rule->push_back({match.length(1) > 0 ? std::stoi(match.str(1)) : 1, match.str(2)});
            indent = static_cast<std::size_t>(match.position(2));
        } else if (rule != nullptr && !rule->empty() && line.starts_with("    ")) {
            rule->back().text += "\n" + line.substr(std::min(indent, line.find_first_not_of(' ')));
        } else {
            throw std::runtime_error(
                formatted("{}: '{}' starts no new rule or alternative", file.string(), line));
        }
    }
}

std::string Grammar::write(std::string_view rule, std::uint64_t seed, bool slips) const {
    Writer careful(*this, seed, -1);
    const std::string text = careful.rule(rule);
    return (slips ? Writer(*this, seed, careful.draw_slip()).rule(rule) : text) + "\n";
}

} // namespace dslc::campaign

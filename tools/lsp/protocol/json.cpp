#include "tools/lsp/protocol/json.hpp"

#include "dsl/support/format.hpp"
#include "dsl/support/utf8.hpp"

#include <nlohmann/json.hpp>

namespace dslc::lsp {
namespace {

/// Whether a text starts with the escape of the first half of a pair of surrogates, or else of the second.
bool starts_with_surrogate(std::string_view text, bool is_first) {
    return text.size() >= 6 && text.starts_with("\\u") && (text[2] == 'd' || text[2] == 'D') &&
           std::string_view(is_first ? "89abAB" : "cdefCDEF").find(text[3]) != std::string_view::npos;
}

std::string with_valid_characters(std::string_view text) {
    std::string valid;
    while (!text.empty()) {
        std::size_t size =
            text[0] == '\\' && text.size() > 1 && (text[1] & 0x80) == 0 ? 2 : character_size(text);
        bool is_valid = size > 1 || (text[0] & 0x80) == 0;
        if (starts_with_surrogate(text, true) || starts_with_surrogate(text, false)) {
            is_valid = starts_with_surrogate(text, true) && starts_with_surrogate(text.substr(6), false);
            size = is_valid ? 12 : 6;
        }
        valid += is_valid ? text.substr(0, size) : "\uFFFD";
        text.remove_prefix(size);
    }
    return valid;
}

const Json& required(const Json& value, std::string_view pointer, bool (Json::*has_type)() const noexcept,
                     std::string_view type) {
    const Json* found = find(value, pointer);
    if (found == nullptr || !(found->*has_type)())
        throw BadParameters(formatted("'{}' must be {}", pointer.substr(1), type));
    return *found;
}

Json json_of_point(Point point) { return {{"line", point.line}, {"character", point.character}}; }

Json stored(const SourceLocation& place) {
    return Json::array({place.file, place.line, place.column, place.length});
}

SourceLocation restored(const Json& place) {
    return {place.at(0).get<std::string>(), place.at(1).get<int>(), place.at(2).get<int>(),
            place.at(3).get<int>()};
}

} // namespace

Json parse_leniently(std::string_view text) {
    Json value = Json::parse(std::string(text), nullptr, false);
    if (!value.is_discarded()) return value;
    return Json::parse(with_valid_characters(text), nullptr, false);
}

std::string text_of(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

const Json* find(const Json& value, std::string_view pointer) {
    if (pointer.empty()) return value.is_null() ? nullptr : &value;
    const std::size_t end = std::min(pointer.find('/', 1), pointer.size());
    const auto member = value.find(std::string(pointer.substr(1, end - 1)));
    return member != value.end() ? find(*member, pointer.substr(end)) : nullptr;
}

const std::string& string_at(const Json& value, std::string_view pointer) {
    return required(value, pointer, &Json::is_string, "a string").get_ref<const std::string&>();
}

const Json& array_at(const Json& value, std::string_view pointer) {
    return required(value, pointer, &Json::is_array, "a list");
}

Point point_at(const Json& value, std::string_view pointer) {
    const auto number = [&](std::string_view name) {
        return required(value, formatted("{}/{}", pointer, name), &Json::is_number_unsigned, "a whole number")
            .get<std::size_t>();
    };
    return {number("line"), number("character")};
}

bool is_true_at(const Json& value, std::string_view pointer) {
    const Json* found = find(value, pointer);
    return found != nullptr && found->is_boolean() && found->get<bool>();
}

Settings settings_of(const Json& value) {
    Settings settings;
    // Lua has one empty table, for both lists and objects.
    const auto has = [&](std::string_view pointer) {
        return find(value, pointer) != nullptr && !find(value, pointer)->empty();
    };
    if (has("/arch")) settings.arch = string_at(value, "/arch");
    try {
        if (!settings.arch.empty()) Target::named(settings.arch);
    } catch (const CompileError& error) {
        throw BadParameters(error.diagnostics().front().message);
    }
    if (has("/defines")) {
        const Json& defines = required(value, "/defines", &Json::is_object, "an object");
        for (auto one = defines.begin(); one != defines.end(); ++one) {
            if (one->is_structured() || one->is_null())
                throw BadParameters(
                    formatted("the define '{}' must be a string, a number or a boolean", one.key()));
            settings.defines[one.key()] = one->is_string() ? one->get<std::string>() : text_of(*one);
        }
    }
    if (has("/folders"))
        for (const Json& folder : array_at(value, "/folders")) {
            if (!folder.is_string()) throw BadParameters("'folders' must hold strings");
            settings.folders.push_back(folder.get<std::string>());
        }
    if (has("/proveOnSave"))
        settings.proves_on_save = required(value, "/proveOnSave", &Json::is_boolean, "a boolean").get<bool>();
    if (has("/proveTimeout"))
        settings.prover_seconds =
            required(value, "/proveTimeout", &Json::is_number, "a number").get<double>();
    if (settings.prover_seconds <= 0) throw BadParameters("'proveTimeout' must be more than 0");
    return settings;
}

Json json_of(const Range& range) {
    return {{"start", json_of_point(range.start)}, {"end", json_of_point(range.end)}};
}

Json json_of(const Edit& edit) { return {{"range", json_of(edit.range)}, {"newText", edit.text}}; }

Json markup(const std::string& markdown) { return {{"kind", "markdown"}, {"value", markdown}}; }

Json json_of(const Completions& completions) {
    Json items = Json::array();
    for (const Completion& one : completions.items) {
        Json item;
        item["label"] = one.label;
        item["kind"] = one.kind;
        item["sortText"] = formatted("{}{}", one.rank, one.label);
        // An editor replaces the word at the cursor by itself, but a file's name is no word.
        if (!std::ranges::all_of(one.label, is_in_word))
            item["textEdit"] = json_of(Edit{completions.replaced, one.label});
        if (!one.detail.empty()) item["detail"] = one.detail;
        if (!one.markdown.empty()) item["documentation"] = markup(one.markdown);
        if (one.import) item["additionalTextEdits"].push_back(json_of(*one.import));
        items.push_back(std::move(item));
    }
    return items;
}

Json json_of(const SignatureHelp& help) {
    if (help.forms.empty()) return nullptr;
    Json forms = Json::array();
    for (const CallForm& form : help.forms) {
        Json parameters = Json::array();
        for (const auto& [start, end] : form.parameters)
            parameters.push_back({{"label", Json::array({start, end})}});
        forms.push_back({{"label", form.label},
                         {"documentation", markup(form.markdown)},
                         {"parameters", std::move(parameters)},
                         {"activeParameter", form.active_parameter}});
    }
    return {{"signatures", std::move(forms)},
            {"activeSignature", help.active},
            {"activeParameter", help.forms[help.active].active_parameter}};
}

Json json_of(const std::vector<OutlineEntry>& entries) {
    Json symbols = Json::array();
    for (const OutlineEntry& entry : entries)
        symbols.push_back({{"name", entry.name},
                           {"detail", entry.detail},
                           {"kind", entry.kind},
                           {"range", json_of(entry.whole)},
                           {"selectionRange", json_of(entry.range)},
                           {"children", json_of(entry.children)}});
    return symbols;
}

std::string line_of(const KernelNews& news) {
    Json diagnostics = Json::array();
    for (const Diagnostic& one : news.diagnostics) {
        Json notes = Json::array();
        for (const Note& note : one.notes)
            notes.push_back(Json::array({stored(note.location), note.message}));
        diagnostics.push_back(Json::array({one.severity == Severity::error, one.code, one.message,
                                           stored(one.location), std::move(notes), one.detail}));
    }
    return text_of(Json::array({news.kernel, news.summary, news.detail, std::move(diagnostics)}));
}

KernelNews news_of(const std::string& line) {
    const Json value = parse_leniently(line);
    const auto text = [](const Json& list, std::size_t at) { return list.at(at).get<std::string>(); };
    KernelNews news{text(value, 0), text(value, 1), text(value, 2)};
    for (const Json& one : value.at(3)) {
        std::vector<Note> notes;
        for (const Json& note : one.at(4)) notes.push_back({restored(note.at(0)), text(note, 1)});
        news.diagnostics.push_back({one.at(0).get<bool>() ? Severity::error : Severity::warning, text(one, 1),
                                    text(one, 2), restored(one.at(3)), std::move(notes), text(one, 5)});
    }
    return news;
}

} // namespace dslc::lsp

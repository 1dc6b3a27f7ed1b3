#include "runtime/compile/tuned_source.hpp"

#include "dsl/check/declarations/declarations.hpp"
#include "dsl/support/format.hpp"
#include "parser/lexer.hpp"
#include "runtime/compile/pipeline.hpp"

#include <algorithm>
#include <filesystem>

namespace dslc::pipeline {
namespace {

/// The tokens of one top-level declaration, and the names that it declares.
struct DeclaredTokens {
    std::vector<std::string_view> names;
    std::vector<std::string_view> tokens;
    bool is_kernel = false;
    bool is_reached = false;
};

/// It takes them from `token` on, so that each token of a file belongs to one declaration.
DeclaredTokens tokens_of(syntax::Node declaration, const parser::Token*& token, bool has_own_tune) {
    DeclaredTokens found{.is_kernel = declaration.is(syntax::Kind::kernel)};
    check::for_each_declared_name(declaration, [&](syntax::Node name, syntax::Declarator /*declarator*/) {
        found.names.push_back(name.text());
        // An operator is used without its name.
        found.is_reached = found.is_reached || name.is(syntax::Kind::word);
    });
    for (; token->kind != parser::TokenKind::end &&
           (token->span.begin < declaration.span().end || token->is(";"));
         ++token) {
        found.tokens.push_back(token->text);
        if (!has_own_tune && declaration.is(syntax::Kind::variables) && token->is("tune") && token[1].is("("))
            token += 1 + token[1].to_partner;
    }
    return found;
}

std::vector<DeclaredTokens> declarations_in(const Parsed& parsed) {
    bool has_own_tune = false;
    for (const syntax::Node declaration : parsed.unit().declarations)
        check::for_each_declared_name(declaration, [&](syntax::Node name, syntax::Declarator /*declarator*/) {
            has_own_tune = has_own_tune || name.text() == "tune";
        });
    std::vector<DeclaredTokens> declarations;
    for (const ParsedFile& file : parsed.files()) {
        syntax::ParseResult unused;
        Diagnostics none(parsed.sources());
        const std::vector<parser::Token> tokens =
            parser::tokenize(*file.source, file.source->text, unused, none);
        const parser::Token* next = tokens.data();
        for (const syntax::Node declaration : file.tree.root().children())
            declarations.push_back(tokens_of(declaration, next, has_own_tune));
    }
    return declarations;
}

/// The words of a kernel's name or a define's value.
void add_words(std::string_view text, std::vector<std::string_view>& words) {
    while (!text.empty()) {
        const std::size_t length = std::min(text.find_first_of(" \t\n<>()[]{},:.+-*/%&|^!~?="), text.size());
        words.push_back(text.substr(0, length));
        text.remove_prefix(std::min(length + 1, text.size()));
    }
}

/// It goes by names alone, so it may reach more than a kernel uses, but never less.
std::set<std::string_view> mark_reached(std::vector<DeclaredTokens>& declarations,
                                        std::vector<std::string_view> pending, const Options& options) {
    std::multimap<std::string_view, DeclaredTokens*> by_name;
    for (DeclaredTokens& one : declarations) {
        for (const std::string_view name : one.names) by_name.emplace(name, &one);
        if (one.is_reached) pending.insert(pending.end(), one.tokens.begin(), one.tokens.end());
    }
    std::set<std::string_view> reached;
    while (!pending.empty()) {
        const std::string_view name = pending.back();
        pending.pop_back();
        auto [entry, end] = by_name.equal_range(name);
        if (entry == end || !reached.insert(name).second) continue;
        if (const auto define = options.defines.find(std::string(name)); define != options.defines.end())
            add_words(define->second, pending);
        for (; entry != end; ++entry)
            if (DeclaredTokens& one = *entry->second; !std::exchange(one.is_reached, true))
                pending.insert(pending.end(), one.tokens.begin(), one.tokens.end());
    }
    return reached;
}

std::uint64_t fnv_hash(const std::vector<std::string_view>& tokens) {
    constexpr std::uint64_t prime = 0x100000001b3;
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const std::string_view token : tokens) {
        for (const char c : token) hash = (hash ^ static_cast<unsigned char>(c)) * prime;
        hash *= prime;
    }
    return hash;
}

} // namespace

TunedSource::TunedSource(const Parsed& parsed, Options options, KernelRequest kernel)
    : options_(std::move(options)), kernel_(std::move(kernel)), text_(parsed.files().front().source->text) {
    // The files may change before a variant is built.
    std::map<std::string, std::string>& imports = options_.imports.emplace();
    for (const ParsedFile& file : std::span(parsed.files()).subspan(1))
        imports.emplace(file.source->name, file.source->text);
    fingerprint(parsed);

    namespace fs = std::filesystem;
    const fs::path source = options_.file_name,
                   folder = fs::path(options_.tuning_file.value_or("")).parent_path();
    std::error_code ignored;
    if (!folder.empty() && fs::exists(source, ignored))
        stored_name_ =
            (fs::relative(fs::absolute(source, ignored).parent_path(), folder, ignored) / source.filename())
                .lexically_normal()
                .string();
    else
        stored_name_ = source.filename().string();
}

void TunedSource::fingerprint(const Parsed& parsed) {
    std::vector<DeclaredTokens> declarations = declarations_in(parsed);
    std::vector<std::string_view> roots;
    add_words(kernel_.name, roots);
    for (const auto& [generic, text] : kernel_.generics) add_words(text, roots);
    const std::set<std::string_view> reached = mark_reached(declarations, std::move(roots), options_);

    std::uint64_t sum = 0; // The order of declarations means nothing.
    for (const DeclaredTokens& one : declarations)
        if (one.is_reached) sum += fnv_hash(one.tokens);
    text_hash_ = formatted("{:016x}", sum);

    std::vector<std::string> flags;
    for (const auto& [name, value] : options_.defines)
        if (reached.contains(name)) flags.push_back(formatted("-D{}={}", name, value));
    if (!options_.optimize) flags.emplace_back("-O0");
    if (!options_.fma) flags.emplace_back("--no-fma");
    if (options_.checked.value_or(false)) flags.emplace_back("--checked");
    flags_ = joined(flags, " ");
}

std::optional<SharedConstant> TunedSource::shared_constant(const Variant& constants) const {
    std::vector<std::string_view> own;
    add_words(kernel_.name, own);
    return as_compiler([&]() -> std::optional<SharedConstant> {
        const Parsed parsed(text_, options_);
        std::vector<DeclaredTokens> declarations = declarations_in(parsed);
        for (const DeclaredTokens& other : declarations) {
            if (!other.is_kernel || other.names.front() == own.front()) continue;
            const std::set<std::string_view> reached = mark_reached(declarations, other.names, options_);
            for (const auto& [name, choice] : constants)
                if (reached.contains(name)) return SharedConstant{name, std::string(other.names.front())};
        }
        return std::nullopt;
    });
}

void TunedSource::check(check::Tuning& tuning, int arch) const {
    as_compiler([&] {
        Parsed parsed(text_, options_);
        Checked(parsed, {arch, options_.fma, check::Coverage::nothing, nullptr, &tuning}).kernel(kernel_);
        return true;
    });
}

KernelImage TunedSource::build(check::Tuning& tuning, const Target& target, bool checked) const {
    return as_compiler([&] {
        Parsed parsed(text_, options_);
        Checked program(parsed, {target.arch, options_.fma, check::Coverage::nothing, nullptr, &tuning});
        const check::Kernel& kernel = program.kernel(kernel_);
        // What the top-level assertions meet is no part of the variant.
        check::Tuning asserted{tuning.chosen};
        const Checked assertions(
            parsed, {target.arch, options_.fma, check::Coverage::assertions, nullptr, &asserted});
        const Lowered lowered =
            lower_and_diagnose(kernel, {checked, options_.fma}, parsed.sources(), parsed.diagnostics());
        parsed.diagnostics().throw_if_failed();
        return make_image(lowered, target, parsed.sources(), options_);
    });
}

} // namespace dslc::pipeline

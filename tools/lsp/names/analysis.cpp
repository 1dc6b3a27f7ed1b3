#include "tools/lsp/names/analysis.hpp"

#include "dsl/source/encoding.hpp"
#include "tools/lsp/text/paths.hpp"

#include <algorithm>

namespace dslc::lsp {
namespace {

/// One setting serves all the files of a workspace, and the compiler refuses a define that names nothing.
void keep_declared_defines(std::string_view text, Options& options,
                           const pipeline::ImportReader& read_import) {
    if (options.defines.empty()) return;
    std::map<std::string, std::string> given = std::exchange(options.defines, {});
    const pipeline::Parsed parsed(text, options, read_import);
    for (const Node declaration : parsed.unit().declarations) {
        if (declaration.is(Kind::alias))
            options.defines.insert(given.extract(std::string(syntax::Alias{declaration}.name().text())));
        if (!declaration.is(Kind::variables)) continue;
        for (const syntax::Declarator one : syntax::Variables{declaration}.declarators())
            options.defines.insert(given.extract(std::string(one.name().text())));
    }
}

void add_globals(const FileIndex& file, std::string_view name, std::vector<const Symbol*>& into) {
    const auto named = file.by_name.find(name);
    if (named == file.by_name.end()) return;
    for (const Symbol* symbol : named->second)
        if (symbol->is_global) into.push_back(symbol);
}

} // namespace

Analysis::Analysis(std::string_view text, Options options, const pipeline::ImportReader& read_import,
                   const StandardLibrary& library)
    : library_(library), options_(std::move(options)) {
    try {
        check(text, read_import);
    } catch (const Error& error) { // The text is too large.
        document_ = std::make_unique<pipeline::Document>("", Options{.file_name = options_.file_name});
        diagnostics_ = error.diagnostics();
    }
    index_files();
    if (is_of_library()) diagnostics_.clear();
}

void Analysis::check(std::string_view text, const pipeline::ImportReader& read_import) {
    keep_declared_defines(text, options_, read_import);
    document_ = std::make_unique<pipeline::Document>(
        text, options_, [&](const std::filesystem::path& path, std::string& into) {
            const std::error_code error = read_import(path, into);
            inputs_.push_back({path.string(), error, decode_source(into)});
            return error;
        });
    diagnostics_ = document_->diagnostics();
}

void Analysis::index_files() {
    for (const pipeline::ParsedFile& parsed : document_->files()) {
        const std::string& name = parsed.source->name;
        // An editor that has reached the folder through a link should go on using that.
        const std::string identity = identity_of(name);
        const std::string plain = std::filesystem::path(name).lexically_normal().string();
        const FileIndex& file = files_.emplace_back(
            parsed, plain == name || identity_of(plain) == identity ? plain : identity, identity);
        bases_[&file] = parsed.source->base;
        for (const syntax::Import import : file.imports)
            if (import.is_of_library())
                library_.add_with_imports(syntax::string_value(import.path()), imported_);
    }
    const Sources& sources = document_->sources();
    for (std::uint32_t base = 1; base < sources.size();) {
        const SourceFile& source = sources.file_of({base, base});
        if (source.is_library) bases_[library_.find(source.name)] = base;
        base += static_cast<std::uint32_t>(source.text.size()) + 1;
    }
    for (const auto& [file, base] : bases_) files_by_base_[base] = file;
}

std::size_t Analysis::error_count() const {
    return static_cast<std::size_t>(std::ranges::count(diagnostics_, Severity::error, &Diagnostic::severity));
}

pipeline::ImportReader Analysis::replay() const {
    return [this](const std::filesystem::path& path, std::string& text) {
        const auto input = std::ranges::find(inputs_, path.string(), &Input::path);
        if (input == inputs_.end()) return std::make_error_code(std::errc::no_such_file_or_directory);
        text = input->text;
        return input->error;
    };
}

const FileIndex* Analysis::find_file(std::string_view name) const {
    for (const FileIndex& file : files_)
        if (file.source.name == name) return &file;
    return library_.find(name);
}

const FileIndex* Analysis::find_by_identity(std::string_view identity) const {
    for (const FileIndex& file : files_)
        if (file.identity == identity) return &file;
    return nullptr;
}

const FileIndex* Analysis::imported_by(const FileIndex& file, syntax::Import import) const {
    const std::string name = syntax::string_value(import.path());
    if (import.is_of_library()) return library_.find(name);
    return find_by_identity(identity_of(std::filesystem::path(file.source.name).parent_path() / name));
}

std::vector<const Symbol*> Analysis::globals(const FileIndex& from, std::string_view name) const {
    std::vector<const Symbol*> found;
    if (!from.source.is_library)
        for (const FileIndex& file : files_) add_globals(file, name, found);
    if (!found.empty()) return found;
    const bool sees_all = from.source.is_library || is_of_library();
    for (const FileIndex& file : library_.files())
        if (sees_all || (imports(file) && !name.starts_with('_'))) add_globals(file, name, found);
    return found;
}

const Symbol* Analysis::symbol_at(Span in_program) const {
    const auto after = files_by_base_.upper_bound(in_program.begin);
    if (after == files_by_base_.begin()) return nullptr;
    const auto& [base, file] = *std::prev(after);
    const Use* use = file->use_at(in_program.begin - base);
    return use != nullptr ? use->declared : nullptr;
}

std::vector<const Symbol*> Analysis::checked_meanings(const FileIndex& file, const Use& use) const {
    std::vector<const Symbol*> found;
    if (const auto base = bases_.find(&file); base != bases_.end())
        for (const check::Reference& reference : document_->references_at(base->second + use.span.begin))
            found.push_back(symbol_at(reference.declaration));
    return found;
}

void Analysis::collect_entities() const {
    using Is = check::Entity::Is;
    const check::Context& context = *document_->context();
    const auto add = [&](Span name, const check::Entity& entity) {
        if (!entity.failed()) entities_.emplace_back(name.begin, entity);
    };
    for (const auto& [name, entity] : context.local_meanings) add(name, entity);
    for (const auto* list : {&context.globals, &context.library_globals, &context.inner_globals})
        for (const check::Global& global : *list)
            if (!global.is_lambda() && !syntax::Definition::matches(global.declaration))
                add(global.name.span(), global.entity);
    for (const auto& [key, function] : context.functions)
        if (!key.first.global->is_lambda() && function.result != nullptr)
            add(key.first.global->name.span(), {Is::function, function.result});
    for (const auto& [instance, type] : context.structs)
        if (type != nullptr) add(instance.global->name.span(), check::Entity::of(type));
    for (const auto& [type, enclosure] : context.enclosures)
        for (const auto& field : enclosure.fields.entries())
            if (field.value < type->members.size())
                add(field.span, {Is::field, type->members[field.value].type});
    std::ranges::stable_sort(entities_, {}, [](const auto& one) { return one.first; });
}

std::vector<check::Entity> Analysis::entities_of(const Symbol& symbol) const {
    std::vector<check::Entity> found;
    const FileIndex* file =
        symbol.file->source.is_library ? symbol.file : find_by_identity(symbol.file->identity);
    const auto base = bases_.find(file);
    if (base == bases_.end() || document_->context() == nullptr) return found;
    if (entities_.empty()) collect_entities();
    const std::uint32_t offset = base->second + symbol.span.begin;
    for (auto one =
             std::ranges::lower_bound(entities_, offset, {}, [](const auto& entry) { return entry.first; });
         one != entities_.end() && one->first == offset; ++one)
        found.push_back(one->second);
    return found;
}

const check::Enclosure* Analysis::enclosure_of(const check::Type* type) const {
    const check::Enclosure* enclosure = document_->context()->enclosure_of(type);
    return enclosure != nullptr && !enclosure->is_closure() ? enclosure : nullptr;
}

const Symbol* Analysis::declaration_of(const check::Type* type) const {
    const check::Enclosure* enclosure = enclosure_of(type);
    if (enclosure == nullptr) return nullptr;
    if (enclosure->instance.global != nullptr) return symbol_at(enclosure->instance.global->name.span());
    const Symbol* first =
        enclosure->names.entries().empty() ? nullptr : symbol_at(enclosure->names.entries().front().span);
    return first != nullptr ? first->owner : nullptr;
}

} // namespace dslc::lsp

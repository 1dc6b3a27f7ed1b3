// The standard library's files are parsed when first needed, and their declarations checked when first used.
// Their names live apart from the program's, so neither can disturb the other.
#include "dsl/check/declarations/declarations.hpp"
#include "dsl/support/format.hpp"

#include <filesystem>

namespace dslc::check {

namespace {

std::string imported_path(const std::string& importer, Node import) {
    const std::string name = syntax::string_value(import[0]);
    return name.starts_with("std/")
               ? name
               : (std::filesystem::path(importer).parent_path() / name).lexically_normal().string();
}

/// Learns the names of a file. With `shown` it also reads the imports at once, and the program gets the
/// public names. False if there is no such file.
bool load_library(Context& context, const std::string& path, std::set<std::string>* shown) {
    const std::optional<Node> file = context.parse_library(path);
    if (!file) return false;
    const bool is_new = context.libraries.insert(path).second;
    if (shown != nullptr ? !shown->insert(path).second : !is_new) return true;
    for (const Node declaration : file->children()) {
        if (declaration.is(Kind::import) && shown == nullptr)
            context.unread_imports.push_back(imported_path(path, declaration));
        else if (declaration.is(Kind::import) &&
                 !load_library(context, imported_path(path, declaration), shown))
            throw InternalError(formatted("{} imports {}, which is missing", path, declaration[0].text()));
        if (is_new) collect_names(context, declaration, context.library_names);
    }
    if (shown == nullptr) return true;
    for (const auto& [name, global] : context.library_names) {
        const bool is_in_file =
            global->name.span().begin >= file->span().begin && global->name.span().end <= file->span().end;
        // A name of the program's own is there first, and stays.
        if (is_in_file && !name.starts_with('_')) context.global_names.try_emplace(name, global);
    }
    return true;
}

} // namespace

void import_library(Context& context, Node import) {
    const std::string path = syntax::string_value(import[0]);
    std::set<std::string> shown;
    // The math functions are built-ins, and how they are made is nobody's business.
    if (path.starts_with("std/math/") || !load_library(context, path, &shown))
        context.diagnostics.error(Code::file, import[0].span(),
                                  formatted("the standard library has no '{}'", path));
}

void read_imports_for(Context& context, std::string_view name) {
    while (!context.unread_imports.empty() && !context.library_names.contains(name)) {
        const std::string path = std::move(context.unread_imports.front());
        context.unread_imports.pop_front();
        if (!load_library(context, path, nullptr))
            throw InternalError(formatted("the standard library imports {}, which is missing", path));
    }
}

const Expr* bind_math_call(Scope& scope, Expr call) {
    Context& context = scope.context;
    if (!call.type->is(TypeKind::open_float)) {
        load_library(context, formatted("std/math/{}.dsl", call.text), nullptr);
        const auto global = context.library_names.find(
            formatted("{}_{}", call.text, call.type->scalar == ScalarType::f64 ? "f64" : "f32"));
        if (global == context.library_names.end())
            throw InternalError(formatted("the standard library lacks '{}'", call.text));
        call.callee = instantiate_function(context, {global->second}, {}, call.span);
    }
    return scope.add(std::move(call));
}

} // namespace dslc::check

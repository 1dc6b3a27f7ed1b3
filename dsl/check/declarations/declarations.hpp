// Checks statements and declarations.
#pragma once

#include "dsl/check/expressions/expressions.hpp"

#include <dslc/signature.hpp>

namespace dslc::check {

/// Adds a top-level declaration's names, unresolved. (checker.cpp)
void collect_names(Context& context, Node declaration, Names& names);

// ---- library.cpp

/// Shows the program the public names of the file that it imports, and of those that file imports.
void import_library(Context& context, Node import);

/// Reads what the math library's files import, until one of those declares the name. Most calls need few.
void read_imports_for(Context& context, std::string_view name);

// ---- variables.cpp

/// What one declarator and the words in front of it say, but for its extents.
struct Declared {
    QualifiedType base;
    std::int64_t alignment = 1;
    Node name;
    Node extents;
    Node initializer;
    Node written_type;
};
Declared check_declarator(Scope& scope, Node variables, Node declarator);
/// The greatest `align(N)` in a list of attributes.
std::int64_t check_alignment(Scope& scope, Node attributes);
/// The element type with constant extents. An initializer may give the first.
const Type* check_fixed_type(Scope& scope, const Declared& declared);
/// Gives a kernel's array or a dynamic shared one its type and its extents, which the host evaluates.
void check_launch_shape(Scope& scope, const Declared& declared, Variable& variable);
/// Reports `restrict` or `&` where they mean nothing.
void refuse_qualifiers(Scope& scope, const Declared& declared, std::string_view what);
void check_local_variables(Scope& scope, Node variables, std::vector<const Stmt*>& into);
Entity check_global_constant(Scope& scope, const Global& global);

/// The place that a reference or array parameter is to name. (calls.cpp)
const Expr* bind_view(Scope& scope, const Expr* source, const Variable& view);

// ---- shared.cpp

/// Calls `visit(variables, declarator)` for each name in a `shared` or `extern shared` declaration.
template <class Visit>
void for_each_declarator(Node declaration, Visit visit) {
    for (const Node variables : declaration.from(1))
        for (const Node declarator : variables.from(2)) visit(variables, declarator);
}
/// One variable for each name. A declaration exists once for each instance of the generic it stands in.
std::vector<const Variable*> check_shared(Scope& scope, Node declaration);

// ---- shared_reach.cpp

/// Finds the shared declarations that a kernel reaches, and lays them out.
void lay_out_kernel(Context& context, Kernel& kernel);

// ---- statements.cpp

const Stmt* check_statement(Scope& scope, Node node);
/// A function's outermost block, which shares the parameters' scope.
const Stmt* check_body(Scope& scope, Node block);
/// (assembly.cpp)
const Expr* check_assembly(Scope& scope, Node node);
const Expr* check_static_condition(Scope& scope, Node static_if);
void check_assertion(Scope& scope, Node node);
Entity check_alias(Scope& scope, Node node);

// ---- functions.cpp, structs.cpp, kernels.cpp. Each checks an instance once; null or error after a mistake.

/// `arguments` lend their extents' types to array parameters; there are none if nothing calls the function.
const Function* instantiate_function(Context& context, const Instance& instance, const Exprs& arguments,
                                     Span use);
const Type* instantiate_struct(Scope& scope, const Global& global, Node use);
/// `named` gives generic arguments that `use` does not.
const Kernel* instantiate_kernel(Scope& scope, Node use, const std::map<std::string, Node>& named = {});
/// The kernel that a name, with or without generic arguments, stands for.
const Global* find_kernel(Scope& scope, Node use);

// ---- clauses.cpp

void check_clauses(Scope& scope, Node clauses);

// ---- stale_extents.cpp

/// Warns of extents that read a parameter after the kernel has changed it: they have its value at entry.
void warn_of_stale_extents(Scope& kernel);

// ---- unused_generics.cpp

/// Reports the undeclared names in the generic kernels, functions and structs that have no instance.
void check_unused_generics(Context& context);
/// Reports those in one generic, and in what it names.
void check_names_from(Context& context, const Global& generic);

// ---- patterns.cpp

std::vector<ParameterPattern> read_patterns(Scope& scope, Node use);

} // namespace dslc::check

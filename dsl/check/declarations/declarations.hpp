// Checks statements and declarations.
#pragma once

#include "dsl/check/expressions/expressions.hpp"

#include <dslc/signature.hpp>

namespace dslc::check {

/// Adds the names of a top-level declaration or of a struct's member, unresolved. (checker.cpp)
void collect_names(Context& context, Node declaration, Names& names, const Enclosure* enclosure = nullptr);

/// What `Type::member` stands for. (names/qualified.cpp)
Entity find_qualified(Scope& scope, syntax::Member node);

// ---- enums.cpp

/// Declares a local enum, and its enumerators unless it is an `enum class`.
void declare_enum(Scope& scope, syntax::Enumeration node);
/// What a name stands for that an enum declares at top level or in a struct.
Entity resolve_in_enum(Scope& scope, const Global& global);

// ---- names/library.cpp

/// Adds the names of the declarations that the unit's library has gained.
void collect_library_names(Context& context);
/// Gives bodies to the math functions that lack them.
void define_math_functions(Context& context);

// ---- variables.cpp

/// What one declarator and the words in front of it say, but for its extents.
struct Declared {
    QualifiedType base;
    std::int64_t alignment = 1;
    Node name;
    Nodes extents;
    Node initializer;
    Node written_type;
    bool is_local = false;
    // What only a kernel's parameter may be.
    bool is_zeroed = false;
    bool is_constant = false;
    syntax::Strided strided{}; ///< Optional.
};
Declared check_declarator(Scope& scope, syntax::Variables variables, syntax::Declarator declarator,
                          bool is_kernel_parameter = false);
/// The greatest `align(N)` in a list of attributes.
std::int64_t check_alignment(Scope& scope, Nodes attributes);
/// The element type with constant extents. An initializer may give the first.
const Type* check_fixed_type(Scope& scope, const Declared& declared);
/// Gives a kernel's array or a dynamic shared one its type and its extents, which the host evaluates.
void check_launch_shape(Scope& scope, const Declared& declared, Variable& variable);
/// Takes in the word `local`, once the variable's storage is settled.
void check_local_word(Scope& scope, const Declared& declared, Variable& variable);
/// Reports `restrict`, `local` or `&` where they mean nothing.
void refuse_qualifiers(Scope& scope, const Declared& declared, std::string_view what);
void check_local_variables(Scope& scope, syntax::Variables variables, std::vector<const Stmt*>& into);
Entity check_global_constant(Scope& scope, const Global& global);
/// What such a constant is with the initializer that `declared` has.
Entity check_constant_value(Scope& scope, const Declared& declared, const Global& global);

/// Whether an initializer is `tune(...)`, in a program that has no `tune` of its own.
bool calls_tune(const Context& context, Node initializer);
Entity check_tuned_constant(Scope& scope, const Declared& declared, const Global& global);

/// The place that a reference or array parameter is to name. (expressions/calls.cpp)
const Expr* bind_view(Scope& scope, const Expr* source, const Variable& view);

// ---- shared.cpp

/// Calls `visit(variables, declarator)` for each name in a `shared` or `extern shared` declaration.
template <class Visit>
void for_each_declarator(syntax::Shared declaration, Visit visit) {
    for (const Node line : declaration.lines()) {
        if (!line.is(Kind::variables)) {
            for_each_declarator({line}, visit);
            continue;
        }
        const syntax::Variables variables{line};
        for (const syntax::Declarator declarator : variables.declarators()) visit(variables, declarator);
    }
}
/// Calls `visit(name, declarator)` for each name that a declaration brings into its scope.
template <class Visit>
void for_each_declared_name(Node declaration, const Visit& visit) {
    const auto visit_variable = [&](syntax::Variables /*line*/, syntax::Declarator one) {
        visit(one.name(), one);
    };
    if (declaration.is(Kind::static_member)) declaration = syntax::StaticMember{declaration}.declaration();
    if (declaration.is(Kind::alias)) visit(syntax::Alias{declaration}.name(), syntax::Declarator{});
    if (syntax::Definition::matches(declaration))
        visit(syntax::Definition{declaration}.name(), syntax::Declarator{});
    if (declaration.is(Kind::shared) || declaration.is(Kind::extern_shared))
        for_each_declarator({declaration}, visit_variable);
    if (declaration.is(Kind::variables))
        for (const syntax::Declarator one : syntax::Variables{declaration}.declarators())
            visit(one.name(), one);
    if (const syntax::Enumeration enumeration{declaration}; declaration.is(Kind::enumeration)) {
        if (enumeration.name().is_present()) visit(enumeration.name(), syntax::Declarator{});
        if (enumeration.is_scoped()) return;
        for (const syntax::Enumerator one : enumeration.enumerators())
            visit(one.name(), syntax::Declarator{});
    }
}
/// One variable for each name. A declaration exists once for each instance of the generic it stands in.
std::vector<const Variable*> check_shared(Scope& scope, syntax::Shared declaration);

// ---- kernels/shared_reach.cpp

/// Finds the shared declarations that a kernel reaches, and the greatest feature that it needs.
void find_reached_shared(Context& context, Kernel& kernel);

// ---- statements/

const Stmt* check_statement(Scope& scope, Node node);
/// A function's outermost block, which shares the parameters' scope.
const Stmt* check_body(Scope& scope, Node block);
const Expr* check_assembly(Scope& scope, syntax::Assembly node);
const Expr* check_static_condition(Scope& scope, syntax::StaticIf static_if);
void check_assertion(Scope& scope, syntax::Assertion node);
Entity check_alias(Scope& scope, syntax::Alias node);

// ---- functions.cpp, structs.cpp, kernels/kernels.cpp
// Each checks an instance once, and returns null or the error type after a mistake.

/// `arguments` lend their extents' types to array parameters; there are none if nothing calls the function.
const Function* instantiate_function(Context& context, const Instance& instance, const Exprs& arguments,
                                     Span use);
/// Fills in a function that is still empty.
void check_function(Context& context, const Instance& instance, const Exprs& arguments, Span use,
                    Function& function);
/// The parameters of the scope's instance, without its object.
std::vector<const Variable*> check_parameters(Scope& scope, const Exprs& arguments);
/// Whether the argument settles a parameter's type, or whether it is const: `auto x`, `auto& x`, `F&& f`.
bool is_deduced(syntax::Parameter parameter);
/// Adds what the arguments say of such parameters. False after an error.
bool deduce_parameters(Scope& scope, Instance& instance, const Exprs& arguments, Span use);
/// The value of a parameter that a call of this instance leaves out.
const Expr* check_default_argument(Scope& caller, const Instance& instance, std::size_t number,
                                   const Variable& parameter);
const Type* instantiate_struct(Scope& scope, const Global& global, Node use);
/// `named` gives generic arguments that `use` does not.
const Kernel* instantiate_kernel(Scope& scope, Node use, const std::map<std::string, Node>& named = {});
/// The generic arguments that `use` and `named` give together. None after an error.
std::optional<Partial> given_arguments(Scope& scope, const Global& kernel, Node use,
                                       const std::map<std::string, Node>& named);
/// The kernel that a name, with or without generic arguments, stands for.
const Global* find_kernel(Scope& scope, Node use);

// ---- results.cpp

/// Reads the result type of the scope's function. One that is deduced stays null until the first `return`.
void begin_result(Scope& scope, syntax::TypeName written);
const Stmt* check_return(Scope& scope, syntax::Return node);
/// Settles what the body has left open. Returns the body, perhaps rearranged.
const Stmt* finish_result(Scope& scope, const Stmt* body);

// ---- kernels/clauses.cpp

void check_clauses(Scope& scope, List<syntax::Clause> clauses);

// ---- kernels/inlined_uses.cpp

/// Checks the built-ins whose rules depend on the kernel, or on what a reference names, in all that it calls.
void check_inlined_uses(Scope& kernel);

// ---- warnings/stale_extents.cpp

/// Warns of extents that read a parameter after the kernel has changed it: they have its value at entry.
void warn_of_stale_extents(Scope& kernel);

// ---- names/unused_generics.cpp

/// Reports the undeclared names in the generic kernels, functions and structs that have no instance.
void check_unused_generics(Context& context);
/// Reports those in one generic, and in what it names.
void check_names_from(Context& context, const Global& generic);

// ---- kernels/patterns.cpp

KernelPattern read_pattern(Scope& scope, Node use, const std::map<std::string, Node>& named);

} // namespace dslc::check

// What the checker knows: of the whole program (Context), and of the place being checked (Scope).
#pragma once

#include "dsl/check/names/name_table.hpp"
#include "dsl/check/names/references.hpp"
#include "dsl/check/pool.hpp"
#include "dsl/source/diagnostics.hpp"
#include "dsl/syntax/unit.hpp"
#include "dsl/syntax/views.hpp"
#include "dsl/typed/program.hpp"

#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory_resource>
#include <set>

namespace dslc::check {

using syntax::Kind;
using syntax::List;
using syntax::Node;
using syntax::Nodes;

struct Builtin;
struct Enclosure;
struct Global;
struct Invocation;
struct Tuning;

/// What a name stands for.
struct Entity {
    enum class Is : std::uint8_t {
        error,
        type,
        constant,
        variable,
        function,
        kernel,
        generic_struct,
        builtin,
        self,       ///< `this`, which points to `variable`.
        field,      ///< Number `bits` of `variable`: a member function's object, or what a lambda has copied.
        unreachable ///< A variable that the lambda does not capture, or a field where there is no object.
    };

    Is what = Is::error;
    const Type* type = nullptr; ///< The type itself, or a constant's.
    ir::Bits bits = 0;
    const Variable* variable = nullptr;
    const Global* global = nullptr;
    const Builtin* builtin = nullptr;
    /// A generic argument's value as it is written, until it is converted to its parameter's type.
    /// For a lambda that is written there and copies values, what stores them in `variable`.
    const Expr* written = nullptr;
    bool is_argument = false; ///< A variable that is a generic argument, which needs no capture.

    static Entity of(const Type* type) { return type->is_error() ? Entity{} : Entity{Is::type, type}; }
    static Entity of(const Variable* variable) { return {.what = Is::variable, .variable = variable}; }
    bool is(Is wanted) const { return what == wanted; }
    bool failed() const { return is(Is::error); }
    auto key() const { return std::tie(what, type, bits, variable, global, builtin); }
    bool operator<(const Entity& other) const { return key() < other.key(); }
};

/// A top-level name, a struct's member other than a field, or a lambda. Order is free, so each is resolved
/// when it is first needed.
struct Global {
    enum class State : std::uint8_t { waiting, resolving, resolved };

    Node name;
    Node declaration;
    syntax::Declarator declarator; ///< For a variable.
    Node define;                   ///< The initializer that the host gave a constant.
    State state = State::waiting;
    Entity entity;
    Global* overload = nullptr; ///< The next function of the same name.
    const Enclosure* enclosure = nullptr;
    bool is_static = false;
    std::string_view label; ///< The variable that a lambda initializes, if any.

    bool is_lambda() const { return declaration.is(Kind::lambda); }
    /// Whether it has generic parameters, or parameters whose types are deduced.
    bool is_generic() const;
    /// Whether a call passes it an object: its struct, or the values that a lambda has copied.
    bool takes_object() const;
    /// Its name in messages: "norm", "Pair::norm", "lambda".
    std::string title() const;
    List<syntax::GenericParameter> generics() const { return syntax::Definition{declaration}.generics(); }
    List<syntax::Parameter> parameters() const { return syntax::Routine{declaration}.parameters(); }
    /// The position of the generic parameter with this name.
    std::optional<std::size_t> find_generic(std::string_view wanted) const;
};

/// A declaration and its generic arguments. After a function's come the types of its deduced parameters.
struct Instance {
    const Global* global = nullptr;
    std::vector<Entity> arguments;

    bool operator<(const Instance& other) const {
        return std::tie(global, arguments) < std::tie(other.global, other.arguments);
    }
};

using Names = NameTable<Global*>;

/// A struct, an enum or a lambda, with the names that it gives to the code inside it.
struct Enclosure {
    const Type* type = nullptr;
    Instance instance;             ///< Of a struct.
    NameTable<std::size_t> fields; ///< Each one's place among the type's members.
    Names members;                 ///< Functions, constants and types. An operator's name is its symbol.
    NameTable<Entity> names;       ///< Generic arguments, enumerators, or what a lambda names around it.
    /// The variables that it refers to, which must outlive any value of its type.
    std::vector<const Variable*> borrowed;
    /// What calling such a value calls, if it is a lambda or stands for a function.
    Entity callee;
    // Where a lambda stands.
    const Enclosure* home = nullptr;
    Function* function = nullptr;
    Kernel* kernel = nullptr;

    bool is_closure() const { return !callee.failed(); }
};

struct Context {
    /// Levels of expressions, statements and declarations under way at once, across calls.
    static constexpr int max_depth = 2048;

    /// Counts work, in steps of about 50 bytes or 50 ns, and throws once it is out of all proportion to the
    /// source. Whatever a short text can make the checker do again and again must be paid for here.
    void spend(std::size_t steps, Span span) {
        // Code that is checked once stays within the second term, however long it is.
        constexpr std::size_t free_steps = 8'000'000;
        constexpr std::size_t steps_for_each_byte = 8;
        steps_spent += steps;
        if (steps_spent > free_steps && steps_spent > free_steps + steps_for_each_byte * sources.size())
            refuse_more_work(span);
    }
    [[noreturn]] void refuse_more_work(Span span);

    void note_reference(Span use, Span declaration) const {
        if (references != nullptr) references->push_back({use, declaration});
    }
    /// Points the name of a called function at the overload that was chosen, rather than at the first.
    void note_choice(Span callee, Span first, Span chosen) const;
    /// Whether a syntax error may be the reason why nothing declares this name.
    bool may_have_lost(std::string_view name) const {
        return unit.damage.may_have_lost_any_name || unit.damage.lost_names.contains(name);
    }

    /// A module's tables are told apart by name, and structs may have members of one name.
    std::string_view member_table_name(std::string_view name) {
        return member_table_names.emplace_front(std::string(name) + "$" +
                                                std::to_string(++member_table_count));
    }
    const Enclosure* enclosure_of(const Type* type) const {
        const auto found = enclosures.find(type);
        return found == enclosures.end() ? nullptr : &found->second;
    }

    const syntax::Unit& unit;
    const Sources& sources;
    Diagnostics& diagnostics;
    References* references = nullptr;
    int arch = 0;
    bool fma = true;
    Tuning* tuning = nullptr;
    bool has_tuned_constants = false;
    bool depends_on_arch = false;
    bool has_accumulators = false;
    bool has_grid_operations = false; ///< Those that depend on a kernel's clauses.
    int depth = 0;
    std::size_t instance_count = 0;
    std::size_t steps_spent = 0;

    /// Nothing below is freed before all of it is.
    std::pmr::monotonic_buffer_resource memory{32 * 1024};
    Types types{&memory};
    Pool<Expr> expressions{&memory};
    Pool<Stmt> statements{&memory};
    Pool<Variable> variables{&memory};
    std::pmr::deque<ir::Assembly> assemblies{&memory};
    std::pmr::list<Global> globals{&memory};
    std::pmr::list<Global> library_globals{&memory};
    std::pmr::list<Global> inner_globals{&memory}; ///< Members and lambdas.
    std::forward_list<std::string> member_table_names;
    std::size_t member_table_count = 0;
    Names global_names; ///< The program's own, and those that it imports from the library.
    Names library_names;
    std::size_t library_declarations_seen = 0;
    std::uint32_t first_library_offset = UINT32_MAX; ///< The program's files lie before it.

    /// A function is checked again for each set of extent types that its array parameters are given.
    std::pmr::map<std::pair<Instance, std::vector<const Type*>>, Function> functions{&memory};
    /// By their names in the library, such as "exp_f32". Those in undefined_functions are still empty.
    std::pmr::map<std::string, Function> math_functions{&memory};
    std::vector<std::string> undefined_functions;
    std::pmr::map<Instance, Kernel> kernels{&memory};
    std::pmr::map<std::string_view, const Kernel*> kernels_by_name{&memory};
    std::pmr::map<Instance, const Type*> structs{&memory};
    std::pmr::map<const Type*, Enclosure> enclosures{&memory};
    std::pmr::map<Entity, const Type*> function_types{&memory}; ///< Of functions that are passed as values.
    /// Those at top level and in structs, by where they start and by their struct.
    std::pmr::map<std::pair<std::uint32_t, const Enclosure*>, const Enclosure*> enums{&memory};
    /// By where the declaration starts.
    std::pmr::map<std::pair<std::uint32_t, Instance>, SharedDeclaration> shared{&memory};
    std::vector<const Kernel*> entry_points;
    /// What each local name has stood for, in each instance. It is kept only where references are.
    std::vector<std::pair<Span, Entity>> local_meanings;
};

/// The names visible at one place in one instance of a function, struct or top-level declaration.
class Scope {
public:
    /// The instance's generic parameters are declared, as far as it has arguments for them.
    explicit Scope(Context& program, Instance checked = {});

    Context& context;
    Types& types;
    Instance instance;
    Function* function = nullptr;
    Kernel* kernel = nullptr;
    const Enclosure* enclosure = nullptr;
    const Enclosure* home = nullptr;  ///< The struct whose member this is, or whose member this stands in.
    const Variable* object = nullptr; ///< That which holds the enclosure's fields.
    /// While an overload is being tried, errors are not reported, and the first is kept here.
    std::string* obstacle = nullptr;
    /// A call that goes to a built-in after all, which must not check the arguments again.
    const Invocation* checked_call = nullptr;
    /// What a generic call takes float literals for when nothing else says.
    ScalarType float_destination = ScalarType::f32;
    bool is_define = false; ///< What is being checked is the value that the host gave a constant.

    /// What `break` and `continue` would leave.
    struct Jumps {
        bool is_loop = false;
        bool is_broken = false;
        bool is_continued = false;
    };
    std::vector<Jumps> jumps;

    /// What the function's `return` statements must give.
    struct Returns {
        Node written;
        bool is_reference = false;
        bool is_const = false;
        bool is_deduced = false;
        std::vector<Stmt*> statements; ///< Those so far, if they give references.
    };
    Returns returns;

    /// An extent of an `extern shared` array that is no constant.
    struct DynamicExtent {
        const Variable* array;
        const Expr* extent;
    };
    std::vector<DynamicExtent> dynamic_extents;

    /// Names declared while this lives go out of scope with it.
    class Block {
    public:
        explicit Block(Scope& scope);
        Block(const Block&) = delete;
        Block& operator=(const Block&) = delete;
        ~Block();

    private:
        Scope& scope_;
        std::size_t outer_start_;
    };

    void declare(Node name, const Entity& entity);
    /// Declares a name that the source does not spell out.
    void imply(std::string_view name, const Entity& entity) { bindings_.add({name}, {}, entity); }
    /// Makes an undeclared name stand for an error, so that the rest of the block does not report it again.
    void silence(Node name) { bindings_.add(name.hashed(), {}, {}); }
    /// Reports a name that stands for nothing.
    Entity look_up(Node name);
    /// The same, but an unknown name is no error.
    std::optional<Entity> find(Node name);
    /// What `::name` stands for.
    std::optional<Entity> find_at_top_level(Node name);
    struct Found {
        Entity entity;
        Span declaration;
    };
    /// Looks only as far out as the struct or the lambda that this stands in.
    std::optional<Found> find_enclosed(const syntax::HashedName& name, Span use);

    /// Notes that the function being checked runs only on some targets.
    void need(const TargetNeed& what) const {
        if (function != nullptr && what.feature != Feature::everywhere) function->needs.push_back(what);
    }

    [[nodiscard]] DepthGuard nest(Span span) const {
        context.spend(1, span);
        return {context.depth, Context::max_depth, context.diagnostics, span};
    }
    std::string quote(Span span) const { return context.sources.quote(span); }
    bool is_in_library(Span span) const {
        return span.begin >= context.first_library_offset && context.sources.file_of(span).is_library;
    }

    Expr* add(Expr&& expr) const;
    Stmt* add(Stmt&& stmt) const;
    Variable* add(Variable&& variable) const;

    /// Reports an error, and returns an expression that stands for it.
    [[gnu::cold]] const Expr* fail(Span span, std::string message, const std::vector<Remark>& notes = {},
                                   Code code = Code::type) const;
    /// Stands for an error that has been reported.
    [[gnu::cold]] const Expr* failed(Span span) const {
        return add(Expr{ExprKind::error, types.error(), span});
    }

private:
    std::optional<Entity> find_built_in(Node name, bool is_library);
    void report_unknown(Node name) const;

    NameTable<Entity> bindings_;
    std::size_t block_start_ = 0;
};

/// The name of the object of a member function, and that of the values which a lambda has copied.
inline constexpr std::string_view self_name = "this";
inline constexpr std::string_view captures_name = "the captures";

/// Works out what a top-level name stands for, if that has not been done. `use` is where it is needed.
Entity resolve_global(Context& context, Global& global, Span use);

} // namespace dslc::check

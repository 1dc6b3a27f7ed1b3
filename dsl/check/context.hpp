// What the checker knows: of the whole program (Context), and of the place being checked (Scope).
#pragma once

#include "dsl/source/diagnostics.hpp"
#include "dsl/syntax/tree.hpp"
#include "dsl/typed/program.hpp"

#include <deque>
#include <map>
#include <set>
#include <unordered_map>

namespace dslc::check {

using syntax::Kind;
using syntax::Node;

struct Builtin;
struct Global;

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
        builtin
    };

    Is what = Is::error;
    const Type* type = nullptr; ///< The type itself, or a constant's.
    ir::Bits bits = 0;
    const Variable* variable = nullptr;
    const Global* global = nullptr;
    const Builtin* builtin = nullptr;
    /// A generic argument's value as it is written, until it is converted to its parameter's type.
    const Expr* written = nullptr;

    static Entity of(const Type* type) { return type->is_error() ? Entity{} : Entity{Is::type, type}; }
    static Entity of(const Variable* variable) { return {.what = Is::variable, .variable = variable}; }
    bool is(Is wanted) const { return what == wanted; }
    bool failed() const { return is(Is::error); }
    auto key() const { return std::tie(what, type, bits, variable, global, builtin); }
    bool operator<(const Entity& other) const { return key() < other.key(); }
};

/// A top-level name. Order is free, so each is resolved when it is first needed.
struct Global {
    enum class State : std::uint8_t { waiting, resolving, resolved };

    Node name;
    Node declaration;
    Node declarator; ///< For a variable.
    Node define;     ///< The initializer that the host gave a constant.
    State state = State::waiting;
    Entity entity;

    /// The generic parameters and the parameters of a function or kernel; the former for a struct too.
    Node generics() const { return declaration[declaration.is(Kind::kernel) ? 1 : 2]; }
    Node parameters() const { return declaration[declaration.is(Kind::kernel) ? 2 : 3]; }
};

/// A declaration and its generic arguments.
struct Instance {
    const Global* global = nullptr;
    std::vector<Entity> arguments;

    bool operator<(const Instance& other) const {
        return std::tie(global, arguments) < std::tie(other.global, other.arguments);
    }
};

using Names = std::unordered_map<std::string_view, Global*>;

struct Context {
    /// Levels of expressions, statements and declarations under way at once, across calls.
    static constexpr int max_depth = 2048;

    /// Counts work, in steps of about 50 bytes or 50 ns, and throws once it is out of all proportion to the
    /// source. Whatever a short text can make the checker do again and again must be paid for here.
    void spend(std::size_t steps, Span span);

    const Sources& sources;
    Diagnostics& diagnostics;
    std::function<std::optional<Node>(const std::string&)> parse_library;
    int arch = 0;
    bool fma = true;
    bool depends_on_arch = false;
    int depth = 0;
    std::size_t instance_count = 0;
    std::size_t steps_spent = 0;

    Types types;
    std::deque<Expr> expressions;
    std::deque<Stmt> statements;
    std::deque<Variable> variables;
    std::deque<ir::Assembly> assemblies;
    std::deque<Global> globals;
    std::deque<Global> library_globals;
    Names global_names; ///< The program's own, and those that it imports from the library.
    Names library_names;
    std::deque<std::string> unread_imports; ///< Of the math library's files.
    std::set<std::string> libraries;        ///< The files whose names are known.

    /// A function is checked again for each set of extent types that its array parameters are given.
    std::map<std::pair<Instance, std::vector<const Type*>>, Function> functions;
    std::map<Instance, Kernel> kernels;
    std::map<Instance, const Type*> structs;
    std::map<const Type*, Instance> struct_instances;
    std::map<std::pair<syntax::NodeId, Instance>, SharedDeclaration> shared;
    std::vector<const Kernel*> entry_points;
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
    /// Reports a name that stands for nothing.
    Entity look_up(Node name);
    /// The same, but for silence.
    std::optional<Entity> find(Node name);

    /// Notes that the function being checked runs only on some targets.
    void need(const TargetNeed& what) const {
        if (function != nullptr && what.feature != Feature::everywhere) function->needs.push_back(what);
    }

    [[nodiscard]] DepthGuard nest(Span span) const {
        context.spend(1, span);
        return {context.depth, Context::max_depth, context.diagnostics, span};
    }
    std::string quote(Span span) const { return context.sources.quote(span); }
    bool is_in_library(Span span) const { return context.sources.file_of(span).is_library; }

    Expr* add(Expr expr) const;
    Stmt* add(Stmt stmt) const;
    Variable* add(Variable variable) const;

    /// Reports an error, and returns an expression that stands for it.
    const Expr* fail(Span span, std::string message, const std::vector<Remark>& notes = {},
                     Code code = Code::type) const;
    /// Stands for an error that has been reported.
    const Expr* failed(Span span) const { return add(Expr{ExprKind::error, types.error(), span}); }

private:
    struct Binding {
        Node name;
        Entity entity;
        std::size_t hidden;         ///< The binding of the same name that this one hides, counted from 1.
        bool is_undeclared = false; ///< It only keeps an unknown name from being reported again.
    };

    void report_unknown(Node name) const;

    std::vector<Binding> bindings_;
    std::unordered_map<std::string_view, std::size_t> innermost_; ///< Counted from 1.
    std::size_t block_start_ = 0;
};

/// Works out what a top-level name stands for, if that has not been done. `use` is where it is needed.
Entity resolve_global(Context& context, Global& global, Span use);

} // namespace dslc::check

// What a host can learn of a kernel's generic arguments from the arguments of a launch.
#include "dsl/check/declarations/declarations.hpp"

namespace dslc::check {
namespace {

class PatternReader {
public:
    PatternReader(Scope& scope, const Global& kernel, const Partial& written)
        : scope_(scope), kernel_{kernel}, written_(written) {}

    ParameterPattern read(syntax::Parameter parameter) {
        ParameterPattern pattern = read(parameter, parameter.declarator(), kernel_);
        pattern.location = scope_.context.sources.locate(parameter.declarator().name().span());
        pattern.declaration = scope_.quote(parameter.span());
        describe_declaration(parameter, pattern.declared);
        return pattern;
    }

private:
    /// The kernel, or a generic struct with the arguments that are written for it in the frame `outer`.
    struct Frame {
        const Global& owner;
        Nodes arguments{};
        const Frame* outer = nullptr;
    };
    /// A type or an extent, and the frame whose generic parameters it may name.
    struct Term {
        Node node;
        const Frame* frame;
    };

    ParameterPattern read(syntax::Variables line, syntax::Declarator declarator, const Frame& frame) {
        ParameterPattern pattern{.name = std::string(declarator.name().text())};
        for (const Node extent : declarator.extents())
            pattern.extents.push_back(open_generic({extent, &frame}));
        // Like a value, a `constant` array may be given as a list.
        if (!pattern.extents.empty() && !has_word(line.attributes(), "constant"))
            pattern.kind = Parameter::Kind::array;
        const Term type = substitute({line.type().base(), &frame});
        const syntax::GenericName base{type.node};
        const bool has_scalar = is_instance_of(base, "vec") || is_instance_of(base, "tensor_map");
        const Term scalar = has_scalar ? Term{base.arguments()[0], type.frame} : type;
        if (is_pointer(line, declarator)) {
            // A pointer's argument may have any shape, and an array of pointers or a field holds only
            // addresses.
            if (!pattern.extents.empty() || frame.outer != nullptr) return pattern;
            pattern.kind = Parameter::Kind::pointer;
        } else if (is_instance_of(base, "vec") && base.arguments().size() > 1) {
            pattern.extents.push_back(open_generic({base.arguments()[1], type.frame}));
        } else if (frame.outer == nullptr && is_aggregate(base)) {
            pattern.extents.emplace_back();
        }
        pattern.scalar = open_generic(scalar);
        read_fields(type, pattern);
        return pattern;
    }

    void read_fields(Term type, ParameterPattern& pattern) {
        const syntax::GenericName base{type.node};
        const std::optional<Entity> entity =
            base.is(Kind::generic) && base.name().is(Kind::name) ? scope_.find(base.name()) : std::nullopt;
        if (!entity || !entity->is(Entity::Is::generic_struct)) return;
        const Frame frame{*entity->global, base.arguments(), type.frame};
        for (const Node member : syntax::Structure{frame.owner.declaration}.members()) {
            if (!member.is(Kind::variables)) continue;
            for (const syntax::Declarator field : syntax::Variables{member}.declarators())
                if (--fields_left_ > 0) pattern.fields.push_back(read({member}, field, frame));
        }
    }

    void describe_declaration(syntax::Parameter parameter, Parameter& declared) const {
        const syntax::Declarator declarator = parameter.declarator();
        declared.name = declarator.name().text();
        for (const Node extent : declarator.extents())
            declared.extents.push_back(extent.is_present() ? scope_.quote(extent.span()) : "");
        declared.is_zeroed = has_word(parameter.attributes(), "zeroed");
        declared.is_constant = has_word(parameter.attributes(), "constant");
        // A `const` after a star is the pointer's own.
        bool is_const = declared.is_constant;
        for (const Node word : parameter.type().children()) {
            if (word.is(Kind::word) && word.text() == "*") break;
            is_const = is_const || (word.is(Kind::word) && word.text() == "const");
        }

        syntax::GenericName base = parameter.type().base();
        if (is_instance_of(base, "tensor_map")) base = {substitute({base.arguments()[0], &kernel_}).node};
        const std::optional<Entity> entity = meaning_of(base);
        const Type* type = entity && entity->is(Entity::Is::type) ? entity->type : nullptr;
        bool has_star = is_pointer(parameter, declarator);
        if (type != nullptr && type->is(TypeKind::pointer) && !has_star && !parameter.is_array()) {
            has_star = true;
            is_const = type->points_to_const;
            type = type->element;
        }
        if (type != nullptr && !(has_star && parameter.is_array())) {
            declared.type = describe(type);
        } else {
            declared.type.name = scope_.quote(base.span());
            declared.type.kind = has_star && parameter.is_array() ? ValueType::Kind::pointer
                                 : is_instance_of(base, "vec")    ? ValueType::Kind::vector
                                 : is_aggregate(base)             ? ValueType::Kind::structure
                                                                  : ValueType::Kind::scalar;
        }
        declared.kind = parameter.is_array() ? Parameter::Kind::array
                        : has_star           ? Parameter::Kind::pointer
                                             : Parameter::Kind::value;
        declared.is_const = is_const && declared.kind != Parameter::Kind::value;
    }

    static bool is_pointer(syntax::Variables line, syntax::Declarator declarator) {
        return has_word(line.type().children(), "*") || has_word(declarator.modifiers(), "*");
    }

    static bool has_word(Nodes words, std::string_view text) {
        for (const Node word : words)
            if (word.is(Kind::word) && word.text() == text) return true;
        return false;
    }

    static bool is_instance_of(syntax::GenericName type, std::string_view name) {
        return !type.arguments().empty() && type.name().text() == name;
    }

    /// Which of its frame's generic parameters the term names.
    static std::optional<std::size_t> generic_number(Term term) {
        return term.node.is(Kind::name) ? term.frame->owner.find_generic(term.node.text()) : std::nullopt;
    }

    /// Replaces a struct's generic parameter with the argument that is written for it.
    static Term substitute(Term term) {
        for (;;) {
            if (is_plain_type_name(term.node)) term.node = base_of(term.node);
            const std::optional<std::size_t> number = generic_number(term);
            if (!number || *number >= term.frame->arguments.size()) return term;
            term = {term.frame->arguments[*number], term.frame->outer};
        }
    }

    /// The name of the kernel's generic parameter that the term is, unless its argument is written.
    std::string open_generic(Term term) const {
        term = substitute(term);
        const std::optional<std::size_t> number = generic_number(term);
        return std::string(term.frame == &kernel_ && number && !written_[*number] ? term.node.text() : "");
    }

    /// None for an open generic parameter, for a name with generic arguments, and for a member of either.
    std::optional<Entity> meaning_of(Node type) const {
        Node first = type;
        while (first.is(Kind::qualified)) first = syntax::Member{first}.object();
        if (!first.is(Kind::name) || (type.is(Kind::qualified) && generic_number({first, &kernel_})))
            return std::nullopt;
        const std::optional<std::size_t> number = generic_number({type, &kernel_});
        return number ? written_[*number] : scope_.find(type);
    }

    bool is_aggregate(syntax::GenericName type) const {
        if (type.is(Kind::generic)) return !is_instance_of(type, "tensor_map");
        const std::optional<Entity> entity = meaning_of(type);
        if (!entity || !entity->is(Entity::Is::type)) return entity && entity->is(Entity::Is::generic_struct);
        return entity->type->is(TypeKind::vector) || entity->type->is(TypeKind::structure);
    }

    Scope& scope_;
    const Frame kernel_;
    const Partial& written_;
    int fields_left_ = 256; ///< Nothing has yet checked that a generic struct does not hold itself.
};

} // namespace

KernelPattern read_pattern(Scope& scope, Node use, const std::map<std::string, Node>& named) {
    KernelPattern pattern;
    const Global* kernel = find_kernel(scope, use);
    const std::optional<Partial> written =
        kernel != nullptr ? given_arguments(scope, *kernel, use, named) : std::nullopt;
    if (!written) return pattern;
    pattern.name = kernel->name.text();
    const auto text_of = [&](Node node) {
        return std::string(node.is_present() ? scope.context.sources.text(node.span()) : "");
    };
    const Nodes arguments = syntax::GenericName{use}.arguments();
    for (const syntax::GenericParameter parameter : kernel->generics()) {
        const std::size_t number = pattern.generics.size();
        GenericPattern& generic = pattern.generics.emplace_back();
        generic.name = parameter.name().text();
        generic.type = text_of(parameter.type());
        generic.default_argument = text_of(parameter.default_argument());
        if (number < arguments.size()) generic.argument = text_of(arguments[number]);
        if (const auto found = named.find(generic.name); found != named.end())
            generic.argument = text_of(found->second);
    }
    for (const syntax::Parameter parameter : kernel->parameters())
        pattern.parameters.push_back(PatternReader(scope, *kernel, *written).read(parameter));
    return pattern;
}

} // namespace dslc::check

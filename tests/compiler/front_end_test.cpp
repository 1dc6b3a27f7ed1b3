// What the front end gives an editor: the tree, comments, errors and references of a source, sound or not.
#include "common/oversized.hpp"
#include "dsl/std/library.hpp"
#include "parser/parser.hpp"
#include "runtime/compile/checked.hpp"
#include "runtime/compile/document.hpp"

#include <gmock/gmock.h>

namespace dslc::test {
namespace {

using pipeline::Document;
using syntax::Kind;
using testing::ElementsAre;
using testing::IsEmpty;
using Texts = std::vector<std::string>;

/// "line code" for each diagnostic.
Texts findings_in(std::string_view source) {
    const Document document(source, {});
    Texts found;
    for (const Diagnostic& one : document.diagnostics())
        found.push_back(std::to_string(one.location.line) + " " + one.code);
    return found;
}

/// "line:column" of each declaration that the name at a place means.
Texts meanings_at(const Document& document, int line, int column) {
    const SourceFile& file = *document.files()[0].source;
    const std::uint32_t offset = file.base + file.line_starts.at(static_cast<std::size_t>(line - 1)) +
                                 static_cast<std::uint32_t>(column - 1);
    Texts found;
    for (const check::Reference& reference : document.references_at(offset)) {
        const SourceLocation place = document.sources().locate(reference.declaration);
        found.push_back(place.line == 0 ? "built in"
                        : place.file != file.name
                            ? place.file
                            : std::to_string(place.line) + ":" + std::to_string(place.column));
    }
    return found;
}

Texts library_read_for(std::string_view source) {
    pipeline::Parsed parsed(source, {});
    const pipeline::Checked checked(parsed, {.arch = 90});
    Texts names;
    for (const syntax::LibraryDeclaration& declaration : parsed.unit().library)
        names.emplace_back(syntax::Definition{declaration.node}.name().text());
    return names;
}

TEST(FrontEnd, TheTreeTheCommentsAndTheErrorsComeTogether) {
    const Document document("// first\n"
                            "const i32 A = ;\n"
                            "kernel k(f32 y[4], i32 n) block(4) { y[0] = /* second */ * ; n = 1; }",
                            {});
    const pipeline::ParsedFile& file = document.files().at(0);
    Texts comments;
    for (const Span comment : file.comments) comments.emplace_back(document.sources().text(comment));
    EXPECT_THAT(comments, ElementsAre("// first", "/* second */"));
    ASSERT_EQ(file.errors.size(), 2);
    EXPECT_EQ(file.errors[1].location.line, 3);

    const syntax::Nodes declarations = file.tree.root().children();
    ASSERT_EQ(declarations.size(), 2);
    EXPECT_TRUE(declarations[0].is(Kind::error));
    EXPECT_EQ(declarations[0].text(), "const i32 A = ;");
    ASSERT_TRUE(declarations[1].is(Kind::kernel));
    const syntax::Kernel kernel{declarations[1]};
    EXPECT_EQ(kernel.parameters()[0].declarator().extents()[0].text(), "4");
    EXPECT_EQ(kernel.clauses()[0].name().text(), "block");
    const syntax::Nodes statements = kernel.body().children();
    ASSERT_EQ(statements.size(), 2);
    EXPECT_TRUE(statements[0].is(Kind::error));
    EXPECT_EQ(syntax::Binary{statements[1]}.left().text(), "n");
}

TEST(FrontEnd, TheOtherDeclarationsOfABrokenFileAreChecked) {
    const std::string source = "i32 f(i32 a) { return a +; }\n"
                               "i32 g() { return missing; }\n"
                               "i32 h() { return f(1, 2); }\n"
                               "kernel k() {}";
    EXPECT_THAT(findings_in(source), ElementsAre("1 syntax", "2 name", "3 type"));
    EXPECT_EQ(diagnose(source).size(), 3);
    // Each kernel that is asked for meets the error, and none is built from what is left.
    EXPECT_EQ(diagnose(source, {}, {"k", "k"}).size(), 1);
    EXPECT_THROW(compile(source), CompileError);
}

TEST(FrontEnd, WhatASyntaxErrorLosesIsNotMissed) {
    for (const char* source : {
             "const i32 N = ;\nkernel k(f32 y[N]) { y[0] = N; }",
             "#define N 4\nvoid f(f32 y[N]) { y[0] = N; }",
             "#include <sizes.h>\nkernel k(f32 y[N]) {}",
             "import sizes;\nkernel k(f32 y[N]) {}",
             "struct S { i32 a b; };\nstatic_assert(sizeof(S) == 8); i32 f(S s) { return s.b; }",
             "f32 max(f32 a f32 b, f32 c) { return a; }\nf32 f() { return max(1, 2, 3); }",
             "kernel k<T>(T a,) {}\ninstantiate k<f32>;",
             "i32 f() { i32 a = (1; i32 b = a; return b +; }",
             "i32 f(i32 a) { if (a) return 1; } const i32 b = a; i32 c = b; }",
             "const i32 N = 1 @ ;\nstatic_assert(N == 2);",
             "shared f32 s[4;\nkernel k() { s[0] = 1; }",
             "extern shared { f32 a[]; i32 ; }\nkernel k() { a[0] = 1; }",
             "kernel k() { extern shared { f32 ; } }",
             "T twice<T>(T a) { return a * 2; } kernel k(f32 y[1]) { f32 y2 = ; twice(y); }",
         })
        EXPECT_THAT(findings_in(source), testing::AllOf(testing::Not(IsEmpty()), testing::Each("1 syntax")))
            << source;
    EXPECT_THAT(findings_in("kernel k() { later(); }\n/* open\nvoid later() {}"), ElementsAre("2 syntax"));
    EXPECT_THAT(findings_in("import \"std/none.dsl\";\nkernel k() { some(); }"), ElementsAre("1 file"));
}

TEST(FrontEnd, EveryPrefixOfASourceIsAnalysed) {
    const std::string source = "import \"std/reduce.dsl\"; struct P<T> { T a, b; }; const i32 N = 2;"
                               "T f<T>(P<T> p) { switch (N) { case 1: break; } return p.a; }"
                               "kernel k(f32 y[N]) block(32) { shared f32 s[N];"
                               "for (i32 i = 0; i < N; i++) y[i] = warp_reduce<plus>(f(P<f32>{s[i], 1})); }";
    for (std::size_t size = 0; size < source.size(); ++size)
        for (const std::string& finding : findings_in(source.substr(0, size)))
            EXPECT_EQ(finding, "1 syntax") << source.substr(0, size);
    EXPECT_THAT(findings_in(source), IsEmpty());
}

TEST(FrontEnd, TooManyErrorsEndTheAnalysisButNotTheCaller) {
    const Document document(repeated("const i32 A# = ;\n", 80), {});
    EXPECT_TRUE(document.files()[0].is_abandoned);
    EXPECT_EQ(document.diagnostics().size(), 50);
}

TEST(FrontEnd, EachNameLeadsToItsDeclaration) {
    const Document document("import \"std/reduce.dsl\";\n"
                            "const i32 n = 4;\n"
                            "struct A { f32 x; }; struct B { f32 x; };\n"
                            "f32 get<T>(T t) { return t.x; }\n"
                            "T unused<T>(T u) { return u + n; }\n"
                            "kernel k<i32 M>(f32 y[n]) {\n"
                            "    { i32 n = M; y[n] = 0; }\n"
                            "    y[0] = n + get(A{}) + get(B{});\n"
                            "    y[1] = warp_reduce<max>(y[1]);\n"
                            "}\n"
                            "instantiate k<1>, k<2>;",
                            {});
    EXPECT_THAT(document.diagnostics(), IsEmpty());
    EXPECT_THAT(meanings_at(document, 2, 11), ElementsAre("2:11"));
    EXPECT_THAT(meanings_at(document, 4, 12), ElementsAre("4:9"));
    EXPECT_THAT(meanings_at(document, 4, 28), ElementsAre("3:16", "3:37"));
    EXPECT_THAT(meanings_at(document, 5, 27), IsEmpty());
    EXPECT_THAT(meanings_at(document, 7, 15), ElementsAre("6:14"));
    EXPECT_THAT(meanings_at(document, 7, 20), ElementsAre("7:11"));
    EXPECT_THAT(meanings_at(document, 8, 12), ElementsAre("2:11"));
    EXPECT_THAT(meanings_at(document, 8, 18), ElementsAre("4:5"));
    EXPECT_THAT(meanings_at(document, 8, 14), IsEmpty());
    EXPECT_THAT(meanings_at(document, 9, 12), ElementsAre("std/reduce.dsl"));
    EXPECT_THAT(meanings_at(document, 9, 24), ElementsAre("built in"));
    EXPECT_THAT(meanings_at(document, 11, 13), ElementsAre("6:8"));
}

TEST(FrontEnd, MembersCapturesAndOverloadsLeadToTheirDeclarations) {
    const Document document("enum class E { a };\n"
                            "struct S { i32 x; i32 get() const { return x; } };\n"
                            "i32 f(i32 v) { return v; }\n"
                            "i32 f(E v) { return 0; }\n"
                            "kernel k(i32 y[1], S s) {\n"
                            "    y[0] = f(E::a) + f(s.get());\n"
                            "    [=] { y[0] = s.x; }();\n"
                            "}",
                            {});
    EXPECT_THAT(document.diagnostics(), IsEmpty());
    EXPECT_THAT(meanings_at(document, 2, 44), ElementsAre("2:16"));
    EXPECT_THAT(meanings_at(document, 6, 12), ElementsAre("4:5"));
    EXPECT_THAT(meanings_at(document, 6, 14), ElementsAre("1:12"));
    EXPECT_THAT(meanings_at(document, 6, 17), ElementsAre("1:16"));
    EXPECT_THAT(meanings_at(document, 6, 22), ElementsAre("3:5"));
    EXPECT_THAT(meanings_at(document, 6, 26), ElementsAre("2:23"));
    EXPECT_THAT(meanings_at(document, 7, 11), ElementsAre("5:14"));
    EXPECT_THAT(meanings_at(document, 7, 18), ElementsAre("5:22"));
    EXPECT_THAT(meanings_at(document, 7, 20), ElementsAre("2:16"));
}

TEST(FrontEnd, NamesAreResolvedAroundASyntaxError) {
    const Document document("i32 f(i32 a) {\n    a = ;\n    return a + b + b;\n}", {});
    EXPECT_THAT(meanings_at(document, 3, 12), ElementsAre("1:11"));
    EXPECT_THAT(meanings_at(document, 3, 20), IsEmpty());
}

TEST(FrontEnd, TheLibrarysIndexAgreesWithTheParser) {
    for (const LibraryFile& stored : library_files()) {
        Sources sources;
        const SourceFile& file = sources.add(std::string(stored.path), stored.text);
        const syntax::ParseResult parsed = parser::parse_declarations(file, file.text, sources);
        EXPECT_THAT(parsed.errors, IsEmpty());
        for (const syntax::Node declaration : parsed.tree.root().children()) {
            if (declaration.is(Kind::import)) continue;
            const bool is_constant = declaration.is(Kind::variables);
            const syntax::Node name = is_constant ? syntax::Variables{declaration}.declarators()[0].name()
                                                  : syntax::Definition{declaration}.name();
            EXPECT_TRUE(!is_constant || syntax::Variables{declaration}.declarators().size() == 1);
            const LibraryEntry* entry = find_library_declaration(name.hashed());
            while (entry != nullptr && file.base + entry->offset < declaration.span().begin)
                entry = next_library_overload(*entry);
            ASSERT_NE(entry, nullptr) << name.text();
            EXPECT_EQ(library_files()[entry->file].path, stored.path);
            EXPECT_THAT(std::string(stored.text.substr(entry->offset, entry->size)),
                        testing::StartsWith(std::string(declaration.text())));
        }
    }
}

TEST(FrontEnd, OnlyWhatIsUsedOfTheLibraryIsParsed) {
    EXPECT_THAT(library_read_for("import \"std/reduce.dsl\"; kernel k(i32 y[1]) { y[0] = plus(1, 2); }"),
                ElementsAre("plus"));
    EXPECT_THAT(library_read_for("kernel k(f32 y[1]) { y[0] = exp(y[0]); }"),
                testing::UnorderedElementsAre("exp_f32", "_log2_e", "_Wide"));
}

TEST(FrontEnd, TheHostMayNameWhatTheProgramOnlyImports) {
    const Program program = compile("import \"std/operators.dsl\";"
                                    "kernel k<op, T>(T y[2]) { y[0] = op(exp(y[0]), y[1]); }");
    EXPECT_THAT(program.ptx({"k<maximum, f64>"}), testing::HasSubstr("max.f64"));
}

TEST(FrontEnd, AnInstanceIsFoundWithoutParsingItsName) {
    pipeline::Parsed parsed("kernel k<T, i32 N>(T y[N]) {} instantiate k<f32, 2>;", {});
    pipeline::Checked checked(parsed, {.arch = 90});
    const std::size_t text_before = parsed.sources().size();
    const check::Kernel* instance = checked.checker().kernels().at(0);
    EXPECT_EQ(&checked.kernel({instance->contract.name}), instance);
    EXPECT_EQ(parsed.sources().size(), text_before);
}

TEST(FrontEnd, ASignaturesNameHoldsForAnotherArchitecture) {
    const Program program = compile("kernel k<T>(T y[1]) { y[0] = arch; }", {.arch = "sm_80"});
    const std::string name = program.signature("k", {{"T", "i32"}}).name;
    EXPECT_THAT(program.build(name, Target::named("sm_90"), false).ptx(), testing::HasSubstr(", 90;"));
}

} // namespace
} // namespace dslc::test

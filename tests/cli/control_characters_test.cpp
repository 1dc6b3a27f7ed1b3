// No message passes a control character on to the terminal.
#include "workspace.hpp"

#include <nlohmann/json.hpp>

namespace dslc::test {
namespace {

class CliControls : public InWorkspace {
protected:
    /// ESC, BEL, CR, DEL, a C1 control, an override of direction, and a byte that is not UTF-8.
    const std::string raw =
        "\x1b[2J\a\r\x7f\xc2\x9b\xe2\x80\xae\xff"; // NOLINT(misc-misleading-bidirectional)
    const std::string spelled = R"(\x1b[2J\x07\x0d\x7f\u009b\u202e\xff)";
    const std::string file = "'k" + raw + ".dsl'";

    /// All that the line prints, which must be plain ASCII.
    std::string output_of(const std::string& line) const {
        const Outcome outcome = shell(line);
        std::string text = outcome.out + outcome.err;
        EXPECT_TRUE(std::ranges::all_of(text, [](char c) { return c == '\n' || (c >= ' ' && c < '\x7f'); }))
            << text;
        return text;
    }
};

TEST_F(CliControls, TheCaretStaysUnderItsPlace) {
    write("k.dsl", "kernel k() { /*\x1b\xc2\x85 \xc3\xa9*/ nothing; }");
    EXPECT_THAT(shell("dslc check k.dsl"), fails(1, "| kernel k() { /*\\x1b\\u0085 \xc3\xa9*/ nothing; }\n"
                                                    "     |                               ^~~~~~~\n"));
}

TEST_F(CliControls, NamesAndArgumentsAreSpelledOut) {
    write("k.dsl", "const i32 N = 1; kernel k(i32 y[1]) block(1) { y[0] = N; }");
    for (const std::string arguments :
         {"@", "check @.dsl", "run k.dsl --device @", "run k.dsl --@", "run k.dsl y=@", "run k.dsl @=1",
          "run k.dsl y=@.npy", "k.dsl --arch @", "k.dsl -o @/k.ptx", "k.dsl -D @=1"}) {
        std::string line = "dslc " + arguments;
        line.replace(line.find('@'), 1, "'" + raw + "'");
        EXPECT_THAT(output_of(line), HasSubstr(spelled)) << arguments;
    }
    EXPECT_THAT(output_of("dslc k.dsl --kernel '" + raw + "'"), HasSubstr(R"(1 | \x1b[2J\x07)"));
}

TEST_F(CliControls, AFileCannotForgeALine) {
    write("a\nb.dsl", "wrong");
    EXPECT_THAT(output_of("dslc check 'a\nb.dsl'"), StartsWith("a\\x0ab.dsl:1:"));
}

TEST_F(CliControls, FaultsProfilesAndProofsAreSpelledOut) {
    const std::string comment = "/*\x1b\a\xc2\x9b\xe2\x80\xae*/"; // NOLINT(misc-misleading-bidirectional)
    write("k" + raw + ".dsl",
          "kernel k(i32 y[2], i32 n) block(1) requires(n " + comment + " >= 0) { y[n] = 1; }");
    for (const char* command :
         {"run @ --device sim n=2", "run @ --device sim n=-1", "run @ --profile n=1", "prove @"}) {
        std::string line = std::string("dslc ") + command;
        line.replace(line.find('@'), 1, file);
        EXPECT_THAT(output_of(line),
                    AllOf(HasSubstr(spelled + ".dsl:1"), HasSubstr(R"(/*\x1b\x07\u009b\u202e*/)")))
            << command;
    }
    write("again", output_of("dslc prove " + file + " 2>&1 | grep '^ *dslc run'"));
    EXPECT_THAT(shell("bash again"), fails(1, "[out-of-bounds]"));
}

TEST_F(CliControls, JsonEscapesThemAndKeepsTheirMeaning) {
    const std::string name = "k\x1b\x7f\xc2\x9b.dsl";
    write(name, "wrong");
    const std::string lines = output_of("dslc check --diagnostics json '" + name + "'");
    EXPECT_EQ(nlohmann::json::parse(lines.substr(0, lines.find('\n')))["file"], name);
}

} // namespace
} // namespace dslc::test

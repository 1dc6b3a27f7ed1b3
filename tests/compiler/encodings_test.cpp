// A source gives the same code, lines and columns however it was saved.
#include "common/oversized.hpp"

#include <dslc/program.hpp>

#include <gmock/gmock.h>

#include <iconv.h>

namespace dslc::test {
namespace {

using testing::HasSubstr;

std::string encoded(std::string text, const char* encoding) {
    std::string bytes(4 * text.size(), '\0');
    char* from = text.data();
    char* to = bytes.data();
    std::size_t left = text.size();
    std::size_t room = bytes.size();
    iconv_t converter = iconv_open(encoding, "UTF-8");
    EXPECT_EQ(iconv(converter, &from, &left, &to, &room), 0) << encoding;
    iconv_close(converter);
    return bytes.substr(0, bytes.size() - room);
}

std::string with_line_ends(const std::string& text, const std::string& end) {
    std::string result;
    for (const char c : text) result += c == '\n' ? end : std::string(1, c);
    return result;
}

/// The text with each kind of line end, in each encoding that holds all characters.
std::vector<std::string> ways_to_save(const std::string& text) {
    std::vector<std::string> files;
    for (const char* end : {"\n", "\r\n", "\r"}) {
        const std::string lines = with_line_ends(text, end);
        files.insert(files.end(), {lines, lines + end, lines + end + "\x1A"});
        for (const char* encoding : {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
            files.push_back(encoded("\uFEFF" + lines, encoding));
    }
    return files;
}

Diagnostic first_error(const std::string& source) {
    try {
        compile(source);
    } catch (const CompileError& error) {
        return error.diagnostics().front();
    }
    return {.message = "no error"};
}

TEST(Encodings, EachGivesTheSameCode) {
    const std::string text =
        "// é 😀\nkernel größe(i32 y[1]) {\n\t/* 数 */ printf(\"½😀 %d\\n\", y[0]);\n} // end";
    const std::string ptx = compile(text, {.line_info = true}).ptx();
    EXPECT_THAT(ptx, HasSubstr("194, 189, 240, 159, 152, 128, 32"));
    for (const std::string& file : ways_to_save(text))
        EXPECT_EQ(compile(file, {.line_info = true}).ptx(), ptx);
}

TEST(Encodings, EachGivesTheSamePlace) {
    for (const std::string& file : ways_to_save("\nkernel k() {\n\t/* 😀 */ i32 größe = wröng;\n}")) {
        const SourceLocation place = first_error(file).location;
        EXPECT_EQ(std::tuple(place.line, place.column, place.length), std::tuple(3, 22, 5));
        EXPECT_EQ(place.source_line, "\t/* 😀 */ i32 größe = wröng;");
    }
}

TEST(Encodings, Latin1InACommentChangesNothing) {
    const std::string text = "// Größe\nkernel k(i32 y[1]) { /* é, µ° */ printf(\"%d\", y[0]); }";
    EXPECT_EQ(compile(encoded(text, "ISO-8859-1"), {.line_info = true}).ptx(),
              compile(text, {.line_info = true}).ptx());
    EXPECT_EQ(first_error("kernel k() { /* \xE9\xE9 */ x; }").location.column, 23);
}

TEST(Encodings, WhatAWordProcessorPutsInIsNamed) {
    for (const auto& [character, name] : {std::pair("“", "a curly quote"),
                                          {"’", "a curly quote"},
                                          {"\u00A0", "a non-breaking space"},
                                          {"–", "dash"}}) {
        const std::string text = std::string("const i32 a = 1") + character + "2;";
        for (const std::string& file :
             {text, encoded("\uFEFF" + text, "UTF-16LE"), encoded(text, "CP1252")}) {
            EXPECT_THAT(first_error(file).message, HasSubstr(name));
            EXPECT_EQ(first_error(file).location.column, 16);
        }
    }
    EXPECT_THAT(first_error("const i32 a = −1;").message, HasSubstr("a Unicode minus sign"));
    EXPECT_THAT(first_error("\x1B[1mconst").message, HasSubstr("a terminal's colour code"));
}

TEST(Encodings, DamagedTextIsNoPartOfAName) {
    EXPECT_THAT(first_error(encoded("kernel k() {}", "UTF-16LE")).message,
                HasSubstr("UTF-16 with a byte-order mark"));
    // Too long a form, a surrogate, and a number past U+10FFFF.
    for (const std::string bytes : {"\xE0\x81\x81", "\xED\xA0\x80", "\xF4\x90\x80\x80"})
        EXPECT_THAT(first_error("kernel k" + bytes + "() {}").message, HasSubstr("must be UTF-8"));
    // Half a unit, and half a pair.
    for (const std::string rest : {"x", "\x3D\xD8"})
        EXPECT_THAT(first_error(encoded("\uFEFFkernel k", "UTF-16LE") + rest).message,
                    HasSubstr("lost in converting"));
}

TEST(Encodings, HalfAPairInACommentKeepsTheEndOfItsLine) {
    const std::string file =
        encoded("\uFEFF// ", "UTF-16LE") + "\x3D\xD8" + encoded("\nkernel k() {}", "UTF-16LE");
    EXPECT_THAT(compile(file).kernels(), testing::ElementsAre("k"));
}

TEST(Encodings, AVeryLongLineIsShownAroundThePlace) {
    for (const int before : {900, 989, 990, 991, 100'000}) {
        const Diagnostic error = first_error("/*" + repeated("é", before - 5) + "*/ using T = wrong; /*" +
                                             repeated("x", 100'000) + "*/");
        EXPECT_EQ(error.location.column, before + 11);
        EXPECT_LT(error.location.source_line.size(), 4000);
        EXPECT_THAT(to_string(error),
                    HasSubstr("| ..." + repeated("é", 67) + "*/ using T = wrong; /*" + repeated("x", 71) +
                              "...\n     | " + repeated(" ", 83) + "^~~~~\n"));
    }
}

} // namespace
} // namespace dslc::test

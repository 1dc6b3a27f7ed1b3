// The marks that tell the simulator when a local variable lives.
#include "compiler/ptxas.hpp"

#include <dslc/program.hpp>

#include <gmock/gmock.h>

#include <sstream>

namespace dslc::test {
namespace {

/// In the order of the PTX: B and E for the marks, and L for each load that may be from a local variable.
std::string lives_and_loads(const std::string& source, bool checked = true) {
    const std::string ptx = compile(source, {.checked = checked}).ptx();
    EXPECT_TRUE(assembles(ptx));
    std::string events;
    std::istringstream lines(ptx);
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with("    mov.u64 %local_begins")) events += 'B';
        if (line.starts_with("    mov.u64 %local_ends") && !events.ends_with('E')) events += 'E';
        if (line.starts_with("    ld.local.") || line.starts_with("    ld.s32")) events += 'L';
    }
    return events;
}

TEST(Marks, AUseAfterTheEndStaysALoad) {
    const std::string returned = "i32* f(i32 v) { return &v; } kernel k(i32 y[1], i32 n) { y[0] = *f(n); }";
    EXPECT_EQ(lives_and_loads(returned), "BEL");
    EXPECT_EQ(lives_and_loads(returned, false), "");
    EXPECT_EQ(lives_and_loads("kernel k(i32 y[1]) { i32* p; { i32 x = 1; p = &x; } y[0] = *p; }"), "BEL");
}

TEST(Marks, AJumpEndsTheLivesInTheBlocksThatItLeaves) {
    EXPECT_EQ(lives_and_loads(R"(
        kernel k(i32 y[1], i32 n) {
            i32* p = y;
            switch (n) { case 1: { i32 x = 1; p = &x; break; } default: break; }
            y[0] = *p;
        })"),
              "BEL");
}

TEST(Marks, AVariableWhoseAddressIsNotTakenHasNone) {
    EXPECT_EQ(lives_and_loads("kernel k(i32 y[1], i32 n) { if (n > 0) { i32 x[4] = {n}; y[0] = x[n]; } }"),
              "L");
}

} // namespace
} // namespace dslc::test

// The builder's rules, and the verifier's.
#include "dsl/ir/builder.hpp"

#include <dslc/error.hpp>

#include <gmock/gmock.h>

namespace dslc::ir {
namespace {

class Ir : public testing::Test {
protected:
    Value parameter(std::size_t number) {
        return b.make(view::Parameter{.number = number, .scalar = ScalarType::i32});
    }
    Value load(Space space, Value address) {
        Values lanes;
        b.load(view::Load{.scalar = ScalarType::i32, .space = space}.inst(), address, lanes);
        return lanes[0];
    }
    void store(Space space, Value address, Value value) {
        b.make(view::Store{
            .address = address, .scalar = ScalarType::i32, .space = space, .values = {&value, 1}});
    }

    /// `if (x < y) store(x + y)`, then the end.
    Function guarded_store() {
        const Builder::Label label = b.begin_if(b.binary(Op::less, x, y));
        inner = b.binary(Op::add, x, y);
        store(Space::shared, x, inner);
        b.exit(label);
        b.begin_else();
        b.exit(label);
        b.end();
        b.ret();
        return std::move(b).finish();
    }

    static std::string complaint(const Function& function) {
        try {
            verify(function, "the test");
        } catch (const InternalError& error) {
            return error.what();
        }
        return "";
    }

    Context context{.block = {64, 1, 1}};
    Builder b{context};
    Value x = parameter(0);
    Value y = parameter(1);
    Value inner = Value::none;
};

TEST_F(Ir, EqualComputationsAreOneValue) {
    EXPECT_EQ(b.binary(Op::add, x, y), b.binary(Op::add, y, x));
    EXPECT_NE(b.binary(Op::subtract, x, y), b.binary(Op::subtract, y, x));
    EXPECT_NE(b.binary(Op::add, x, y), b.binary(Op::add, x, y, flag::no_overflow));
    EXPECT_EQ(b.binary(Op::add, b.binary(Op::add, x, 3), -3), x);
}

TEST_F(Ir, RangesDecideAndSimplify) {
    const Value thread = b.special(Special::thread_x);
    EXPECT_EQ(b.binary(Op::less, thread, 64), b.boolean(true));
    EXPECT_EQ(b[b.binary(Op::less, thread, 63)].op, Op::less);
    EXPECT_EQ(b[b.binary(Op::divide, thread, 8)].op, Op::shift_right);
    EXPECT_EQ(b[b.binary(Op::divide, x, 8)].op, Op::divide);
    EXPECT_EQ(b.special(Special::thread_y), b.i32(0));
}

TEST_F(Ir, ALoadIsReusedOnlyUntilMemoryMayChange) {
    const Value first = load(Space::shared, x);
    store(Space::local, y, y);
    EXPECT_EQ(load(Space::shared, x), first);
    store(Space::shared, y, y);
    const Value second = load(Space::shared, x);
    EXPECT_NE(second, first);
    b.make({Op::barrier});
    EXPECT_NE(load(Space::shared, x), second);
}

TEST_F(Ir, AValueDoesNotOutliveItsBranch) {
    const Builder::Label label = b.begin_if(b.binary(Op::less, x, y));
    const Value inside = b.binary(Op::divide, x, y);
    EXPECT_EQ(b.binary(Op::less, x, y), b.boolean(true));
    b.exit(label, {&inside, 1});
    b.begin_else();
    b.exit(label, {&x, 1});
    EXPECT_EQ(b[b.end()[0]].op, Op::result);
    EXPECT_NE(b.binary(Op::divide, x, y), inside);
    EXPECT_EQ(b[b.binary(Op::less, x, y)].op, Op::less);
}

TEST_F(Ir, PrintsWhatIsLive) {
    b.binary(Op::multiply, x, y);
    const Function function = guarded_store();
    EXPECT_EQ(complaint(function), "");
    EXPECT_EQ(print(function), R"(    %0: i32 = parameter i32 #0
    %1: i32 = parameter i32 #1
    %2: pred = less %0, %1
    %3 = if_then %2
        %4: i32 = add %0, %1
        store shared i32 %0, %4
        exit %3
    if_else
        exit %3
    end
    ret
)");
}

TEST_F(Ir, TheVerifierFindsEachKindOfDamage) {
    const Function sound = guarded_store();
    const Value last = static_cast<Value>(sound.size() - 1);
    Function function = sound;
    function[inner].type = Type::i64;
    EXPECT_THAT(complaint(function), testing::HasSubstr("wrong type"));

    function = sound;
    function[inner + 2] = {};
    EXPECT_THAT(complaint(function), testing::HasSubstr("no terminator"));

    function = sound;
    function[last] = {};
    EXPECT_THAT(complaint(function), testing::HasSubstr("not closed"));
    function.append({Op::negate, Type::i32}, {&inner, 1});
    EXPECT_THAT(complaint(function), testing::HasSubstr("does not dominate"));

    function = sound;
    function.append({Op::negate, Type::i32}, {&x, 1});
    EXPECT_THAT(complaint(function), testing::HasSubstr("can't be reached"));
}

} // namespace
} // namespace dslc::ir

// A view reads back what it made, and the tables of operations agree with their names.
#include "dsl/ir/views.hpp"

#include <gmock/gmock.h>

namespace dslc::ir {
namespace {

class Views : public testing::Test {
protected:
    template <class View>
    View stored(const View& made) {
        return function_.as<View>(function_.append(made.inst(), made.operands()));
    }

    static constexpr Value a{11}, b{12}, c{13};

private:
    Context context_;
    Function function_{context_};
};

TEST_F(Views, KeepPackedFieldsApart) {
    const auto parameter = stored(view::Parameter{
        .number = 300, .offset = 0xfffffff0, .scalar = ScalarType::u64, .is_read_only = true});
    EXPECT_EQ(parameter.number, 300U);
    EXPECT_EQ(parameter.offset, 0xfffffff0);
    EXPECT_TRUE(parameter.is_read_only);

    const auto product =
        stored(view::Wgmma{.right = a, .left_high = b, .columns = 256, .left_by_columns = true});
    EXPECT_EQ(std::tuple(product.right, product.left_high, product.columns), std::tuple(a, b, 256));
    EXPECT_EQ(std::tuple(product.left_in_registers, product.left_by_columns, product.right_by_rows),
              std::tuple(false, true, false));
}

TEST_F(Views, LeaveOutOperandsThatAreNone) {
    const view::Atomic sum{.kind = Atomic::add, .address = a, .value = b};
    EXPECT_EQ(sum.operands().size(), 2U);
    EXPECT_EQ(stored(sum).value, b);
    EXPECT_EQ(stored(sum).replacement, Value::none);
}

TEST_F(Views, GiveTheRemainingOperandsAsAList) {
    const std::array values{b, c};
    const auto store = stored(view::Store{.address = a, .offset = -8, .values = values});
    EXPECT_EQ(std::tuple(store.address, store.offset), std::tuple(a, -8));
    EXPECT_TRUE(std::ranges::equal(store.values, values));
    EXPECT_EQ(view::lanes_of(store.inst()), 2U);
}

TEST(Specials, AreFoundByQuantityAndAxis) {
    EXPECT_EQ(info(along(Special::thread_x, 2)).ptx, "%tid.z");
    EXPECT_EQ(info(along(Special::grid_dim_x, 1)).ptx, "%nctaid.y");
    EXPECT_EQ(along(Special::sm_count, 0), Special::sm_count);
}

} // namespace
} // namespace dslc::ir

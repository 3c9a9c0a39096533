#include <gtest/gtest.h>
#include <gtest/gtest-spi.h>
struct World : testing::Environment { void SetUp() override { if (getenv("BROKEN")) FAIL() << "no world"; } };
auto *world = testing::AddGlobalTestEnvironment(new World);
struct Base : testing::Test { static void SetUpTestSuite() { FAIL() << "no database"; } };
TEST_F(Base, Reads) {}
TEST(Self, Expects) { EXPECT_NONFATAL_FAILURE(ADD_FAILURE() << "meant", "meant"); }
TEST(SelfDeathTest, Dies) { EXPECT_DEATH({ ADD_FAILURE(); abort(); }, ""); }
TEST(Self, Exits) { exit(0); }

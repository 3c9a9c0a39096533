#include "unity_fixture.h"
TEST_GROUP(Calc);
TEST_SETUP(Calc) {}
TEST_TEAR_DOWN(Calc) {}
TEST(Calc, Passes) { TEST_ASSERT_TRUE(1); }
TEST(Calc, Adds) { TEST_ASSERT_EQUAL_INT(4, 2 - 2); }
static void all(void) { RUN_TEST_CASE(Calc, Passes); RUN_TEST_CASE(Calc, Adds); }
int main(int argc, const char **argv) { return UnityMain(argc, argv, all); }

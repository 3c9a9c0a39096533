#include <CppUTest/CommandLineTestRunner.h>
#include <CppUTest/TestHarness.h>
static void helper(int n) { CHECK(n == 2); }
TEST_GROUP(Calc){};
TEST(Calc, Passes) { CHECK(true); }
TEST(Calc, Adds) { LONGS_EQUAL(4, 2 - 2); }
TEST(Calc, Names) { STRCMP_EQUAL_TEXT("a", "b", "names matter"); }
TEST(Calc, Helps) { helper(1); }
TEST(Calc, Leaks) { new int; }
IGNORE_TEST(Calc, Off) {}
int main(int argc, char **argv) { return CommandLineTestRunner::RunAllTests(argc, argv); }

#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
SCENARIO("sums, and more") { GIVEN("two numbers") { int n = 1; THEN("they add") { CAPTURE(n); CHECK(n == 2); } } }
TEST_SUITE("a suite") { TEST_CASE("must fail" * doctest::should_fail()) { CHECK(1 == 2); } }
TEST_CASE("did not fail" * doctest::should_fail()) { CHECK(true); }
TEST_CASE("fails once" * doctest::expected_failures(1)) { CHECK(1 == 2); }
TEST_CASE_TEMPLATE("sizes", T, char, int) { CHECK(sizeof(T) == 4); }
TEST_CASE("off" * doctest::skip()) {}

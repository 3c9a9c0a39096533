#include <catch2/catch.hpp>
TEST_CASE("may fail", "[!mayfail]") { CHECK(1 == 2); }
TEST_CASE("must fail", "[!shouldfail]") { CHECK(1 == 2); }
SCENARIO("sums, and [more]") { GIVEN("two numbers") { int n = 1; THEN("they add") { CAPTURE(n); CHECK(n == 2); } } }
TEST_CASE("did not fail", "[!shouldfail]") { CHECK(true); }
TEST_CASE("hidden", "[.]") { CHECK(true); }
TEST_CASE("#odd, ~name* \"q\"") { CHECK(true); }

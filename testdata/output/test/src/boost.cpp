#define BOOST_TEST_MODULE calc
#include <boost/test/unit_test.hpp>
#include <stdexcept>
int add(int a, int b) { return a - b; }
BOOST_AUTO_TEST_CASE(passes) { BOOST_TEST(true); BOOST_WARN(false); }
BOOST_AUTO_TEST_SUITE(sums)
BOOST_AUTO_TEST_CASE(equal) { BOOST_CHECK_EQUAL(add(2, 2), 4); }
BOOST_AUTO_TEST_CASE(context) { BOOST_TEST_CONTEXT("row " << 7) { BOOST_TEST_REQUIRE(add(1, 1) == 2); } }
BOOST_AUTO_TEST_CASE(ranges) { int a[] = {1, 2}, b[] = {1, 3}; BOOST_CHECK_EQUAL_COLLECTIONS(a, a + 2, b, b + 2); }
BOOST_AUTO_TEST_SUITE_END()
BOOST_AUTO_TEST_CASE(throws) { throw std::runtime_error("boom"); }
BOOST_AUTO_TEST_CASE(gives_up) { BOOST_FAIL("not yet"); }
BOOST_AUTO_TEST_CASE(may_fail, *boost::unit_test::expected_failures(1)) { BOOST_CHECK(1 == 2); }
BOOST_AUTO_TEST_CASE(off, *boost::unit_test::disabled()) { BOOST_CHECK(1 == 2); }
BOOST_AUTO_TEST_CASE(crashes) { BOOST_CHECK(true); *(volatile int *)0 = 1; }

#include "unity.h"
void setUp(void) {}
void tearDown(void) {}
static void passes(void) { TEST_ASSERT_TRUE(1); }
static void adds(void) { TEST_ASSERT_EQUAL_INT(4, 2 - 2); }
static void names(void) { TEST_ASSERT_EQUAL_STRING_MESSAGE("a", "b", "names matter"); }
static void gives_up(void) { TEST_FAIL(); }
static void skips(void) { TEST_IGNORE_MESSAGE("later"); }
int main(void) {
  UNITY_BEGIN();
  RUN_TEST(passes); RUN_TEST(adds); RUN_TEST(names); RUN_TEST(gives_up); RUN_TEST(skips);
  return UNITY_END();
}

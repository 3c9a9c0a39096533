#include <check.h>
#include <stdlib.h>
START_TEST(passes) { ck_assert(1); } END_TEST
START_TEST(adds) { int sum = 0; ck_assert_int_eq(sum, 4); } END_TEST
START_TEST(names) { const char *s = "a"; ck_assert_str_eq("b", s); } END_TEST
START_TEST(rows) { ck_assert_msg(_i != 2, "not %s", "yet"); } END_TEST
START_TEST(crashes) { *(volatile int *)0 = 1; } END_TEST
START_TEST(exits) { exit(3); } END_TEST
START_TEST(hangs) { for (;;) {} } END_TEST
int main(void) {
  Suite *s = suite_create("calc");
  TCase *c = tcase_create("core"), *d = tcase_create("the ends");
  tcase_add_test(c, passes); tcase_add_test(c, adds); tcase_add_test(c, names); tcase_add_loop_test(c, rows, 0, 3);
  tcase_add_test(d, crashes); tcase_add_test(d, exits); tcase_add_test(d, hangs); tcase_set_timeout(d, 0.5);
  suite_add_tcase(s, c); suite_add_tcase(s, d);
  SRunner *r = srunner_create(s);
  srunner_run_all(r, CK_ENV);
  return srunner_ntests_failed(r) != 0;
}

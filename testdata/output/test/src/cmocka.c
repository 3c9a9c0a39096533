#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
static void passes(void **s) { assert_true(1); }
static void adds(void **s) { assert_int_equal(2 - 2, 12); }
static void names(void **s) { assert_string_equal("a", "b"); }
static void truth(void **s) { assert_true(1 == 2); }
static void gives_up(void **s) { fail_msg("not %s", "yet"); }
static void skips(void **s) { skip(); }
static void mocks(void **s) { (void)mock(); }
static void leaves(void **s) { will_return(mocks, 1); }
static void crashes(void **s) { *(volatile int *)0 = 1; }
static int broken(void **s) { return -1; }
int main(void) {
  const struct CMUnitTest all[] = {
    cmocka_unit_test(passes), cmocka_unit_test(adds), cmocka_unit_test(names), cmocka_unit_test(truth),
    cmocka_unit_test(gives_up), cmocka_unit_test(skips), cmocka_unit_test(mocks), cmocka_unit_test(leaves),
    cmocka_unit_test(crashes), {"unprepared", passes, broken}};
  const struct CMUnitTest more[] = {cmocka_unit_test(passes)};
  return cmocka_run_group_tests(all, 0, 0) + cmocka_run_group_tests(more, broken, 0);
}

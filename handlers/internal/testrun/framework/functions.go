package framework

import "forgemcp.example/forgemcp/runtime/lazy"

var frameworkFunction = lazy.Regexp(`^(?:\w+ )?(?:testing|Catch|doctest|boost::(?:unit_test|execution_monitor|detail)|` +
	`QTest|Utest|UtestShell|TestRegistry|CommandLineTestRunner)::|` +
	`^(?:Unity(?:Default)?TestRun(?:ner)?|RUN_ALL_TESTS|_?cmocka_run_\w+|srunner_\w+|tcase_run_\w+)$|` +
	`_invoker$|::qt_static_metacall$`)

// OwnsFunction reports whether a function on a stack is part of a test framework.
func OwnsFunction(name string) bool { return frameworkFunction().MatchString(name) }

// ReportingFunctions names those that the frameworks call once for each failure of a kind, and where a debugger
// can therefore stop. For an Assertion, the code that failed is then still on the stack.
func ReportingFunctions(kind Kind) []string {
	if kind == Exception {
		return []string{
			"testing::internal::ReportFailureInUnknownLocation",
			"Catch::RunContext::handleUnexpectedInflightException",
			"ConsoleReporter::test_case_exception", // doctest
			"boost::unit_test::output::compiler_log_formatter::log_exception_start",
		}
	}
	return []string{
		"testing::internal::AssertHelper::operator=",
		"Catch::RunContext::populateReaction",
		"boost::unit_test::output::compiler_log_formatter::log_entry_start",
		"QTestResult::addFailure",
		"UnityTestResultsFailBegin",
		"_fail",                  // cmocka
		"_ck_assert_failed",      // Check
		"TestResult::addFailure", // CppUTest
	}
}

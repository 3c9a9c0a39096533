noinst_PROGRAMS = app sum_test
app_SOURCES = main.cpp sum.cpp
sum_test_SOURCES = sum_test.cpp sum.cpp
TESTS = sum_test

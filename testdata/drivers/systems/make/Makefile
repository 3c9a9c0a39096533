# No rule names a header, and none honours CXXFLAGS.
all: app sum_test
app: main.o sum.o
	g++ -o $@ $^
sum_test: sum_test.o sum.o
	g++ -o $@ $^
%.o: %.cpp
	g++ -g -c $<
check: sum_test
	./sum_test

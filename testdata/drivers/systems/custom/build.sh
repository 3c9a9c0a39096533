set -e
separator=[
for name in sum main sum_test; do
  g++ -g -c $name.cpp
  echo "$separator{\"directory\": \"$PWD\", \"file\": \"$name.cpp\", \"command\": \"g++ -g -c $name.cpp\"}"
  separator=,
done >commands.part
echo ] | cat commands.part - >compile_commands.json
g++ -o app main.o sum.o
g++ -o sum_test sum_test.o sum.o

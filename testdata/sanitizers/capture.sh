#!/bin/sh
# Captures the reports in this folder from GCC's and Clang's sanitizers, as if
# the project were in /home/dev/project.
set -u
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/src" && cp "$here/faults.cpp" "$here/kinds.cpp" "$work/src" && cd "$work" || exit 1

source=faults
build() { "$compiler" -g -w "$work/src/$source.cpp" "$@" -o faults || exit 1; }
# run NAME FAULT [VARIABLE=VALUE]
run() { env ${3:-} ./faults "$2" 2>&1 | sed "s|$work|/home/dev/project|g" >"$here/$family-$1.txt"; }

for family in gcc clang; do
  if [ $family = gcc ]; then compiler=g++; else compiler=${CLANGXX:-clang++}; fi
  build -fsanitize=address
  for fault in use-after-free double-free stack-overrun global-overrun leak null recursion; do run $fault $fault; done
  run unsymbolized use-after-free ASAN_OPTIONS=symbolize=0
  run colour use-after-free ASAN_OPTIONS=color=always
  run no-start leak ASAN_OPTIONS=detect_leaks=perhaps
  build -fsanitize=undefined
  run overflow overflow
  run overflow-stack overflow UBSAN_OPTIONS=print_stacktrace=1
  run null-undefined null UBSAN_OPTIONS=print_stacktrace=1
  build -fsanitize=thread
  run race race
  run lock-order lock-order
done
build -fsanitize=memory -fsanitize-memory-track-origins=2
run uninitialized uninitialized

source=kinds
# kind FAULT [VARIABLE=VALUE] leaves out the map of shadow memory, which is long and never read.
kind() {
  env ASAN_OPTIONS=detect_stack_use_after_return=1:check_initialization_order=1:strict_init_order=1 ${2:-} ./faults "$1" 2>&1 |
    sed -e "s|$work|/home/dev/project|g" -e '/^Shadow bytes around/,/Right alloca/d' >"$here/kinds/$family-$1.txt"
}
# kinds FLAGS builds the program of two sources.
kinds() { "$compiler" -g -w "$@" -c "$work/src/late.cpp" && build late.o "$@"; }
printf '#include <unistd.h>\nint late = getpid();\n' >src/late.cpp
echo 'int twice[8];' >src/twice.cpp
for family in gcc clang; do
  if [ $family = gcc ]; then compiler=g++; else compiler=${CLANGXX:-clang++}; fi
  kinds -fsanitize=address -fsized-deallocation
  for fault in heap-overrun after-return after-scope bad-free bad-free-global mismatch delete-type overlap \
    negative-size container too-big calloc alloca; do kind $fault; done
  kind init-order EARLY=1
  "$compiler" -g -fsanitize=address -shared -fPIC "$work/src/twice.cpp" -o twice.so
  build late.o -fsanitize=address -fsized-deallocation -rdynamic -Wl,--no-as-needed "$work/twice.so"
  kind odr
  kinds -fsanitize=undefined,float-cast-overflow -fsized-deallocation
  kind checks
  kinds -fsanitize=thread -fsized-deallocation
  for fault in heap-race thread-leak bad-unlock destroy-locked signal-unsafe; do kind $fault; done
done
kinds -fsanitize=memory -fsanitize-memory-track-origins -fsized-deallocation
kind unset-local
kind unset-bytes

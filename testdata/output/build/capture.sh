#!/bin/sh
# Builds each target of project/ with real tools and stores what they print, with the
# project's folder renamed to /src. Needs GCC, Clang, gold, lld, Ninja and Make.
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
cp -R "$here/project/." "$work"
clang=${CLANG:-clang++-19}
PATH=$PATH:$(dirname "$(readlink -f "$(command -v "$clang")")")
export LC_ALL=C.UTF-8 TMPDIR="$work"

keep() { LC_ALL=C sed "s|$work|/src|g" >"$here/$1.txt"; }
configure() {
	rm -rf "$work/build"
	cmake -S "$work" -B "$work/build" -DCMAKE_BUILD_TYPE=Debug "$@" 2>&1
}
build() {
	prefix=$1 keep_going=$2
	shift 2
	for target; do
		cmake --build "$work/build" -j2 -t "$target" -- $keep_going 2>&1 | keep "$prefix-$target"
	done
}

both="poke sort print containers macro overload concept fatal asm header wide encodings warn werror flag"
configure -GNinja -DCMAKE_CXX_COMPILER=g++ >/dev/null
build gcc -k0 $both custom input nosuch
for linker in bfd gold lld; do
	build gcc -k0 undefined_$linker twins_$linker library_$linker nodebug_$linker nomain_$linker
done
configure -GNinja -DCMAKE_CXX_COMPILER="$clang" >/dev/null
build clang -k0 $both crash undefined_bfd
configure -G"Unix Makefiles" -DCMAKE_CXX_COMPILER=g++ >/dev/null
build make -k header warn undefined_bfd nodebug_bfd custom input nosuch
for fault in calls package module; do
	configure -GNinja -DBROKEN=$fault | keep "cmake-$fault"
done
configure -GNinja -DCMAKE_CXX_COMPILER=no-such-compiler | keep cmake-compiler
configure -GNinja -DCMAKE_CXX_FLAGS=-fno-such-flag | keep cmake-flags

# GCC 15 numbers its candidates, and 16 nests its notes. GCC15 and GCC16 are the folders that they are installed in.
for version in 15 16; do
	eval "prefix=\$GCC$version"
	for name in overload concept sort; do
		"$prefix"/bin/*-g++ -std=c++20 -fsyntax-only "$work/$name.cpp" 2>&1 | sed "s|$prefix|/usr|g;120q" |
			keep "gcc$version-$name"
	done
done

# Clang can print the Windows forms on any system.
cd "$work" || exit
clang-cl /c -- "$work/poke.cpp" 2>&1 | keep clangcl-poke
clang-cl /c /Z7 /GR- -- "$work/undefined.cpp" && lld-link /nodefaultlib /entry:main undefined.obj 2>&1 | keep clangcl-undefined
rm -rf "$work"

package remedy

import (
	"fmt"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/runtime/lazy"
)

// systemLibraries match the symbols of well-known libraries. cmake is the name that target_link_libraries takes.
var systemLibraries = []struct {
	flag, cmake string
	symbols     *lazy.Pattern
}{
	{"-lm", "m", lazy.Regexp(`^(a?(sin|cos|tan)h?|atan2|sincos|exp(2|10|m1)?|log(2|10|1p|b)?|pow|sqrt|` +
		`cbrt|hypot|erfc?|` +
		`[lt]gamma|ceil|floor|trunc|l{0,2}(round|rint)|nearbyint|fmod|remainder|fm(a|ax|in)|fdim|` +
		`nextafter|nan)[fl]?$|` +
		`^fe([gs]et(round|env)|(clear|test|raise)except)$`)},
	{"-pthread", "Threads::Threads", lazy.Regexp(`^(pthread_\w+|sem_(init|wait|post|open|destroy)|thrd_\w+)$`)},
	{"-ldl", "${CMAKE_DL_LIBS}", lazy.Regexp(`^dl(open|sym|close|error|addr)$`)},
	{"-lrt", "rt", lazy.Regexp(`^(shm_(open|unlink)|timer_(create|settime|delete)|mq_(open|send|` +
		`receive|close|unlink))$`)},
	{"-latomic", "atomic", lazy.Regexp(`^__atomic_\w+$`)},
	{"-lutil", "util", lazy.Regexp(`^(openpty|forkpty)$`)},
	{"-lz", "ZLIB::ZLIB", lazy.Regexp(`^((de|in)flate([A-Z]\w*)?|(un)?compress2?|compressBound|crc32|adler32|` +
		`gz(open|read|write|close)|zlibVersion|zError)$`)},
	{"-lbz2", "BZip2::BZip2", lazy.Regexp(`^BZ2_\w+$`)},
	{"-llzma", "LibLZMA::LibLZMA", lazy.Regexp(`^lzma_\w+$`)},
	{"-lzstd", "zstd", lazy.Regexp(`^ZSTD_\w+$`)},
	{"-lssl", "OpenSSL::SSL", lazy.Regexp(`^(SSL|TLS)_\w+$`)},
	{"-lcrypto", "OpenSSL::Crypto", lazy.Regexp(`^((EVP|BIO|X509|HMAC)_\w+|RAND_bytes)$`)},
	{"-lcurl", "CURL::libcurl", lazy.Regexp(`^curl_(easy|multi|global|slist)_\w+$`)},
	{"-lsqlite3", "SQLite::SQLite3", lazy.Regexp(`^sqlite3_\w+$`)},
	{"-lgtest", "GTest::gtest", lazy.Regexp(`^testing::(Test::|InitGoogleTest|UnitTest::|AssertionSuccess|Message::|` +
		`internal::(AssertHelper|MakeAndRegisterTestInfo|GetTestTypeId))`)},
	{"-lstdc++", "stdc++", lazy.Regexp(`^(__gxx_personality_v0|__cxa_(throw|begin_catch|end_catch|allocate_exception|` +
		`guard_\w+|pure_virtual)|operator (new|delete)(\[\])?\((unsigned long|void\*)(, unsigned long)?\)|` +
		`std::c(out|err)|` +
		`std::ios_base::Init::.*)$`)},
	{"-fsanitize=address", "", lazy.Regexp(`^__asan_\w+$`)},
	{"-fsanitize=undefined", "", lazy.Regexp(`^__ubsan_\w+$`)},
	{"-fsanitize=thread", "", lazy.Regexp(`^__tsan_\w+$`)},
	{"--coverage", "", lazy.Regexp(`^(__gcov_|llvm_gcda_)\w+$`)},
	{"-fopenmp", "", lazy.Regexp(`^(GOMP_|__kmpc_|omp_[gs]et_)\w+$`)},
}

// systemLibrary returns the link option for a well-known symbol, or "".
func systemLibrary(n name) string {
	flag, _ := findSystemLibrary(n)
	return flag
}

func findSystemLibrary(n name) (flag, cmake string) {
	for _, library := range systemLibraries {
		if library.symbols.Get().MatchString(withoutVersion(n.text)) {
			return library.flag, library.cmake
		}
	}
	return "", ""
}

// withoutVersion removes the "@@GLIBC_2.29" of a symbol.
func withoutVersion(symbol string) string {
	symbol, _, _ = strings.Cut(symbol, "@")
	return symbol
}

// inSystemLibrary explains a symbol by its name alone, unless the project has it too.
func (s *search) inSystemLibrary(n name, l link) hint {
	flag, cmake := findSystemLibrary(n)
	if flag == "" || flag != "-lm" && slices.ContainsFunc(s.written[n.word()], func(d declaration) bool {
		return d.defines && !d.internal && d.compare(n) == agrees && n.word() != "operator"
	}) {
		return hint{}
	}
	library := "lib" + strings.TrimPrefix(flag, "-l")
	at := max(slices.Index(l.words, flag), l.position(library+".so"), l.position(library+".a"))
	h := hint{shared: true}
	switch {
	case at >= 0 && at < l.referencePosition() && strings.HasPrefix(flag, "-l"):
		h.text = fmt.Sprintf("%s comes before %s needs it: put it later in the link command", flag, l.referrer())
	case at >= 0:
	case flag == "-lstdc++":
		h.text = "this is in the C++ runtime: link with the C++ compiler, or add -lstdc++"
	case cmake == "":
		h.text = fmt.Sprintf("code that is compiled with %s needs it in the link options of %s too", flag, l.name)
	case s.System == "cmake" && strings.Contains(cmake, "::"):
		pkg, _, _ := strings.Cut(strings.Replace(cmake, "SQLite::", "SQLite3::", 1), "::")
		h.text = fmt.Sprintf("this name is from %s: %s, after find_package(%s)", flag, l.add(cmake), pkg)
	case s.System == "cmake":
		h.text = fmt.Sprintf("this name is from %s: %s", flag, l.add(cmake))
	case s.System == "meson":
		h.text = fmt.Sprintf("this name is from %s: add that library to the dependencies of %s", flag, l.userName())
	default:
		h.text = fmt.Sprintf("this name is from %s: %s", flag, l.add("it"))
	}
	return h
}

package toolchain

import "runtime"

// ID names a program, as people and the command line spell it.
type ID string

// The programs that can be found.
const (
	CMake          ID = "cmake"
	CTest          ID = "ctest"
	Meson          ID = "meson"
	Ninja          ID = "ninja"
	Make           ID = "make"
	GCC            ID = "gcc"
	GXX            ID = "g++"
	Clang          ID = "clang"
	ClangXX        ID = "clang++"
	Clangd         ID = "clangd"
	ClangFormat    ID = "clang-format"
	ClangTidy      ID = "clang-tidy"
	LLDBDAP        ID = "lldb-dap"
	GDB            ID = "gdb"
	LLVMSymbolizer ID = "llvm-symbolizer"
	Git            ID = "git"
	Ripgrep        ID = "rg"
	Forge          ID = "forge"
)

// CompilerLauncher is a program such as ccache. It is looked for only when
// the operator names it, and IDs leaves it out.
const CompilerLauncher ID = "compiler-launcher"

// The profilers are for Linux alone, and either will do, so IDs leaves them out.
const (
	Perf     ID = "perf"
	Valgrind ID = "valgrind"
)

// OldestForge is the oldest version of Foundry's forge that will do.
const OldestForge = "1.7.1"

// entry is what is known of a program before looking for it.
type entry struct {
	id ID
	// aliases are other names for it, tried after its own.
	aliases []string
	// minimum is the oldest version that will do.
	minimum string
	// The package that holds it, by package manager; "" when there is none.
	apt, dnf, pacman, brew, winget string
}

func catalog() []entry {
	return []entry{
		{CMake, []string{"cmake3"}, "3.23", "cmake", "cmake", "cmake", "cmake", "Kitware.CMake"},
		{CTest, []string{"ctest3"}, "3.23", "cmake", "cmake", "cmake", "cmake", "Kitware.CMake"},
		{Meson, nil, "1.0", "meson", "meson", "meson", "meson", "mesonbuild.meson"},
		{Ninja, []string{"ninja-build"}, "", "ninja-build", "ninja-build", "ninja", "ninja", "Ninja-build.Ninja"},
		{Make, []string{"gmake", "mingw32-make"}, "", "make", "make", "make", "make", ""},
		{GCC, nil, "", "gcc", "gcc", "gcc", "gcc", ""},
		{GXX, nil, "", "g++", "gcc-c++", "gcc", "gcc", ""},
		{Clang, nil, "", "clang", "clang", "clang", "llvm", "LLVM.LLVM"},
		{ClangXX, nil, "", "clang", "clang", "clang", "llvm", "LLVM.LLVM"},
		{Clangd, nil, "14", "clangd", "clang-tools-extra", "clang", "llvm", "LLVM.LLVM"},
		{ClangFormat, nil, "14", "clang-format", "clang-tools-extra", "clang", "llvm", "LLVM.LLVM"},
		{ClangTidy, nil, "14", "clang-tidy", "clang-tools-extra", "clang", "llvm", "LLVM.LLVM"},
		{LLDBDAP, []string{"lldb-vscode"}, "", "lldb", "lldb", "lldb", "llvm", "LLVM.LLVM"},
		// GDB speaks the Debug Adapter Protocol from version 14.
		{GDB, nil, "14", "gdb", "gdb", "gdb", "gdb", ""},
		{LLVMSymbolizer, nil, "", "llvm", "llvm", "llvm", "llvm", "LLVM.LLVM"},
		{Git, nil, "", "git", "git", "git", "git", "Git.Git"},
		{Ripgrep, nil, "", "ripgrep", "ripgrep", "ripgrep", "ripgrep", "BurntSushi.ripgrep.MSVC"},
		{Forge, nil, OldestForge, "", "", "", "", ""},
	}
}

// IDs lists every program, in a fixed order.
func IDs() []ID {
	var ids []ID
	for _, e := range catalog() {
		ids = append(ids, e.id)
	}
	return ids
}

func lookUp(id ID) entry {
	for _, e := range catalog() {
		if e.id == id {
			return e
		}
	}
	return entry{id: id}
}

// conventionalPlaces gives patterns for the folders that programs are installed
// in, whether or not PATH names them.
func conventionalPlaces(getenv func(string) string) []string {
	under := func(variable string, folders ...string) (places []string) {
		if base := getenv(variable); base != "" {
			for _, folder := range folders {
				places = append(places, base+folder)
			}
		}
		return places
	}
	if runtime.GOOS == "windows" {
		return append(under("ProgramFiles", `\CMake\bin`, `\LLVM\bin`, `\Git\cmd`),
			append(under("LOCALAPPDATA", `\Microsoft\WinGet\Links`), `C:\msys64\ucrt64\bin`, `C:\msys64\clang64\bin`)...)
	}
	places := append([]string{"/usr/local/bin", "/usr/bin", "/bin"}, under("HOME", "/.local/bin", "/.local/opt/gdb/bin", "/.cargo/bin", "/.foundry/bin", "/.nix-profile/bin")...)
	if runtime.GOOS == "darwin" {
		return append(places, "/opt/homebrew/bin", "/opt/homebrew/opt/llvm*/bin", "/usr/local/opt/llvm*/bin", "/opt/local/bin",
			"/Applications/CMake.app/Contents/bin")
	}
	return append(places, "/usr/lib/llvm*/bin", "/usr/lib64/llvm*/bin", "/usr/lib/llvm/*/bin", "/snap/bin",
		"/opt/cmake*/bin", "/opt/llvm*/bin", "/opt/gdb*/bin", "/home/linuxbrew/.linuxbrew/bin", "/run/current-system/sw/bin")
}

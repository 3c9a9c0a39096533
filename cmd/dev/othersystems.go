package main

import (
	"fmt"
	"os"
	"slices"

	gopackages "golang.org/x/tools/go/packages"
)

var (
	otherSystems = []string{"darwin", "windows"}
	// portablePackages leaves out the generator, which has no code of any one system and is slow to compile.
	portablePackages = []string{"./cmd/forgemcp/...", "./cmd/dev/...", "./runtime/...", "./handlers/..."}
)

// checkOtherSystems checks the types of the code and its tests for each other system. It reads
// only sources, which takes seconds where go vet, on an empty cache, compiles for minutes.
func (c checkout) checkOtherSystems() error {
	for _, system := range otherSystems {
		loaded, err := gopackages.Load(&gopackages.Config{
			Context: c.ctx, Dir: c.root, Env: slices.Concat(os.Environ(), c.env, []string{"GOOS=" + system}), Tests: true,
			Mode: gopackages.NeedImports | gopackages.NeedDeps | gopackages.NeedTypes | gopackages.NeedSyntax,
		}, portablePackages...)
		if err != nil {
			return err
		}
		if count := gopackages.PrintErrors(loaded); count > 0 {
			return fmt.Errorf("%d errors for %s", count, system)
		}
	}
	return nil
}

// vetOtherSystems runs go vet, and links the server, for each other system.
func (c checkout) vetOtherSystems() error {
	for _, system := range otherSystems {
		// Neither needs optimised code.
		const plain = "-gcflags=all=-N -l"
		other := c.with("GOOS="+system, "CGO_ENABLED=0")
		err := other.run("go", append([]string{"vet", plain}, portablePackages...)...)
		if err == nil {
			err = other.run("go", "build", plain, "-buildvcs=false", "-o", os.DevNull, "./cmd/forgemcp")
		}
		if err != nil {
			return fmt.Errorf("for %s: %w", system, err)
		}
	}
	return nil
}

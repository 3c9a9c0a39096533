// Package repo_test checks the repository as a whole: its import graph and the links in its manual.
package repo_test

import (
	"log"
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	if err := os.Chdir("../../.."); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

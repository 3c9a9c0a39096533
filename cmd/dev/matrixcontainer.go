package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"

	"forgemcp.example/forgemcp/cmd/dev/image"
)

// containerRow builds the Dockerfile's images without a container engine, and tests them; see cmd/dev/image.
func containerRow() matrixRow {
	return matrixRow{name: "container", packages: []string{"nodejs=" + pinnedNode}, run: runInContainer}
}

func runInContainer(c checkout, prefix, subtests string, report *testReport) error {
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		return errors.New("this row needs root on Linux, for debootstrap and for files of several users")
	}
	err := c.install([]need{
		{name: "debootstrap", present: onPath("debootstrap"), apt: "debootstrap", dnf: "debootstrap", pacman: "debootstrap"},
		{name: "ip", present: onPath("ip"), apt: "iproute2", dnf: "iproute", pacman: "iproute2"},
	})
	if err != nil {
		return err
	}
	// The tests mount solc-js, and the row's Node.js to run it.
	if err := c.installNodePackages(foundryFolder); err != nil {
		return err
	}
	builder := image.Builder{Cache: prefix + "-images", Scratch: c.scratch, Node: prefix, Command: c.command, Log: os.Stdout}
	images, err := builder.Build(c.path("examples/container/Dockerfile"), c.root)
	if err != nil {
		return err
	}
	list := filepath.Join(c.scratch, "images.json")
	text, _ := json.Marshal(images)
	if err := os.WriteFile(list, text, 0o644); err != nil {
		return err
	}
	c = c.with("FORGEMCP_TEST_IMAGES="+list, "FORGEMCP_TEST_NODE="+prefix)
	return c.runSuites([]suite{{"./cmd/dev/image", "^TestImage"}}, subtests, report, "-tags=container")
}

// Package hosts has the tests that `dev matrix host` runs in real agent hosts. They need the build tag hosts.
package hosts

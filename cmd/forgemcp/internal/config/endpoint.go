package config

import (
	"errors"
	"net"
	"net/netip"
	"path/filepath"
	"strings"
)

// loopback takes a port, or a host and a port, on this machine. No name is looked up, since that could lead elsewhere.
func loopback(field *string) value {
	return value{kind: "address", set: func(text string) error {
		host, port, err := net.SplitHostPort(text)
		if err != nil {
			host, port = "", text
		}
		if host == "" || strings.EqualFold(host, "localhost") {
			host = "127.0.0.1"
		}
		address, err := netip.ParseAddrPort(net.JoinHostPort(host, port))
		if err != nil || !address.Addr().IsLoopback() || address.Addr().Zone() != "" || address.Port() == 0 {
			return errors.New("must be a port on loopback, such as 127.0.0.1:3333; reach another machine through ssh -L")
		}
		*field = netip.AddrPortFrom(address.Addr().Unmap(), address.Port()).String()
		return nil
	}}
}

// checkDebugServer refuses an address from a settings file in the workspace, which a call or a checkout can change.
func (c *Config) checkDebugServer() error {
	if c.DebugServer == "" || c.setting("debug-server").source != "file" {
		return nil
	}
	spellings := func(path string) []string {
		real, _ := filepath.EvalSymlinks(path)
		return []string{path, real}
	}
	for _, file := range spellings(c.File) {
		for _, workspace := range spellings(c.Workspace) {
			if rel, err := filepath.Rel(workspace, file); err == nil && filepath.IsLocal(rel) {
				return errors.New("debug_server cannot come from a settings file in the workspace; " +
					"use --debug-server, FORGEMCP_DEBUG_SERVER or a file elsewhere")
			}
		}
	}
	return nil
}

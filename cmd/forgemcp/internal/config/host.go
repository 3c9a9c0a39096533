package config

import "forgemcp.example/forgemcp/runtime/tool"

// HostTimeoutFlag tells the server the time limit in a client's entry, which MCP has no way to pass on.
const HostTimeoutFlag = "host-timeout-sec"

// WaitIsFixed reports whether the operator chose Wait.
func (c *Config) WaitIsFixed() bool { return c.setting("wait-sec").source != "default" }

// fitWaitToHost shortens the default wait for a client that would not sit through it.
func (c *Config) fitWaitToHost() {
	if c.HostTimeout > 0 && !c.WaitIsFixed() {
		c.Wait = min(c.Wait, tool.WaitWithin(c.HostTimeout))
	}
}

//go:build hosts

package hosts

import (
	"testing"

	"forgemcp.example/forgemcp/runtime/mcptest/agenthost"
)

func TestMain(m *testing.M) { agenthost.Main(m) }

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"text/tabwriter"

	"forgemcp.example/forgemcp/cmd/forgemcp/internal/app"
	"forgemcp.example/forgemcp/cmd/forgemcp/internal/report"
	"forgemcp.example/forgemcp/runtime/hook"
)

var hooksCommand = &command{
	use: "hooks list|check", short: "Show the hooks, or exit with 1 if one cannot run",
	least: 1, most: 1, shows: "workspace config-dir", choices: oneOf("list", "check"), run: showHooks,
}

// showHooks lists or checks the rules. It runs none.
func showHooks(_ context.Context, inv *invocation) error {
	check := inv.operands[0] == "check"
	if !check && inv.operands[0] != "list" {
		return errors.New("usage: forgemcp hooks list|check")
	}
	root, err := filepath.EvalSymlinks(inv.config.Workspace)
	if err != nil {
		return err
	}
	rules := app.HookSource(inv.config, app.TrustStore(inv.config, root)).Rules()
	table := tabwriter.NewWriter(inv.stdout, 0, 0, 2, ' ', 0)
	var problems []string
	for _, r := range rules {
		if !check {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", r.Scope, report.Harmless(r.Name), cmp.Or(r.Event, "?"),
				report.Harmless(cmp.Or(r.Matcher.Tool, "*")), report.Harmless(inv.secrets.Text(r.Command)))
		}
		if problem := app.HookProblem(inv.config, r); problem != "" {
			problems = append(problems, report.Harmless(fmt.Sprintf("%s hook %s: %s", r.Scope, r.Name, problem)))
		}
	}
	table.Flush()
	for _, problem := range problems {
		fmt.Fprintln(inv.stdout, problem)
	}
	if slices.ContainsFunc(rules, func(r hook.Rule) bool { return r.Untrusted }) {
		fmt.Fprintln(inv.stdout, "Review the project's files with forgemcp trust.")
	}
	fmt.Fprintf(inv.stdout, "%d of %d hooks can run.\n", len(rules)-len(problems), len(rules))
	if check && len(problems) > 0 {
		return errFailed
	}
	return nil
}

// Package setup prints the entry that makes an MCP client start the server, or
// merges it into the client's file in the project and installs the skill there.
package setup

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"forgemcp.example/forgemcp/gen/skill"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/textpos"
	"forgemcp.example/forgemcp/runtime/workfs"
	"forgemcp.example/forgemcp/runtime/workfs/edit"
)

// Print writes a whole file that holds only the entry to out, and advice to notes.
func (c Client) Print(out, notes io.Writer, server Server) error {
	content, advice, err := c.merge(textpos.FromString(""), server)
	if err != nil {
		return err
	}
	if _, err := out.Write(content); err != nil {
		return err
	}
	fmt.Fprintf(notes, "\nThis belongs in the project's %s; --write merges it there, and installs the skill.\n", c.File)
	if c.permission.file != "" {
		advice = append(advice, c.permission.advice())
	}
	advise(notes, advice)
	return nil
}

// Write merges the entry into the client's file, which it creates if need be.
func (c Client) Write(ctx context.Context, files *workfs.FS, notes io.Writer, server Server) error {
	if c.otherFile != "" && hostfs.HasEntry(files.Abs(c.otherFile)) {
		c.File = c.otherFile
	}
	var advice []string
	writes := []edit.Write{{
		Path: c.File, Create: true,
		Content: func(old *workfs.File) (content []byte, err error) {
			content, advice, err = c.merge(old.Document, server)
			return content, err
		},
	}}
	if c.permission.file != "" && server.AllowTools {
		writes = append(writes, edit.Write{Path: c.permission.file, Create: true, Content: c.permission.addTo})
	}
	outcome, err := edit.New(files).Commit(ctx, writes)
	if err != nil {
		return err
	}
	var written []string
	for _, change := range outcome.Changes {
		written = append(written, change.Path)
	}
	if len(written) == 0 {
		fmt.Fprintf(notes, "%s is up to date.\n", c.File)
	} else {
		fmt.Fprintf(notes, "Wrote %s. %s\n", strings.Join(written, " and "), c.next)
	}
	if slices.Contains(written, c.permission.file) {
		fmt.Fprintf(notes, "Keep %s out of git. Tracked, it counts only in a trusted folder.\n", c.permission.file)
	}
	if !server.NoSkill {
		fmt.Fprint(notes, c.installSkill(ctx, files))
	}
	if c.permission.file != "" && !server.AllowTools && !c.permission.isInFile(files) {
		advice = append(advice, c.permission.advice())
	}
	advise(notes, advice)
	return nil
}

// installSkill returns a line on what it did, if anything. It replaces no file, since the user
// may have edited it. The entry works without the skill, so a failure is only reported.
func (c Client) installSkill(ctx context.Context, files *workfs.FS) (note string) {
	name := path.Join(c.skills, skill.Name, "SKILL.md")
	_, err := edit.New(files).Commit(ctx, []edit.Write{{
		Path: name, Create: true,
		Content: func(old *workfs.File) ([]byte, error) {
			if old.Info == nil {
				note = fmt.Sprintf("Wrote %s, which tells the agent when to call which tool.\n", name)
				return []byte(skill.Text), nil
			}
			if strings.ReplaceAll(old.Text, "\r\n", "\n") != skill.Text {
				note = name + " is not this version's, and was kept. To renew it, delete it and run this again.\n"
			}
			return old.Raw, nil
		},
	}})
	if err != nil {
		return fmt.Sprintf("The skill was not installed: %s.\n", fault.From(err).Message)
	}
	return note
}

func advise(notes io.Writer, advice []string) {
	for _, line := range advice {
		fmt.Fprintln(notes, line)
	}
}

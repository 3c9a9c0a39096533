package index

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/handlers/clangd/lsp"
	"forgemcp.example/forgemcp/handlers/clangd/server"
	"forgemcp.example/forgemcp/handlers/clangd/shard"
	"forgemcp.example/forgemcp/handlers/internal/compdb"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/statefile"
)

// A job is one compilation to index. It holds all that the worker needs, since the catalog is not the worker's to use.
type job struct {
	unitID, source string
	command        compdb.Command
	fingerprint    uint64
	options        server.Options
	// inputs holds the project's files that the compilation may read, and whether their views are wanted.
	inputs map[string]bool
	// Only jobs of one group share a run, since a run has one view of each header.
	group string
	alone bool
}

// conflicts reports whether two jobs need runs of their own. A source's view must be that of its own compilation.
func (j *job) conflicts(other *job) bool {
	_, reads := j.inputs[other.source]
	_, isRead := other.inputs[j.source]
	return j.alone || other.alone || j.group != other.group || j.source == other.source || reads || isRead
}

// The probe is indexed with every batch. Opening it starts the index, and its
// shard shows that the index works, and how this clangd numbers kinds.
const probeName, probeText = "probe.cpp", "void probe();\n"

// indexBatch has a clangd of its own index some jobs, and returns the shards by path.
func indexBatch(ctx context.Context, scratch string, jobs []*job, report func(done int)) (map[string]*shard.Shard, error) {
	dir, err := newRunFolder(scratch)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	probe := filepath.Join(dir, probeName)
	entries := []lsp.Object{{"directory": dir, "file": probe, "arguments": []string{"clang++", "-c", probe}}}
	for _, j := range jobs {
		entries = append(entries, lsp.Object{"directory": j.command.Directory, "file": j.source, "arguments": j.command.Arguments})
	}
	err = errors.Join(statefile.Write(probe, []byte(probeText)), statefile.WriteJSON(filepath.Join(dir, compdb.FileName), entries))
	if err != nil {
		return nil, err
	}

	options := jobs[0].options
	options.Dir, options.Indexes = dir, true
	clangd, err := server.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	defer clangd.Kill()
	clangd.Notify("textDocument/didOpen", lsp.Object{"textDocument": lsp.Object{
		"uri": lsp.FileURI(probe), "languageId": "cpp", "version": 0, "text": "",
	}})
	for progress := (server.Progress{}); !progress.Ended; {
		// A timeout means that clangd is alive, and busy with a large source.
		if progress, err = clangd.AwaitProgress(ctx, progress); err != nil && !fault.Is(err, errcode.Timeout) {
			return nil, err
		}
		// clangd counts the probe, and a first task that loads the index.
		report(min(max(progress.Done-2, 0), len(jobs)))
	}
	return readShards(filepath.Join(dir, ".cache", "clangd", "index"), probe, jobs)
}

func readShards(dir, probe string, jobs []*job) (map[string]*shard.Shard, error) {
	entries, _ := os.ReadDir(dir)
	shards := map[string]*shard.Shard{}
	for _, e := range entries {
		if filepath.Ext(e.Name()) != ".idx" {
			continue
		}
		data, err := hostfs.Read(filepath.Join(dir, e.Name()), limit.ClangdMessage)
		if err != nil {
			return nil, err
		}
		s, err := shard.Read(data, func(path string) bool { return isOwn(jobs, path) })
		if err != nil {
			return nil, fault.New(errcode.Unsupported, "%v", err).WithHint("--clangd chooses another version")
		}
		shards[s.Path] = s
	}
	if shards[probe] == nil || len(shards[probe].Symbols) != 1 {
		return nil, fault.New(errcode.ToolFailed, "clangd wrote no index").
			WithHint("check that the disk has room, and that clangd's configuration does not turn Index.Background off")
	}
	function := shards[probe].Symbols[0].Kind
	for _, s := range shards {
		for i := range s.Symbols {
			s.Symbols[i].Kind = s.Symbols[i].Kind.Renumber(function)
		}
	}
	return shards, nil
}

// newRunFolder makes a folder for one run of clangd, and removes those that a killed server left long ago.
func newRunFolder(scratch string) (string, error) {
	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return "", err
	}
	entries, _ := os.ReadDir(scratch)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(filepath.Join(scratch, e.Name()))
		}
	}
	dir, err := os.MkdirTemp(scratch, "")
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

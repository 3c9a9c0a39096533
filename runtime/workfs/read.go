package workfs

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"forgemcp.example/forgemcp/gen/errcode"
	"forgemcp.example/forgemcp/gen/limit"
	"forgemcp.example/forgemcp/runtime/fault"
	"forgemcp.example/forgemcp/runtime/hostfs"
	"forgemcp.example/forgemcp/runtime/textpos"
)

// File is a text file as it was at one moment. Raw holds its bytes and Text
// their decoding.
type File struct {
	*textpos.Document
	Path   string // a rel
	SHA256 string // of Raw
	Info   fs.FileInfo
}

// Hash is the SHA-256 that guards edits, in lower-case hex.
func Hash(raw []byte) string {
	sum := sha256.Sum256(raw)
	return hex.EncodeToString(sum[:])
}

// ParseHash checks a client's hash, which what names, and returns it as a Write.Expect.
func ParseHash(what, value string) (string, error) {
	hash := strings.ToLower(value)
	if len(hash) != 2*sha256.Size || strings.Trim(hash, "0123456789abcdef") != "" {
		return "", fault.New(errcode.InvalidArguments, "%s is %.80q, which is not 64 hex digits", what, value).
			WithHint("pass the snapshot.sha256 of workspace__read_text or workspace__get_snapshot")
	}
	return hash, nil
}

// HashFile returns the Hash of a file of any size.
func (w *FS) HashFile(ctx context.Context, name string) (string, error) {
	p, err := w.locate(name)
	if err != nil {
		return "", err
	}
	return w.hashOf(ctx, p)
}

// HashResolved is HashFile for a rel that the policy has allowed, and that leads through no link.
func (w *FS) HashResolved(ctx context.Context, rel string) (string, error) {
	return w.hashOf(ctx, place{rel, rel})
}

func (w *FS) hashOf(ctx context.Context, p place) (string, error) {
	file, _, err := w.open(p)
	if err != nil {
		return "", err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", cmp.Or(ctx.Err(), ioError("read", p.rel, err))
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// ReadBytes returns a file, text or not, of at most limit.FileSize bytes.
func (w *FS) ReadBytes(name string) ([]byte, fs.FileInfo, error) {
	p, err := w.locate(name)
	if err != nil {
		return nil, nil, err
	}
	return w.readAll(p)
}

// Read returns a text file of at most limit.FileSize bytes.
func (w *FS) Read(name string) (*File, error) {
	p, err := w.locate(name)
	if err != nil {
		return nil, err
	}
	raw, info, err := w.readAll(p)
	if err != nil {
		return nil, err
	}
	return Decode(p.rel, raw, info)
}

// OpenFile opens a regular file of any size and content for reading.
func (w *FS) OpenFile(name string) (*os.File, fs.FileInfo, error) {
	p, err := w.locate(name)
	if err != nil {
		return nil, nil, err
	}
	return w.open(p)
}

// Decode returns the text file that has these bytes.
func Decode(rel string, raw []byte, info fs.FileInfo) (*File, error) {
	document, err := textpos.Decode(raw)
	if err != nil {
		return nil, notText(rel)
	}
	return &File{document, rel, Hash(raw), info}, nil
}

// ReadResolved is ReadBytes for a rel that the policy has allowed, and that leads through no link.
func (w *FS) ReadResolved(rel string) ([]byte, fs.FileInfo, error) { return w.readAll(place{rel, rel}) }

func (w *FS) readAll(p place) ([]byte, fs.FileInfo, error) {
	file, info, err := w.open(p)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	if info.Size() > limit.FileSize {
		return nil, nil, tooLarge(p.rel)
	}
	raw := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := raw.ReadFrom(io.LimitReader(file, limit.FileSize+1)); err != nil {
		return nil, nil, ioError("read", p.rel, err)
	}
	if raw.Len() > limit.FileSize {
		return nil, nil, tooLarge(p.rel)
	}
	return raw.Bytes(), info, nil
}

// open goes through os.Root, and does not block, in case a link or a FIFO has
// taken the place of what locate saw.
func (w *FS) open(p place) (*os.File, fs.FileInfo, error) {
	root, err := w.DiskFor(p.target)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	file, err := root.OpenFile(p.target, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if hostfs.IsMissing(err) {
		return nil, nil, w.notFound(p)
	}
	if err != nil {
		return nil, nil, ioError("read", p.rel, err)
	}
	info, err := file.Stat()
	switch {
	case err != nil:
		err = ioError("read", p.rel, err)
	case info.IsDir():
		err = fault.New(errcode.InvalidArguments, "%s is a folder, not a file", p.rel).WithHint("workspace__list_files lists it")
	case isSpecial(info.Mode()):
		err = special(p.rel)
	case w.isSecret(p, file, w.secretLinks):
		err = SecretError(p.rel)
	default:
		return file, info, nil
	}
	file.Close()
	return nil, nil, err
}

// notFound suggests a neighbour with a similar name.
func (w *FS) notFound(p place) error {
	const neighbours = 2000
	missing := fault.New(errcode.FileNotFound, "%s does not exist", p.rel)
	parent := w.Abs(path.Dir(p.target))
	if info, err := os.Stat(parent); err != nil || !info.IsDir() {
		return missing
	}
	dir, err := os.Open(parent)
	if err != nil {
		return missing
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(neighbours)
	names = slices.DeleteFunc(names, func(name string) bool { return w.Hides(path.Join(path.Dir(p.target), name)) })
	if near := fault.Nearest(path.Base(p.target), names, 1); len(near) > 0 {
		return missing.WithHint("did you mean %s?", path.Join(path.Dir(p.target), near[0]))
	}
	return missing
}

func notText(rel string) error {
	return fault.New(errcode.EncodingError, "%s is a binary file", rel)
}

func tooLarge(rel string) error {
	return fault.New(errcode.InputTooLarge, "%s is larger than %d MiB", rel, limit.FileSize>>20).
		WithHint("such a file can be read in line ranges, but not edited")
}

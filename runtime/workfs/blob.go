package workfs

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"forgemcp.example/forgemcp/gen/limit"
)

// The modes of a Blob, as git writes them.
const (
	PlainMode   = "100644"
	ProgramMode = "100755"
	LinkMode    = "120000"
)

// A Blob names a file or a link as a git tree does. The zero value is no file.
type Blob struct{ Mode, ID string }

// BlobID returns git's id for some content, in a repository whose ids have that many digits.
func BlobID(content []byte, digits int) string {
	sum := sha1.New()
	if digits == 2*sha256.Size {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", len(content))
	sum.Write(content)
	return hex.EncodeToString(sum.Sum(nil))
}

// ReadBlob returns a file's bytes or a link's target, given its Lstat. Like
// an Opener, it leaves the policy and the folders above to the caller.
func (w *FS) ReadBlob(rel string, info fs.FileInfo) (mode string, content []byte, err error) {
	return ReadBlobFrom(wholeDisk{w.Abs}, rel, info)
}

// ReadBlobFrom is ReadBlob on a Disk that the caller holds open.
func ReadBlobFrom(d Disk, rel string, info fs.FileInfo) (mode string, content []byte, err error) {
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := d.Readlink(rel)
		return LinkMode, []byte(target), err
	case !info.Mode().IsRegular():
		return "", nil, special(rel)
	case info.Size() > limit.FileSize:
		return "", nil, tooLarge(rel)
	case info.Mode()&0o100 != 0:
		mode = ProgramMode
	default:
		mode = PlainMode
	}
	file, err := d.OpenFile(rel, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	// One byte more than expected shows whether the file has grown.
	content = make([]byte, info.Size()+1)
	n, err := io.ReadFull(file, content)
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return mode, content[:n], nil
	} else if err != nil {
		return "", nil, err
	}
	rest, err := io.ReadAll(io.LimitReader(file, limit.FileSize))
	if len(content)+len(rest) > limit.FileSize {
		return "", nil, tooLarge(rel)
	}
	return mode, append(content, rest...), err
}

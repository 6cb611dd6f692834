package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
)

// maxSymlinkDepth is Linux's limit on the symbolic links in one path; see path_resolution(7).
const maxSymlinkDepth = 40

// An outputTarget is an output path after resolving symbolic links.
type outputTarget struct {
	path string
	// isDescriptor reports that path names an open file descriptor, as /dev/fd/3 and /proc/1/fd/2 do.
	isDescriptor bool
	// ownDescriptor is the descriptor's number if it belongs to this process, and otherwise -1.
	ownDescriptor int
}

// resolveOutput follows the symbolic links in path, whose last element need not exist. It stops at a file descriptor:
// on Linux that is a link to the open file, and replacing that file would discard what it already holds.
func resolveOutput(path string) (outputTarget, error) {
	for range maxSymlinkDepth {
		directory, name := filepath.Split(path)
		directory, err := filepath.EvalSymlinks(directory + ".")
		if err != nil {
			return outputTarget{ownDescriptor: -1}, err
		}
		path = filepath.Join(directory, name)
		if target, ok := parseDescriptorPath(path); ok {
			return target, nil
		}
		destination, err := os.Readlink(path)
		if err != nil {
			return outputTarget{path: path, ownDescriptor: -1}, nil //nolint:nilerr // path is not a link
		}
		if !filepath.IsAbs(destination) {
			destination = directory + string(filepath.Separator) + destination // Join would cancel "link/.." lexically
		}
		path = destination
	}
	return outputTarget{ownDescriptor: -1}, syscall.ELOOP
}

// parseDescriptorPath reports whether path, whose directory has no symbolic links, names a file descriptor.
func parseDescriptorPath(path string) (outputTarget, bool) {
	descriptor, err := strconv.Atoi(filepath.Base(path))
	if err != nil {
		return outputTarget{}, false
	}
	directory, _ := filepath.Abs(filepath.Dir(path)) // an empty result matches nothing below
	if directory != "/dev/fd" && !regexp.MustCompile(`^/proc/\d+(/task/\d+)?/fd$`).MatchString(directory) {
		return outputTarget{}, false
	}
	ownDirectory, _ := filepath.EvalSymlinks("/proc/self")
	if directory != "/dev/fd" && !strings.HasPrefix(directory, ownDirectory+"/") {
		descriptor = -1
	}
	return outputTarget{path: path, isDescriptor: true, ownDescriptor: descriptor}, true
}

// openInPlace opens the target for writing without truncating it. A descriptor of this process is duplicated, which shares
// its file offset and also works for a socket.
func (t outputTarget) openInPlace() (*os.File, error) {
	switch {
	case t.ownDescriptor >= 0:
		return duplicateDescriptor(t.ownDescriptor, t.path)
	case t.isDescriptor:
		return os.OpenFile(t.path, os.O_WRONLY|os.O_APPEND, 0)
	}
	return os.OpenFile(t.path, os.O_WRONLY, 0)
}

// isAppendOnly reports whether the target is a descriptor through which every write goes to the end of the file.
func (t outputTarget) isAppendOnly() bool {
	if t.ownDescriptor < 0 {
		return t.isDescriptor
	}
	flags, err := getOutputDescriptorFlags(t.ownDescriptor)
	return err == nil && flags&os.O_APPEND != 0
}

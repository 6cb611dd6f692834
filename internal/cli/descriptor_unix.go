//go:build unix

package cli

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// getOutputDescriptorFlags returns the status flags of a descriptor that the process inherited for writing. The Go runtime's
// own descriptors, which take the unused numbers from 3 up, are close-on-exec.
func getOutputDescriptorFlags(descriptor int) (int, error) {
	descriptorFlags, err := unix.FcntlInt(uintptr(descriptor), unix.F_GETFD, 0)
	if err == nil && descriptorFlags&unix.FD_CLOEXEC == 0 {
		statusFlags, err := unix.FcntlInt(uintptr(descriptor), unix.F_GETFL, 0)
		if err == nil && statusFlags&unix.O_ACCMODE != unix.O_RDONLY {
			return statusFlags, nil
		}
	}
	return 0, fmt.Errorf("file descriptor %d is not open for writing", descriptor)
}

func duplicateDescriptor(descriptor int, name string) (*os.File, error) {
	duplicate, err := unix.FcntlInt(uintptr(descriptor), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(duplicate), name), nil
}

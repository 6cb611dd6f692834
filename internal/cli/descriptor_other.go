//go:build !unix

package cli

import (
	"errors"
	"os"
)

// No path names a file descriptor on these systems.

func getOutputDescriptorFlags(int) (int, error) { return 0, errors.ErrUnsupported }

func duplicateDescriptor(int, string) (*os.File, error) { return nil, errors.ErrUnsupported }

//go:build !linux

package memory

import "math"

// getUnmappedAddressSpace returns +Inf: only Linux's resource limits are read.
func getUnmappedAddressSpace() float64 { return math.Inf(1) }

package memory

import (
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// getUnmappedAddressSpace returns how many more bytes the process may map under RLIMIT_AS and RLIMIT_DATA.
func getUnmappedAddressSpace() float64 {
	var totalPages, dataPages, ignored float64
	if statm, err := os.ReadFile("/proc/self/statm"); err == nil {
		// The fields are size, resident, shared, text, lib and data; see proc_pid_statm(5).
		_, _ = fmt.Sscan(string(statm), &totalPages, &ignored, &ignored, &ignored, &ignored, &dataPages)
	}
	return min(subtractFromLimit(unix.RLIMIT_AS, totalPages), subtractFromLimit(unix.RLIMIT_DATA, dataPages))
}

// subtractFromLimit returns the soft limit on resource less pageCount pages, in bytes.
func subtractFromLimit(resource int, pageCount float64) float64 {
	var limit unix.Rlimit
	if err := unix.Getrlimit(resource, &limit); err != nil || limit.Cur == unix.RLIM_INFINITY {
		return math.Inf(1)
	}
	return float64(limit.Cur) - pageCount*float64(os.Getpagesize())
}

package memory

import (
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAvailableFollowsAddressSpaceLimit(t *testing.T) {
	const headroomBytes, allocatedBytes = 1 << 30, 256 << 20
	var original unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_AS, &original); err != nil {
		t.Fatal(err)
	}
	setLimit := func(bytes uint64) {
		if err := unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: bytes, Max: original.Max}); err != nil {
			t.Skip("cannot set RLIMIT_AS:", err)
		}
	}
	const probeBytes = 1 << 50
	setLimit(probeBytes)
	defer setLimit(original.Cur)
	setLimit(probeBytes - uint64(getUnmappedAddressSpace()) + headroomBytes)

	before := GetAvailable()
	if before > headroomBytes || before < headroomBytes/2 {
		t.Fatalf("%g bytes are available under a headroom of %d", before, headroomBytes)
	}
	allocation := make([]byte, allocatedBytes)
	if after := GetAvailable(); before-after < 0.9*allocatedBytes {
		t.Errorf("allocating %d bytes changed the available bytes from %g to %g", allocatedBytes, before, after)
	}
	runtime.KeepAlive(allocation)
}

package cli

import (
	"math"
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/nadir/nadir/internal/memory"
)

// clearSoftMemoryLimit removes the runtime's limit until the test ends.
func clearSoftMemoryLimit(t *testing.T) {
	previous := debug.SetMemoryLimit(math.MaxInt64)
	t.Cleanup(func() { debug.SetMemoryLimit(previous) })
}

func TestSoftMemoryLimitIsSetAfterFirstCollection(t *testing.T) {
	budget := memory.GetBudget()
	if math.IsInf(budget, 1) {
		t.Skip("the system reports no memory size")
	}
	t.Setenv("GOMEMLIMIT", "")
	clearSoftMemoryLimit(t)
	scheduleSoftMemoryLimit()
	runtime.GC()
	deadline := time.Now().Add(time.Minute)
	for debug.SetMemoryLimit(-1) == math.MaxInt64 && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
	if limit := float64(debug.SetMemoryLimit(-1)); math.Abs(limit-budget) > 0.1*budget {
		t.Errorf("the limit is %g bytes, expected %g", limit, budget)
	}
}

func TestEnvironmentOverridesSoftMemoryLimit(t *testing.T) {
	t.Setenv("GOMEMLIMIT", "off")
	clearSoftMemoryLimit(t)
	setSoftMemoryLimit()
	if limit := debug.SetMemoryLimit(-1); limit != math.MaxInt64 {
		t.Errorf("the limit is %d bytes under GOMEMLIMIT=off", limit)
	}
}

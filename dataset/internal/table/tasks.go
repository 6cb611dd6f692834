package table

import (
	"cmp"

	"github.com/nadir/nadir/internal/par"
)

// RunTasks runs taskCount tasks in parallel. It returns the error of the failed task with the lowest index, so the result
// does not depend on threadCount.
func RunTasks(threadCount, taskCount int, run func(thread, task int) error) error {
	errs := make([]error, taskCount)
	par.For(threadCount, taskCount, func(thread, task int) { errs[task] = run(thread, task) })
	return cmp.Or(errs...)
}

package verify

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/nadir/nadir/internal/decrement"
	"github.com/nadir/nadir/internal/kkt"
	"github.com/nadir/nadir/internal/nlp"
)

// gradientFunc returns a function's value and gradient at (x, y).
type gradientFunc func(x, y float64) (value, dx, dy float64)

func (f gradientFunc) Eval(grad, x []float64) float64 {
	value, dx, dy := f(x[0], x[1])
	copy(grad, []float64{dx, dy})
	return value
}

// newCandidate measures f at point, for a run that started at (1, 1) and has the bound x ≥ lower.
func newCandidate(f gradientFunc, lower float64, point ...float64) *Candidate {
	variables := nlp.NewVariables(2)
	variables.Set(0, 1, lower, math.Inf(1), 0)
	variables.Starts[1] = 1
	model := nlp.NewFunctionModel(f, nil, variables, nil, nil, nil)
	start, at := model.NewStartIterate(), model.NewIterate()
	copy(at.X, point)
	model.Evaluate(&start)
	model.Evaluate(&at)
	checker := kkt.NewChecker(model, 1e-8, nil)
	checker.ComputeFreshErrors(&at)
	return &Candidate{Checker: checker, Iterate: &at, StartGradient: start.Gradient}
}

func TestEachCheckFindsItsKindOfPoint(t *testing.T) {
	free := math.Inf(-1)
	for _, c := range []struct {
		name             string
		candidate        *Candidate
		outcome          decrement.Outcome
		defect           *Defect
		hasSaddleDescent bool
	}{
		{name: "minimum", candidate: newCandidate(func(x, y float64) (float64, float64, float64) {
			return x*x + y*y + 1, 2 * x, 2 * y
		}, free, 0, 0)},
		{name: "saddle", hasSaddleDescent: true, candidate: newCandidate(func(x, y float64) (float64, float64, float64) {
			return x*x - y*y, 2 * x, -2 * y
		}, free, 0, 0)},
		{name: "inflection", hasSaddleDescent: true, candidate: newCandidate(func(x, y float64) (float64, float64, float64) {
			return x*x + y*y*y, 2 * x, 3 * y * y
		}, free, 0, 0)},
		{name: "asymptote", defect: &Defect{Asymptote, 0, 800}, candidate: newCandidate(func(x, y float64) (float64, float64, float64) {
			return math.Exp(-x) + y*y, -math.Exp(-x), 2 * y
		}, 0, 800, 0)},
		{name: "valley", outcome: decrement.Improved, candidate: newCandidate(func(x, y float64) (float64, float64, float64) {
			return 1e12*(x-y)*(x-y) + x*x, 2e12*(x-y) + 2*x, -2e12 * (x - y)
		}, free, 5, 5)},
	} {
		x := slices.Clone(c.candidate.Iterate.X)
		if finding, _ := CheckDecrement(t.Context(), c.candidate, 100); finding.Outcome != c.outcome {
			t.Errorf("%s: the decrement test's outcome is %d, expected %d", c.name, finding.Outcome, c.outcome)
		}
		if defect := FindDefect(t.Context(), c.candidate, nil); !reflect.DeepEqual(defect, c.defect) {
			t.Errorf("%s: the defect is %+v, expected %+v", c.name, defect, c.defect)
		}
		if c.outcome == decrement.Confirmed && (SearchSecondOrder(c.candidate).Better != nil) != c.hasSaddleDescent {
			t.Errorf("%s: expected a better point to be found: %v", c.name, c.hasSaddleDescent)
		}
		if !slices.Equal(x, c.candidate.Iterate.X) {
			t.Errorf("%s: the checks moved the candidate to %v", c.name, c.candidate.Iterate.X)
		}
	}
}

func TestBoundarySingularity(t *testing.T) {
	c := newCandidate(func(x, y float64) (float64, float64, float64) { return math.Log(x) + y*y, 1 / x, 2 * y }, 0, 1e-12, 0)
	if defect := FindDefect(t.Context(), c, nil); defect == nil || *defect != (Defect{Singularity, 0, 0}) {
		t.Errorf("the defect is %+v, expected a singularity at x = 0", defect)
	}
}

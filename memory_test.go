package nadir_test

import (
	"math"
	"strings"
	"testing"

	"github.com/nadir/nadir"
)

// hugeQuadratic is Σ (x[j] − 1)². It claims a dense Hessian, which no machine could hold for half a million variables.
type hugeQuadratic struct{}

func (hugeQuadratic) Eval(grad, x []float64) (sum float64) {
	for j, v := range x {
		sum += (v - 1) * (v - 1)
		if grad != nil {
			grad[j] = 2 * (v - 1)
		}
	}
	return sum
}

func (hugeQuadratic) Hessian(h, x []float64) {
	for j := range x {
		h[j*len(x)+j] = 2
	}
}

func TestHessianLargerThanMemoryIsNotUsed(t *testing.T) {
	p := nadir.Problem{Vars: make([]nadir.Var, 1<<19), Objective: hugeQuadratic{}}
	r, err := nadir.Minimize(t.Context(), p, nadir.Options{})
	if err != nil || r.Method != "lbfgs" || math.Abs(r.X[0]-1) > 1e-8 {
		t.Errorf("auto returned the error %v, expected L-BFGS to find x = 1", err)
	}
	if _, err := nadir.Minimize(t.Context(), p, nadir.Options{Method: nadir.Newton{}}); err == nil || !strings.Contains(err.Error(), "lbfgs") {
		t.Errorf("Newton returned %v, expected a refusal that names lbfgs", err)
	}
}

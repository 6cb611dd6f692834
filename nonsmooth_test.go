package nadir_test

import (
	"math"
	"testing"

	"github.com/nadir/nadir"
)

func TestNonsmoothFormulasAreSolved(t *testing.T) {
	for _, c := range []struct {
		problem  formulaProblem
		expected float64
	}{
		{formulaProblem{name: "zero norm", objective: "(x-1)^2 + (y-5)^2 + 9*norm(x - y, 2*x - 2*y)", vars: "x 0, y 1"}, 8},
		{formulaProblem{name: "start at the apex", objective: "(x-3)^2 + (y-4)^2 + 2*norm(x, y)", vars: "x 0, y 0"}, 9},
		{formulaProblem{name: "norm by products", objective: "(x-1)^2 + (y-1)^2 + 5*sqrt(x*x + 3*(x-y)*(x-y))", vars: "x 2, y -1"}, 2},
		{formulaProblem{name: "norm by powers", objective: "(x-1)^2 + (y-1)^2 + 5*(x^2 + y^2)^0.5", vars: "x 2, y -1"}, 2},
		{formulaProblem{name: "norm of one", objective: "(x-1)^2 + 5*norm(x)", vars: "x 2"}, 1},
		{formulaProblem{name: "norm of norms", objective: "(x-1)^2 + (y-1)^2 + z^2 + 5*norm(norm(x, y), z)", vars: "x 2, y 1, z 1"}, 2},
		{formulaProblem{name: "norm of kinks", objective: "norm(abs(x-1) + 3, max(y, -2*y) + 4)", vars: "x 5, y 2"}, 5},
		{formulaProblem{name: "nearly a norm", objective: "(x-1)^2 + (y-5)^2 + 9*sqrt((x-y)^2 + 1e-24)", vars: "x 0, y 1"}, 8},
		{formulaProblem{name: "exponential of abs", objective: "exp(abs(x-2) + abs(y)) + 0.1*x", vars: "x 0, y 1"}, 1.2},
		{formulaProblem{name: "logarithm of min", objective: "-log(min(x, 2 - x, 3*y, 4 - y))", vars: "x 0.5, y 1"}, 0},
		{formulaProblem{name: "reciprocal of min", objective: "1/min(x, 2 - x)", vars: "x 0.5 0.1 1.9"}, 1},
		{formulaProblem{name: "positive factor", objective: "y*(1 + abs(x - 1)) + 4/y + 0.1*x", vars: "x 5, y 1 0.1"}, 4.1},
		{formulaProblem{name: "squared hinge", objective: "max(0, 2 - x)^2 + x^2", vars: "x 9"}, 2},
		{formulaProblem{
			name: "apex", objective: "(x-1)^2 + (y-1)^2 + (t+3)^2", vars: "x 1, y 1, t 3", constraints: listConstraints("t >= norm(x, y)"),
		}, 11},
		{formulaProblem{name: "relaxation that is not tight", objective: "(abs(x) - 1)^2 + (x - 0.5)^2 + abs(y)", vars: "x 3, y 1"}, 0.125},
		{formulaProblem{name: "concave kink", objective: "x^2 + y^2 - 2*abs(x - y)", vars: "x 0, y 0"}, -2},
		{formulaProblem{name: "steps", objective: "floor(x)", vars: "x 4 0 9"}, 0},
	} {
		r, err := c.problem.parseModel(t).Solve(t.Context(), nadir.Options{})
		if err != nil || math.Abs(r.Objective-c.expected) > 1e-6 {
			t.Errorf("%s: %v, with the objective %v at %v; expected %v", c.problem.name, err, r.Objective, r.X, c.expected)
		}
	}
}

// The objective is 3 at the start, where its derivative is 0, and approaches 2 from the left.
func TestHighSideOfJumpIsNotOptimal(t *testing.T) {
	problem := formulaProblem{name: "jump", objective: "floor(x) + (x - 3)^2", vars: "x 3"}
	if r, err := problem.parseModel(t).Solve(t.Context(), nadir.Options{}); err == nil && r.Objective > 2+1e-6 {
		t.Errorf("optimal at %v, with the objective %v", r.X, r.Objective)
	}
}

func TestInfeasibleConeNamesOnlyStatedConstraints(t *testing.T) {
	problem := formulaProblem{name: "discs", objective: "x", vars: "x 0, y 0", constraints: listConstraints("norm(x, y) <= 1", "x - y <= 9", "norm(x - 3, y) <= 1")}
	r, _ := problem.parseModel(t).Solve(t.Context(), nadir.Options{})
	if r.Status != nadir.Infeasible || len(r.Conflict) != 2 || r.Conflict[0] != 0 || r.Conflict[1] != 2 {
		t.Errorf("%s with the conflict %v, expected infeasible with [0 2]", r.Status, r.Conflict)
	}
}

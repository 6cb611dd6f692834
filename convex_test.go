package nadir_test

import (
	"flag"
	"math"
	"testing"

	"github.com/nadir/nadir"
	"github.com/nadir/nadir/ad"
	"github.com/nadir/nadir/formula"
)

var (
	convexDrawCount = flag.Int("convex-draws", 200, "how many random convex problems to solve")
	convexSize      = flag.Int("convex-size", 1, "the factor on their numbers of variables and terms")
)

// convexTolerance is the relative error in the objective above which an optimal point is wrong.
const convexTolerance = 1e-6

// convexInterface is a way to hand a model to the solver.
type convexInterface struct {
	name string
	// needsSmooth says that it takes only smooth problems, and minSolved is the fraction that it must solve.
	needsSmooth bool
	minSolved   float64
	solve       func(t *testing.T, m *ad.Model) *nadir.Result
}

func solveFormulas(method nadir.Method) func(*testing.T, *ad.Model) *nadir.Result {
	return func(t *testing.T, m *ad.Model) *nadir.Result {
		r, _ := m.Solve(t.Context(), nadir.Options{Method: method, MaxIterations: getIterationLimit(method)})
		return r
	}
}

func getIterationLimit(method nadir.Method) int {
	if method == nil {
		return nadir.DefaultMaxIterations
	}
	return 300
}

// solveGoFunctions hides the Hessians of a model behind wrap.
func solveGoFunctions(wrap func(*ad.Function) nadir.Function) func(*testing.T, *ad.Model) *nadir.Result {
	return func(t *testing.T, m *ad.Model) *nadir.Result {
		compile := func(e ad.Expr) nadir.Function {
			f, err := m.Graph.Function(e)
			if err != nil {
				t.Fatal(err)
			}
			return wrap(f)
		}
		p := nadir.Problem{Vars: m.Vars, Objective: compile(m.Objective)}
		for _, c := range m.Constraints {
			p.Constraints = append(p.Constraints, nadir.Constraint{Func: compile(c.Expr), In: c.In})
		}
		r, _ := nadir.Minimize(t.Context(), p, nadir.Options{})
		return r
	}
}

func wrapGradient(f *ad.Function) nadir.Function { return nadir.Func(f.Eval) }

func wrapValue(f *ad.Function) nadir.Function {
	return nadir.ValueFunc(func(x []float64) float64 { return f.Eval(nil, x) })
}

func TestRandomConvexProblems(t *testing.T) {
	for _, entry := range []convexInterface{
		{"auto", false, 0.97, solveFormulas(nil)},
		{"Func", true, 0.97, solveGoFunctions(wrapGradient)},
		{"ValueFunc", true, 0.97, solveGoFunctions(wrapValue)},
		{"lbfgs", false, 0, solveFormulas(nadir.LBFGS{})},
		{"newton", false, 0, solveFormulas(nadir.Newton{})},
	} {
		t.Run(entry.name, func(t *testing.T) {
			drawCount, solvedCount := 0, 0
			for seed := range uint64(*convexDrawCount) {
				kind := convexKinds[seed%uint64(len(convexKinds))]
				if entry.needsSmooth && !kind.isSmooth {
					continue
				}
				drawCount++
				if solveConvexDraw(t, entry, kind, seed) {
					solvedCount++
				}
			}
			t.Logf("solved %d of %d", solvedCount, drawCount)
			if float64(solvedCount) < entry.minSolved*float64(drawCount) {
				t.Errorf("solved %d of %d draws, expected at least %g%%", solvedCount, drawCount, 100*entry.minSolved)
			}
		})
	}
}

// solveConvexDraw reports whether the draw is solved, and fails the test if a wrong point or verdict is returned.
func solveConvexDraw(t *testing.T, entry convexInterface, kind convexKind, seed uint64) bool {
	problem := drawConvexProblem(kind, seed, *convexSize)
	text := problem.formatTOML()
	model, err := formula.ParseTOML(kind.name, text)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	r := entry.solve(t, model)
	if r == nil {
		return false // the method takes no constraints
	}
	isAccurate := math.Abs(r.Objective-problem.minimum) <= convexTolerance*problem.minimum
	if r.Status == nadir.Optimal && !isAccurate || r.Status == nadir.Infeasible || r.Status == nadir.Unbounded {
		t.Errorf("%s, seed %d: %s at %.10g, expected the minimum %.10g", kind.name, seed, r.Status, r.Objective, problem.minimum)
	} else if r.Status != nadir.Optimal && entry.minSolved > 0 {
		t.Logf("%s, seed %d: %.10g for %.10g after %d iterations: %s", kind.name, seed, r.Objective, problem.minimum, r.Iterations, r.Message)
	}
	return r.Status == nadir.Optimal && isAccurate
}

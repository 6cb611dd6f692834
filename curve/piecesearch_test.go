package curve

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/nadir/nadir"
)

// generatePlateau returns a line that levels off at x = 4. The row there is raised, which puts the minimum on the kink.
func generatePlateau() map[string][]float64 {
	return map[string][]float64{"x": {0, 1, 2, 3, 4, 5, 6, 7, 8}, "y": {1, 2.1, 2.9, 4, 5.6, 5, 4.9, 5.1, 5}}
}

func computePlateauSSE(columns map[string][]float64, breakpoint float64) float64 {
	return computeProfileSSE(columns, evalConstant, func(x float64) float64 { return min(x, breakpoint) })
}

func TestBreakpointOnObservation(t *testing.T) {
	columns := generatePlateau()
	expectedSSE := computePlateauSSE(columns, 4)
	if min(computePlateauSSE(columns, 3.999), computePlateauSSE(columns, 4.001)) < expectedSSE+1e-5 {
		t.Fatal("the test data have no minimum on the kink")
	}
	for _, model := range []string{
		"y = a + b*min(x, c)", "y = a - b*max(c - x, 0)", "y = a + b*(x - abs(x - c))", "y = a + min(0, b*(x - c))",
		"y = (x < c)*(a + b*x) + (x >= c)*(a + b*c)",
	} {
		for _, start := range []float64{1.5, 3, 4, 6.5, 20} {
			r := mustFit(t, model, Table(columns), []float64{1, 1, start})
			assertClose(t, model, []float64{r.X[2], r.SSE}, []float64{4, expectedSSE}, 1e-12)
		}
	}
}

func TestBreakpointThatDependsOnSeveralParameters(t *testing.T) {
	columns := generatePlateau()
	r := mustFit(t, "y = min(a + b*x, c)", Table(columns), []float64{0, 2, 4})
	assertClose(t, "breakpoint and SSE", []float64{(r.X[2] - r.X[0]) / r.X[1], r.SSE}, []float64{4, computePlateauSSE(columns, 4)}, 1e-7)
}

func TestBreakpointUnderRelations(t *testing.T) {
	data := Table(generatePlateau())
	for relation, reduced := range map[string]string{
		"b <= 1.02":      "y = a + 1.02*min(x, 4)",
		"a + 4*b == 5.1": "y = a + (5.1 - a)/4*min(x, 4)",
	} {
		expected := mustFit(t, reduced, data, []float64{1})
		r := mustFit(t, "y = a + b*min(x, c)", data, []float64{1, 1, 2.5}, relation, "c >= 1")
		assertClose(t, relation, []float64{r.X[0], r.X[2], r.SSE}, []float64{expected.X[0], 4, expected.SSE}, 1e-7)
	}
}

// Neither breakpoint can move alone, so a descent direction crosses two boundaries at once.
func TestCoupledBreakpoints(t *testing.T) {
	columns := generateColumns(11, 0, func(x float64) float64 { return min(max(x, 3.4), 6.4) })
	for _, start := range []float64{2, 3, 4} {
		r := mustFit(t, "y = a + b*min(max(x, c), d)", Table(columns), []float64{0, 1, start, start + 3}, "d - c == 3")
		assertClose(t, "parameters", r.X[1:], []float64{1, 3.4, 6.4}, 1e-7)
	}
}

func TestStepPosition(t *testing.T) {
	columns := generateColumns(101, 0.1, func(x float64) float64 { return 2 + math.Copysign(1, x-7.25) })
	for _, model := range []string{"y = a + b*(x > c)", "y = a + b*(x <= c)", "y = a + b*ceil((x - c)/100)"} {
		r := mustFit(t, model, Table(columns), []float64{1, 1, 2})
		if r.X[2] < 7.2 || r.X[2] >= 7.3 || !slices.Equal(r.Inference.Aliased, []int{2}) {
			t.Errorf("%s: got %v, with aliased parameters %v", model, r.X, r.Inference.Aliased)
		}
	}
}

// The derivative of abs is 0 at 0, which makes the start look stationary.
func TestStartOnConcaveKink(t *testing.T) {
	r := mustFit(t, "y = a + abs(b)*x", Table(generateColumns(10, 0, func(x float64) float64 { return 1 + 2*x })), []float64{0, 0})
	assertClose(t, "parameters", []float64{r.X[0], math.Abs(r.X[1])}, []float64{1, 2}, 1e-9)
}

func TestIterationLimitDuringPieceSearch(t *testing.T) {
	model, _ := Parse("y = a + b*min(x, c)", []string{"a", "b", "c"})
	options := nadir.Options{MaxIterations: 2, History: nadir.HistoryValues}
	r, _ := model.Fit(t.Context(), Table(generatePlateau()), Spec{Start: []float64{1, 1, 1.5}}, options)
	if r.Status != nadir.IterationLimit || r.Iterations != 2 || len(r.History) != 3 {
		t.Errorf("%s after %d iterations, with %d in the history", r.Status, r.Iterations, len(r.History))
	}
}

func TestRandomBreakpointFitsAreLocalMinima(t *testing.T) {
	model, _ := Parse("y = a + b*max(x - k1, 0) + c*abs(x - k2)", []string{"a", "b", "c", "k1", "k2"})
	kinkCount := 0
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 4))
		columns := generateColumns(11+10*int(seed%3), 0, func(x float64) float64 {
			return 2*max(x-3, 0) - math.Abs(x-7) + 0.3*rng.NormFloat64()
		})
		start := []float64{1, 1, 1, float64(2 + rng.IntN(3)), 6 + 2*rng.Float64()}
		for _, method := range []nadir.Method{nil, nadir.LBFGS{}} {
			r, err := model.Fit(t.Context(), Table(columns), Spec{Start: start}, nadir.Options{Method: method, MaxIterations: 1000})
			if err != nil && method == nil {
				t.Fatalf("seed %d: %v", seed, err)
			} else if err != nil {
				continue
			}
			if slices.Contains(columns["x"], r.X[3]) || slices.Contains(columns["x"], r.X[4]) {
				kinkCount++
			}
			for range 50 {
				k1, k2 := r.X[3]+1e-4*rng.NormFloat64()*float64(rng.IntN(2)), r.X[4]+1e-4*rng.NormFloat64()*float64(rng.IntN(2))
				sse := computeProfileSSE(columns, evalConstant,
					func(x float64) float64 { return max(x-k1, 0) }, func(x float64) float64 { return math.Abs(x - k2) })
				if sse < r.SSE*(1-1e-9) {
					t.Fatalf("seed %d, %s: the SSE is %g at %v, but %g at %g, %g", seed, r.Method, r.SSE, r.X, sse, k1, k2)
				}
			}
		}
	}
	if kinkCount < 5 {
		t.Errorf("only %d fits have a breakpoint on an observation", kinkCount)
	}
}

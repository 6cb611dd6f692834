package ad

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestFindLinearParams(t *testing.T) {
	var g Graph
	a, b, c, x := g.Var(0), g.Var(1), g.Var(2), g.Var(3)
	for i, testCase := range []struct {
		expr     Expr
		expected []bool
	}{
		{a.Mul(Exp.Of(b.Mul(x))).Add(c), []bool{true, false, true}},
		{a.Mul(b).Mul(x).Add(x.Div(c)), []bool{true, false, false}},
		{c.Add(a.Sub(c).Div(x.Add(b))), []bool{true, false, true}},
		{Min.Of(a.Mul(x), b).Add(c.Mul(Abs.Of(x))), []bool{false, false, true}},
		{If(Less.Of(x, c), a, b.Mul(x)), []bool{true, true, false}},
	} {
		if actual := FindLinearParams(testCase.expr, 3); !slices.Equal(actual, testCase.expected) {
			t.Errorf("case %d: got %v, expected %v", i, actual, testCase.expected)
		}
	}
}

func TestPiecewiseEqualsOriginalOnSelectedBranches(t *testing.T) {
	var g Graph
	a, b, c, x := g.Var(0), g.Var(1), g.Var(2), g.Var(3)
	expr := Sum(Min.Of(Max.Of(x, a), b), Abs.Of(x.Sub(a)), Less.Of(x, c).Mul(b), LessEqual.Of(c, x), Floor.Of(c.Mul(x)), Ceil.Of(x))
	piecewise := NewPiecewise(expr, 3, 4)
	if len(piecewise.Switches) != 6 || !slices.Equal(piecewise.IsUnused, []bool{false, false, true}) {
		t.Fatalf("%d switches, with unused parameters %v", len(piecewise.Switches), piecewise.IsUnused)
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		point := make([]float64, 4+len(piecewise.Switches))
		for j := range 4 {
			point[j] = float64(rng.IntN(7)-3) / 2 // ties are frequent
		}
		for k, s := range piecewise.Switches {
			argument := NewBlock(s.Argument, len(point), nil, 1).All(point)[0]
			point[4+k] = s.SelectBranch(argument)
			if lower, upper := s.GetInterval(point[4+k]); argument < lower || argument > upper {
				t.Fatalf("switch %d: %g is outside [%g, %g]", k, argument, lower, upper)
			}
		}
		if actual, expected := NewBlock(piecewise.Expr, len(point), nil, 1).All(point)[0], g.Eval(point, expr)[0]; actual != expected {
			t.Fatalf("at %v: got %g, expected %g", point, actual, expected)
		}
	}
	if NewPiecewise(a.Mul(Abs.Of(x)), 3, 4) != nil {
		t.Error("a nonsmooth function of a column counts as a switch")
	}
}

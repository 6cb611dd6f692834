package nlp

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestDifferencerStaysWithinBounds(t *testing.T) {
	variables := NewVariables(2)
	variables.Set(0, 0, 1, 2, 0)
	gradient := make([]float64, 2)
	NewDifferencer(variables, func(x []float64) float64 {
		if x[0] < 1 {
			t.Errorf("evaluated at %v, below the bound 1", x[0])
		}
		return x[0]*x[0]*x[0] + x[0]*math.Exp(x[1])
	}).Eval(gradient, []float64{1, 0})
	if !floats.EqualApprox(gradient, []float64{4, 1}, 1e-8) {
		t.Errorf("the gradient is %v, expected [4 1]", gradient)
	}
}

func TestSplitAgreesWithItsBaseModel(t *testing.T) {
	variables := NewVariables(3)
	variables.Set(2, 0, math.Inf(-1), 0, 0)
	rows := []Function{WeightedSum{Term: AbsTerm, Weights: []float64{1, 2, 3}}}
	base := NewFunctionModel(WeightedSum{Term: SquareTerm}, rows, variables, []float64{0}, []float64{99}, []float64{5, 0, 1})
	split := NewSplit(base, []float64{-2, 1, -4})
	p := split.Model.NewStartIterate()
	split.Model.Evaluate(&p)
	if !floats.Equal(p.X, []float64{0, 1, -4, 2, 0}) || p.Value != 21+14 || p.Constraints[0] != 16 {
		t.Errorf("the smooth form has the objective %v and the row %v at %v", p.Value, p.Constraints, p.X)
	}
	if expected := []float64{1, 2, -9, 9, -2}; !floats.Equal(p.Gradient, expected) {
		t.Errorf("the gradient is %v, expected %v", p.Gradient, expected)
	}
}

func TestNewtonSystemSolvesWithPenaltyAndFixedVariable(t *testing.T) {
	hessian := &Curvature{Pattern: HessianPattern{Rows: []int{0, 1, 2, 2}, Cols: []int{0, 1, 2, 0}}, Hessian: []float64{2, -1, 7, 5}}
	system := NewNewtonSystem(hessian, 3, JacobianPattern{Start: []int{0, 1}, Cols: []int{1}})
	system.Jacobian, system.IsFixed[2] = []float64{1}, true
	if system.Factor(0) {
		t.Error("an indefinite matrix was reported as positive definite")
	}
	system.RowWeights[0] = 5
	v := []float64{6, 8, 1}
	if !system.Factor(0) {
		t.Fatal("the penalty did not make the matrix positive definite")
	}
	system.Solve(v)
	if !floats.EqualApprox(v, []float64{3, 2, 0}, 1e-14) {
		t.Errorf("the solution is %v, expected [3 2 0]", v)
	}
}

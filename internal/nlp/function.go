package nlp

import (
	"math"

	"github.com/nadir/nadir/internal/numeric"
)

// Function has the method of nadir.Function. The optional interfaces below mirror those of package nadir too.
type Function interface {
	Eval(grad, x []float64) float64
}

type denseHessian interface{ Hessian(h, x []float64) }

type sparseHessian interface {
	HessianPattern() HessianPattern
	HessianValues(h, x []float64)
}

type sparseGradient interface {
	Support() []int
	EvalSparse(grad, x []float64) float64
}

// Weights holds a weight for each variable, or is empty when all of them are 1.
type Weights []float64

// Get returns weight j.
func (w Weights) Get(j int) float64 {
	if len(w) == 0 {
		return 1
	}
	return w[j]
}

// Term is the function that a WeightedSum applies to each variable.
type Term int

// The terms x, x² and |x|.
const (
	LinearTerm Term = iota
	SquareTerm
	AbsTerm
)

// WeightedSum is Σ Weights[j]·Term(x[j]).
type WeightedSum struct {
	Term    Term
	Weights Weights
}

// Eval implements Function. The derivative of |x| at 0 is 0.
func (f WeightedSum) Eval(grad, x []float64) (sum float64) {
	for j, xj := range x {
		value, derivative := xj, 1.0
		switch f.Term {
		case SquareTerm:
			value, derivative = xj*xj, 2*xj
		case AbsTerm:
			value, derivative = math.Abs(xj), numeric.Sign(xj)
		default:
		}
		sum += f.Weights.Get(j) * value
		if grad != nil {
			grad[j] = f.Weights.Get(j) * derivative
		}
	}
	return sum
}

package auglag

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir/internal/nlp"
)

// newTestObjective returns that of x² + y² under x + y ≥ 2, for the multiplier −1 and γ = 3.
func newTestObjective() *Objective {
	rows := []nlp.Function{nlp.WeightedSum{}}
	o := newObjective(nlp.NewFunctionModel(
		nlp.WeightedSum{Term: nlp.SquareTerm}, rows, nlp.NewVariables(2), []float64{2}, []float64{math.Inf(1)}, nil))
	o.y[0], o.gamma[0] = -1, 3
	return o
}

func TestObjectiveOnBothSidesOfTheLimit(t *testing.T) {
	for _, c := range []struct{ x, value, multiplier float64 }{{0.5, 0.5 + 1 + 3, -7}, {2, 8 - 1.0/12, 0}} {
		o, gradient := newTestObjective(), make([]float64, 2)
		value := o.Eval(gradient, []float64{c.x, c.x})
		if math.Abs(value-c.value) > 1e-14 || gradient[0] != 2*c.x+c.multiplier {
			t.Errorf("at %v: the value is %v and the gradient %v; expected %v and %v", c.x, value, gradient, c.value, 2*c.x+c.multiplier)
		}
	}
}

// halvingPreconditioner is the exact inverse Hessian of x² + y².
type halvingPreconditioner struct{}

func (halvingPreconditioner) Prepare([]float64) bool { return false }

func (halvingPreconditioner) Precondition(v []float64, _ []bool) { floats.Scale(0.5, v) }

func TestWoodburyInvertsThePenalizedHessian(t *testing.T) {
	preconditioner := newTestObjective().ExtendPreconditioner(halvingPreconditioner{})
	preconditioner.Prepare([]float64{0, 0})
	v := []float64{8*1 + 6*2, 6*1 + 8*2} // the Hessian is [8 6; 6 8]
	preconditioner.Precondition(v, nil)
	if !floats.EqualApprox(v, []float64{1, 2}, 1e-10) {
		t.Errorf("the solution is %v, expected [1 2]", v)
	}
}

package auglag

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/nlp"
	"github.com/nadir/nadir/internal/numeric"
)

// Objective is that of a subproblem, for multipliers y and penalty weights γ:
//
//	f + Σ γ·excess(c + y/2γ)² − y²/4γ
//
// where excess is the signed distance beyond a row's range. Its gradient is the Lagrangian's at the multipliers
// 2γ·excess(c + y/2γ). With y = 0 it is the quadratic penalty.
type Objective struct {
	// Model is the constrained problem.
	Model    *nlp.Model
	y, gamma []float64
	// last is the constrained problem's latest evaluation, with the multipliers that it implies.
	last      nlp.Iterate
	isDefined bool
}

func newObjective(model *nlp.Model) *Objective {
	o := &Objective{Model: model, last: model.NewIterate()}
	numeric.AllocateVectors(model.RowCount, &o.y, &o.gamma)
	return o
}

// EvaluateAt returns the constrained problem's evaluation at x, which it repeats only if x has changed.
func (o *Objective) EvaluateAt(x []float64) *nlp.Iterate {
	if !o.last.ConstraintsEvaluated || !slices.Equal(x, o.last.X) {
		copy(o.last.X, x)
		o.isDefined = o.Model.Evaluate(&o.last)
	}
	for i, value := range o.last.Constraints {
		o.last.Multipliers[i] = o.computeMultiplier(i, value)
	}
	return &o.last
}

// computeMultiplier returns 2γ·excess(value + y/2γ) for row i, arranged so that a large value does not round y away.
func (o *Objective) computeMultiplier(i int, value float64) float64 {
	if multiplier := o.y[i] + 2*o.gamma[i]*(value-o.Model.RowUpper[i]); multiplier > 0 {
		return multiplier
	}
	return min(o.y[i]+2*o.gamma[i]*(value-o.Model.RowLower[i]), 0)
}

// getResidual returns how far row i is from feasibility with complementarity: (new y − y)/2γ.
func (o *Objective) getResidual(i int) float64 {
	switch multiplier, value := o.last.Multipliers[i], o.last.Constraints[i]; {
	case multiplier > 0:
		return value - o.Model.RowUpper[i]
	case multiplier < 0:
		return value - o.Model.RowLower[i]
	}
	return -o.y[i] / (2 * o.gamma[i])
}

// Eval implements nlp.Function.
func (o *Objective) Eval(grad, x []float64) float64 {
	p := o.EvaluateAt(x)
	if !o.isDefined {
		return math.NaN()
	}
	if grad != nil {
		copy(grad, p.Gradient)
		o.Model.AddTransposeProduct(grad, p.Jacobian, p.Multipliers)
	}
	penalty := 0.0
	for i, y := range o.y {
		residual := o.getResidual(i)
		penalty += residual * (y + o.gamma[i]*residual)
	}
	return p.Value + penalty
}

// GetRowWeights overwrites dst with the penalty's second derivative by each row's value, at the last evaluation.
func (o *Objective) GetRowWeights(dst []float64) {
	for i, multiplier := range o.last.Multipliers {
		dst[i] = 0
		if multiplier != 0 || o.Model.IsEquality(i) {
			dst[i] = 2 * o.gamma[i]
		}
	}
}

func (o *Objective) scaleGamma(factor float64) {
	for i := range o.gamma {
		o.gamma[i] *= factor
	}
}

// initializeGamma sets each γ so that a typical change in its row at the start costs about ten typical changes in the objective.
func (o *Objective) initializeGamma(start *nlp.Iterate, curvature *nlp.Curvature) {
	const costRatio, curvatureDivisor, minGamma, maxGamma = 10, 100, 1e-100, 1e100
	model, variables := o.Model, o.Model.Variables
	sizes, rowSums := make([]float64, len(start.X)), make([]float64, len(start.X))
	for j, x := range start.X {
		sizes[j] = min(variables.GetLongStepSize(j, x), variables.Upper[j]-variables.Lower[j])
	}
	curvature.ComputeRowSums(rowSums, sizes)
	objectiveScale := 0.0
	for j, derivative := range start.Gradient {
		rate := math.Abs(derivative) + model.GetAbsWeight(j, nil) + rowSums[j]/curvatureDivisor
		objectiveScale = max(objectiveScale, rate*sizes[j])
	}
	for i := range o.gamma {
		violation := math.Abs(model.GetExcess(i, start.Constraints[i]))
		size := numeric.OrDefault(max(violation, model.MeasureRowSpan(start, i, sizes)), 1)
		o.gamma[i] = numeric.Clamp(costRatio*numeric.OrDefault(objectiveScale, 1)/(size*size), minGamma, maxGamma)
	}
}

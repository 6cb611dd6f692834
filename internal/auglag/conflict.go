package auglag

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/nlp"
	"github.com/nadir/nadir/internal/numeric"
)

// InfeasibleError says that the point is a local minimum of the violation, which is not zero.
type InfeasibleError struct {
	// Rows lists the rows that are violated there.
	Rows []int
}

func (*InfeasibleError) Error() string { return "the constraints conflict" }

// checkInfeasibility returns an *InfeasibleError at a local minimum of the violation. The first time, and whenever that lowers
// the violation, it only perturbs the point, since a gradient of zero may also mark a saddle or a maximum.
func (s *Solver) checkInfeasibility() error {
	const relativePerturbation = 0.1
	rows := s.objective.findConflict()
	if rows == nil {
		return nil
	}
	variables, x := s.model.Variables, s.inner.X
	copy(s.previousX, x)
	for j, xj := range s.previousX {
		step := relativePerturbation * numeric.GetPerturbation(j) * variables.GetLongStepSize(j, xj)
		x[j] = variables.OffsetWithinBounds(j, xj, step)
	}
	perturbedValues := slices.Clone(s.objective.EvaluateAt(x).Constraints)
	if !s.objective.isDefined {
		copy(x, s.previousX)
	}
	values := s.objective.EvaluateAt(s.previousX).Constraints
	if s.hasPerturbed && !isLessViolated(s.model, perturbedValues, values) {
		return &InfeasibleError{Rows: rows}
	}
	s.hasPerturbed = true
	return nil
}

// findConflict returns the violated rows if no small move from the last evaluation would lower their weighted squared violation,
// and otherwise nil.
func (o *Objective) findConflict() (rows []int) {
	const stationarityTolerance = 1e-6
	model, p := o.Model, &o.last
	weightedExcess, total, largest := make([]float64, model.RowCount), 0.0, 0.0
	for i, value := range p.Constraints {
		weightedExcess[i] = o.gamma[i] * model.GetExcess(i, value)
		total += weightedExcess[i] * model.GetExcess(i, value)
		largest = max(largest, weightedExcess[i]*model.GetExcess(i, value))
	}
	gradient, termSums := make([]float64, len(p.X)), make([]float64, len(p.X))
	model.AddTransposeProduct(gradient, p.Jacobian, weightedExcess)
	model.AddAbsTransposeProduct(termSums, p.Jacobian, weightedExcess)
	for j, derivative := range gradient {
		x := p.X[j]
		step := math.Copysign(model.Variables.GetLongStepSize(j, x), derivative)
		decrease := derivative * (x - model.Variables.Clamp(j, x-step))
		if decrease > stationarityTolerance*total && math.Abs(derivative) > stationarityTolerance*termSums[j] {
			return nil
		}
	}
	for i, value := range p.Constraints {
		if weightedExcess[i]*model.GetExcess(i, value) > stationarityTolerance*stationarityTolerance*largest {
			rows = append(rows, i)
		}
	}
	return rows
}

// isLessViolated reports whether the rows' values a violate none of them more than b do, and one of them less.
func isLessViolated(model *nlp.Model, a, b []float64) (isLess bool) {
	for i := range a {
		excess := model.GetExcess(i, b[i])
		decrease := math.Abs(excess) - math.Abs(model.GetExcess(i, a[i]))
		if decrease == 0 && excess == model.GetExcess(i, a[i]) { // a distant limit may have rounded the difference away
			decrease = numeric.Sign(excess) * (b[i] - a[i])
		}
		if !(decrease >= 0) {
			return false
		}
		isLess = isLess || decrease > 0
	}
	return isLess
}

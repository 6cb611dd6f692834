package auglag

import (
	"math"

	"github.com/nadir/nadir/internal/kkt"
	"github.com/nadir/nadir/internal/nlp"
	"github.com/nadir/nadir/internal/numeric"
)

// multiplierRefiner corrects the multipliers by least squares. They are 2γ times a tiny violation, so under a large γ they carry
// its rounding error many times over, even at a point that is right.
type multiplierRefiner struct {
	system                      *nlp.NewtonSystem
	primal, correction, initial []float64
}

// refineMultipliers replaces the multipliers of at, whose errors are errs, if better ones exist. It returns the errors that hold
// afterwards.
func (s *Solver) refineMultipliers(at *nlp.Iterate, errs kkt.Errors) kkt.Errors {
	model := s.model
	if model.RowCount == 0 {
		return errs
	}
	if s.refiner == nil {
		s.refiner = &multiplierRefiner{
			system: nlp.NewNewtonSystem(&nlp.Curvature{}, model.VariableCount, model.Jacobian),
			primal: make([]float64, model.VariableCount),
		}
		numeric.AllocateVectors(model.RowCount, &s.refiner.correction, &s.refiner.initial)
	}
	r := s.refiner
	r.setWeights(s.checker, at)
	if !r.system.Factor(1) {
		return errs
	}
	// In [D, Jᵀ; J, −1/K]·(d, Δy) = (−gradient, 0) with a large K, Δy minimises |gradient + Jᵀ·Δy| in the norm of D⁻¹.
	numeric.Negate(r.primal, s.checker.Gradient)
	clear(r.correction)
	r.system.SolveWithRows(r.primal, r.correction)
	copy(r.initial, at.Multipliers)
	for i, weight := range r.system.RowWeights {
		if weight > 0 {
			at.Multipliers[i] += r.correction[i]
		}
	}
	refined := s.checker.ComputeErrors(at)
	if numeric.AreFinite(at.Multipliers) && refined.Optimality < errs.Optimality {
		return refined
	}
	copy(at.Multipliers, r.initial)
	return errs
}

// setWeights sets up the least-squares problem in the scales of the checker's last measurement.
func (r *multiplierRefiner) setWeights(checker *kkt.Checker, at *nlp.Iterate) {
	const relativeRowWeight = 1e10
	model, system := checker.Model, r.system
	system.Jacobian = at.Jacobian
	for j, scale := range checker.Scales {
		isOnKink := at.X[j] == 0 && model.GetAbsWeight(j, at.Multipliers) > 0
		system.IsFixed[j] = checker.BoundMultipliers[j] != 0 || scale == 0 || isOnKink
		system.Metric[j] = scale * scale
	}
	for i, y := range at.Multipliers {
		maxEntry := 0.0
		for k := model.Jacobian.Start[i]; k < model.Jacobian.Start[i+1]; k++ {
			if j := model.Jacobian.Cols[k]; !system.IsFixed[j] {
				maxEntry = max(maxEntry, math.Abs(at.Jacobian[k])/checker.Scales[j])
			}
		}
		system.RowWeights[i] = 0
		if maxEntry > 0 && (y != 0 || model.IsEquality(i)) {
			system.RowWeights[i] = relativeRowWeight / (maxEntry * maxEntry)
		}
	}
}

package auglag

import (
	"context"
	"math"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/nlp"
	"github.com/nadir/nadir/internal/numeric"
)

const (
	// maxInnerSteps limits one subproblem, after which the multipliers are updated anyway.
	maxInnerSteps = 2000
	// maxTinySteps is how many steps in a row may change only the last digits of the variables.
	maxTinySteps = 3
	// gammaCheckInterval is the number of inner steps between checks of whether the first γ is too large.
	gammaCheckInterval = 20
)

// hasDiverged reports whether the subproblem seems to have no minimum.
func (s *Solver) hasDiverged() bool {
	for j, x := range s.inner.X {
		if s.model.Variables.HasGrownBy(j, x, nlp.DivergenceThreshold) {
			return true
		}
	}
	return false
}

// solveSubproblem steps method until the Lagrangian is stationary to the inner tolerance, and counts the steps.
func (s *Solver) solveSubproblem(ctx context.Context, method InnerMethod) (stepCount int, err error) {
	p := &s.inner
	if err := method.Start(ctx, p); err != nil {
		return 0, err
	}
	s.subproblem.Evaluate(p)
	tolerance, tinyStepCount := max(s.innerTolerance, s.checker.Tol/10), 0
	for stepCount < maxInnerSteps && tinyStepCount < maxTinySteps && !s.hasDiverged() {
		if ctx.Err() != nil {
			return stepCount, ctx.Err()
		}
		copy(s.previousX, p.X)
		p.ClearReport()
		if err := method.Step(ctx, p); err != nil || !s.subproblem.CompleteEvaluation(p) {
			return stepCount, err
		}
		stepCount++
		s.model.Variables.UpdateTypicalSizes(p.X)
		if s.isStationary(s.objective.EvaluateAt(p.X), tolerance) {
			break
		}
		if stepCount%gammaCheckInterval == 0 && s.isGammaTooLarge() {
			s.gammaDecreaseCount++
			s.objective.scaleGamma(gammaDecreaseFactor)
			s.subproblem.Evaluate(p)
		}
		tinyStepCount++
		if !areWithinRounding(s.previousX, p.X, s.checker.Sizes) {
			tinyStepCount = 0
		}
	}
	return stepCount, nil
}

// isStationary measures p, with fresh curvature only if it passes with the old.
func (s *Solver) isStationary(p *nlp.Iterate, tolerance float64) bool {
	c := s.checker
	return c.ComputeErrors(p).Stationarity <= tolerance && c.ComputeFreshErrors(p).Stationarity <= tolerance ||
		c.IsFeasibleWithZeroGradient(p)
}

// isGammaTooLarge reports whether the first estimate of γ seems to be why a subproblem is slow: it keeps the point so close
// to the constraints that the inner method can take only short steps along them.
func (s *Solver) isGammaTooLarge() bool {
	const maxRelativeResidual = 1e-3
	if s.settings.FirstGamma > 0 || s.hasRaisedGamma || s.gammaDecreaseCount >= maxGammaDecreases {
		return false
	}
	for i, size := range s.checker.RowSizes {
		if math.Abs(s.objective.getResidual(i)) > maxRelativeResidual*size {
			return false
		}
	}
	return kernel.MaxAbs(s.objective.last.Multipliers) > 0
}

// areWithinRounding reports whether a and b differ only in the last digits of sizes.
func areWithinRounding(a, b, sizes []float64) bool {
	for j := range a {
		if math.Abs(a[j]-b[j]) > 64*numeric.Epsilon*sizes[j] {
			return false
		}
	}
	return true
}

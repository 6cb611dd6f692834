// Package linesearch chooses the length of a step along a path that is projected onto a Face. Where the objective's values differ
// only by rounding, it judges by the directional derivatives alone (Hager and Zhang, 2005).
package linesearch

import (
	"context"
	"math"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/nlp"
	"github.com/nadir/nadir/internal/numeric"
)

// The constants of the Wolfe conditions.
const (
	// SufficientDecrease is c₁, the fraction of the predicted decrease that a step must achieve.
	SufficientDecrease = 1e-4
	// InexactCurvature is c₂, the fraction of the directional derivative that may remain, after a Newton-type step.
	InexactCurvature = 0.9
	// ExactCurvature is c₂ of the strong conditions, for a step that minimises along the direction.
	ExactCurvature = 1e-4
)

const (
	// maxUnresolvedStep is a relative step whose effect on the value may be lost in the rounding of its terms.
	maxUnresolvedStep = 1e-7
	maxTrials         = 80
)

// Search is the workspace of a method that searches along a direction.
type Search struct {
	Face      Face
	Direction []float64
	// Trial holds the last trial and, after a step, the iterate that it left.
	Trial nlp.Iterate

	model        *nlp.Model
	bestTrial    nlp.Iterate
	displacement []float64
}

// sample is the objective and its directional derivative at one step length. The value is +Inf where it is undefined.
type sample struct{ length, value, derivative float64 }

// New allocates a Search for model, which has no rows.
func New(model *nlp.Model) *Search {
	s := &Search{Face: newFace(model), model: model, Trial: model.NewIterate(), bestTrial: model.NewIterate()}
	numeric.AllocateVectors(model.VariableCount, &s.Direction, &s.displacement)
	return s
}

// evalTrial evaluates Trial at the given length from at. It also returns the change that the gradient at at predicts, which is 0
// for a step too short to move the point.
func (s *Search) evalTrial(at *nlp.Iterate, length float64) (t sample, predicted float64, isClipped bool) {
	isClipped = s.Face.Project(s.Trial.X, at.X, length, s.Direction)
	displacement, trialX := s.displacement[:len(at.X)], s.Trial.X[:len(at.X)]
	for j, x := range at.X {
		displacement[j] = trialX[j] - x
	}
	t = sample{length: length, value: math.Inf(1)}
	predicted = kernel.Dot(s.Face.Gradient, displacement)
	if predicted < 0 && numeric.IsFinite(predicted) && s.model.Evaluate(&s.Trial) {
		t.value = s.model.GetObjective(&s.Trial)
		t.derivative = kernel.Dot(s.Trial.Gradient, displacement) / length
		if len(s.model.L1) > 0 {
			t.derivative += kernel.Dot(s.Face.l1Gradient, displacement) / length
		}
	}
	return t, predicted, isClipped
}

// hasSufficientDecrease reports whether the trial t achieves the fraction c of the predicted change from startValue: by its value
// or, if it misses that through rounding alone, by its derivative.
func (s *Search) hasSufficientDecrease(at *nlp.Iterate, startValue float64, t sample, predicted, c float64) bool {
	// minApproximateC is δ of Hager and Zhang's approximate Wolfe conditions.
	const minApproximateC = 0.1
	change := t.value - startValue
	if change <= c*predicted && change < 0 {
		return true
	}
	if !numeric.IsFinite(t.value) || t.derivative*t.length > (2*max(c, minApproximateC)-1)*predicted {
		return false
	}
	return change <= nlp.RelativeValueError*math.Abs(startValue) || t.derivative*t.length >= InexactCurvature*predicted &&
		s.model.Variables.MeasureRelativeStep(at.X, s.displacement) <= maxUnresolvedStep
}

// TakeWolfeStep moves at along Direction, trying the given length first, until at most the fraction curvature of the directional
// derivative remains.
func (s *Search) TakeWolfeStep(ctx context.Context, at *nlp.Iterate, length, curvature float64) error {
	const maxMagnitude = nlp.DivergenceThreshold * nlp.DivergenceThreshold
	start := sample{value: s.model.GetObjective(at), derivative: kernel.Dot(s.Face.Gradient, s.Direction)}
	// The objective still falls at lower, and upper is too long. best is the lowest acceptable trial, held in bestTrial.
	lower, upper, best := start, sample{length: math.Inf(1)}, start
	for range maxTrials {
		t, predicted, isClipped := s.evalTrial(at, length)
		isSufficient := s.hasSufficientDecrease(at, start.value, t, predicted, SufficientDecrease)
		isBest := isSufficient && t.value <= best.value+max(nlp.RelativeValueError*math.Abs(best.value), t.value-start.value)
		remaining := t.derivative * length / predicted
		if isBest {
			best = t
			s.Trial, s.bestTrial = s.bestTrial, s.Trial
			if isClipped || remaining <= curvature && (curvature == InexactCurvature || remaining >= -curvature) {
				break
			}
		}
		switch {
		case isBest && remaining > 0 || predicted == 0 && !numeric.IsFinite(upper.length):
			lower = sample{length, best.value, t.derivative}
		case isSufficient && remaining > 0 && t.value <= lower.value: // the best so far lies beyond the minimum
			lower = t
		default:
			upper = t
		}
		length = interpolateLength(lower, upper)
		isExhausted := predicted == 0 && numeric.IsFinite(upper.length) || length <= lower.length || length >= upper.length
		if isExhausted || isBest && kernel.MaxAbs(s.bestTrial.X) > maxMagnitude || ctx.Err() != nil {
			break
		}
	}
	return s.acceptBest(ctx, at, best)
}

// acceptBest moves at to the best trial, if there is one.
func (s *Search) acceptBest(ctx context.Context, at *nlp.Iterate, best sample) error {
	if best.length == 0 {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return nlp.ErrNoProgress
	}
	s.Trial, s.bestTrial = s.bestTrial, s.Trial
	s.AcceptTrial(at, best.length)
	return nil
}

// AcceptTrial moves at to Trial, which lies the given length away.
func (s *Search) AcceptTrial(at *nlp.Iterate, length float64) {
	at.MoveTo(&s.Trial)
	at.StepSize = length
}

// interpolateLength picks the next trial between lower, where the objective still falls, and upper, which is too long.
func interpolateLength(lower, upper sample) float64 {
	const minGrowth, maxGrowth, minFraction, maxFraction = 4, 1e3, 0.01, 0.9
	width := upper.length - lower.length
	switch {
	case !numeric.IsFinite(width):
		return lower.length * max(minGrowth, min(lower.length, maxGrowth))
	case !numeric.IsFinite(upper.value):
		return lower.length + width/4
	}
	var fraction float64
	if increase := upper.value - lower.value; upper.derivative > 0 && increase <= -lower.derivative*width {
		fraction = lower.derivative / (lower.derivative - upper.derivative) // where the derivative crosses zero
	} else {
		fraction = max(0.1, lower.derivative*width/(2*(lower.derivative*width-increase))) // the minimum of a parabola
	}
	if !numeric.IsFinite(fraction) {
		fraction = 0.5
	}
	return lower.length + width*numeric.Clamp(fraction, minFraction, maxFraction)
}

// GetUnitLength returns the length of step from at along Direction that changes some variable by its own size.
func (s *Search) GetUnitLength(at *nlp.Iterate) float64 {
	if length := 1 / s.model.Variables.MeasureRelativeStep(at.X, s.Direction); numeric.IsFinite(length) {
		return length
	}
	return 1
}

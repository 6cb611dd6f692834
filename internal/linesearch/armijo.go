package linesearch

import (
	"context"

	"github.com/nadir/nadir/internal/nlp"
	"github.com/nadir/nadir/internal/numeric"
)

// Backtracking holds the settings of an Armijo search.
type Backtracking struct {
	// FirstLength is multiplied by Shrink until the objective falls by the fraction C of the predicted decrease.
	FirstLength, Shrink, C float64
	// MaxTrials, if positive, is the trial that is accepted in any case, and marked as forced.
	MaxTrials int
}

// TakeArmijoStep moves at along Direction by backtracking.
func (s *Search) TakeArmijoStep(ctx context.Context, at *nlp.Iterate, settings Backtracking) error {
	startValue, length := s.model.GetObjective(at), settings.FirstLength
	for trialCount := 1; ctx.Err() == nil; trialCount++ {
		t, predicted, _ := s.evalTrial(at, length)
		if predicted == 0 {
			return nlp.ErrNoProgress
		}
		isSufficient := s.hasSufficientDecrease(at, startValue, t, predicted, settings.C)
		if isSufficient || settings.MaxTrials > 0 && trialCount >= settings.MaxTrials && numeric.IsFinite(t.value) {
			s.AcceptTrial(at, length)
			at.Forced = !isSufficient
			return nil
		}
		length *= settings.Shrink
	}
	return ctx.Err()
}

// TryStep moves at by the given length along Direction if that achieves a sufficient decrease, and reports whether it did.
func (s *Search) TryStep(at *nlp.Iterate, length float64) bool {
	t, predicted, _ := s.evalTrial(at, length)
	if !s.hasSufficientDecrease(at, s.model.GetObjective(at), t, predicted, SufficientDecrease) {
		return false
	}
	s.AcceptTrial(at, length)
	return true
}

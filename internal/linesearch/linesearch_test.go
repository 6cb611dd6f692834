package linesearch

import (
	"errors"
	"math"
	"testing"

	"github.com/nadir/nadir/internal/nlp"
)

// newParabolaSearch returns a search on x² + l1·|x| with x ≥ lower, from x = 4 along direction.
func newParabolaSearch(lower, l1, direction float64) (*Search, *nlp.Iterate) {
	variables := nlp.NewVariables(1)
	variables.Set(0, 4, lower, math.Inf(1), 0)
	model := nlp.NewFunctionModel(nlp.WeightedSum{Term: nlp.SquareTerm}, nil, variables, nil, nil, []float64{l1})
	s, at := New(model), model.NewStartIterate()
	model.Evaluate(&at)
	s.Face.Select(&at)
	s.Direction[0] = direction
	return s, &at
}

func TestWolfeStep(t *testing.T) {
	for _, c := range []struct {
		name                             string
		lower, l1, firstLength, expected float64
	}{
		{"extends a short trial", -9, 0, 1e-3, 0}, {"shortens a long trial", -99, 0, 50, 0},
		{"stops at a bound", 1, 0, 5, 1}, {"stops at the kink", -9, 1, 7, 0},
	} {
		s, at := newParabolaSearch(c.lower, c.l1, -1)
		if err := s.TakeWolfeStep(t.Context(), at, c.firstLength, ExactCurvature); err != nil || math.Abs(at.X[0]-c.expected) > 1e-3 {
			t.Errorf("%s: %v at %v, expected %v", c.name, err, at.X[0], c.expected)
		}
	}
}

func TestAscentDirectionMakesNoProgress(t *testing.T) {
	s, at := newParabolaSearch(-9, 0, 1)
	if err := s.TakeWolfeStep(t.Context(), at, 1, InexactCurvature); !errors.Is(err, nlp.ErrNoProgress) || at.X[0] != 4 {
		t.Errorf("%v at %v, expected ErrNoProgress at 4", err, at.X[0])
	}
}

func TestArmijoStepIsForcedAtMaxTrials(t *testing.T) {
	for maxTrials, expectedLength := range map[int]float64{0: 4, 2: 16} {
		s, at := newParabolaSearch(-99, 0, -1)
		err := s.TakeArmijoStep(t.Context(), at, Backtracking{FirstLength: 32, Shrink: 0.5, C: 0.1, MaxTrials: maxTrials})
		if err != nil || at.StepSize != expectedLength || at.Forced != (maxTrials > 0) {
			t.Errorf("at most %d trials: %v, length %v, forced %v", maxTrials, err, at.StepSize, at.Forced)
		}
	}
}

package nadir

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/nadir/nadir/internal/auglag"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/linesearch"
	"github.com/nadir/nadir/internal/nlp"
	"github.com/nadir/nadir/internal/numeric"
	"github.com/nadir/nadir/internal/quasinewton"
)

// LBFGS is the limited-memory BFGS method (Liu and Nocedal, 1989). It steps along −B⁻¹·g over the free variables,
// where B agrees with the changes in the gradient g over the last few steps. Steps are projected onto the bounds and,
// under an L1 term, onto the current orthant, so bounds and zeros are met exactly. See also Preconditioner.
type LBFGS struct {
	// Memory is the number of steps kept, 10 when zero, or fewer for a handful of variables.
	Memory int
}

const (
	defaultPairCount = 10
	// minScaledCurvatureRatio is the ratio between the variables' curvatures from which LBFGS scales them.
	minScaledCurvatureRatio = 1e6
)

// Name implements Method.
func (LBFGS) Name() string { return "lbfgs" }

// Start implements Method.
func (m LBFGS) Start(_ context.Context, run *Run, _ *Point) (Stepper, error) {
	if err := refuseConstraints(m, run); err != nil {
		return nil, err
	}
	n := run.model.VariableCount
	s := &lbfgsStepper{
		variables: run.model.Variables, search: linesearch.New(run.model),
		curvature: run.curvature, preconditioner: run.preconditioner,
		memory: quasinewton.New(n, numeric.OrDefault(m.Memory, min(defaultPairCount, 2*n+1))), work: make([]float64, n),
	}
	if run.penalty != nil {
		s.preconditioner = run.penalty.ExtendPreconditioner(s.preconditioner)
	}
	for j, scale := range s.variables.Scales {
		if scale > 0 {
			s.setDiagonal(j, scale*scale)
		}
	}
	return s, nil
}

type lbfgsStepper struct {
	variables      *nlp.Variables
	search         *linesearch.Search
	memory         *quasinewton.Memory
	preconditioner auglag.Preconditioner
	// diagonal is that of B₀⁻¹, up to a factor, or nil for the identity. It follows the first hessianCount samples of curvature.
	diagonal     []float64
	curvature    *nlp.Curvature
	hessianCount int
	work         []float64
}

func (s *lbfgsStepper) Step(ctx context.Context, at *Point) error {
	s.search.Face.Select(at)
	if s.preconditioner == nil {
		s.scaleByCurvature()
	} else if s.preconditioner.Prepare(at.X) {
		s.memory.Reset()
	}
	err := s.takeStep(ctx, at)
	if errors.Is(err, nlp.ErrNoProgress) && s.memory.Len() > 0 {
		s.memory.Reset()
		err = s.takeStep(ctx, at)
	}
	if errors.Is(err, nlp.ErrNoProgress) && s.preconditioner == nil {
		s.scaleBySizes(at.X)
		err = s.takeStep(ctx, at)
	}
	if previous := &s.search.Trial; err == nil {
		s.memory.Add(previous.X, at.X, previous.Gradient, at.Gradient)
	}
	return err
}

func (s *lbfgsStepper) takeStep(ctx context.Context, at *Point) error {
	face, direction, factor := &s.search.Face, s.search.Direction, 1.0
	if s.memory.Len() > 0 {
		factor = s.computeInitialFactor()
	}
	numeric.Negate(direction, face.Gradient)
	s.memory.Solve(direction, func(v []float64) { s.applyInitialInverse(v, factor) })
	numeric.ApplyMask(direction, face.IsFree)
	for j := range face.IsFree {
		if direction[j] < 0 && at.X[j] == face.Lower[j] || direction[j] > 0 && at.X[j] == face.Upper[j] {
			direction[j] = 0
		}
	}
	length := 1.0
	if s.memory.Len() == 0 && s.preconditioner == nil {
		length = s.search.GetUnitLength(at)
	}
	return s.search.TakeWolfeStep(ctx, at, length, linesearch.InexactCurvature)
}

// computeInitialFactor returns the multiple of B₀⁻¹ that agrees best with the newest step.
func (s *lbfgsStepper) computeInitialFactor() float64 {
	y, sy := s.memory.Newest()
	scaledY := y
	if !s.search.Face.IsWholeSpace || s.diagonal != nil || s.preconditioner != nil {
		scaledY = s.work
		copy(scaledY, y)
		s.applyInitialInverse(scaledY, 1)
	}
	if factor := sy / kernel.Dot(y, scaledY); numeric.IsFinite(factor) && factor > 0 {
		return factor
	}
	return 1
}

// applyInitialInverse overwrites v with factor·B₀⁻¹·v over the free variables.
func (s *lbfgsStepper) applyInitialInverse(v []float64, factor float64) {
	isFree := s.search.Face.IsFree
	numeric.ApplyMask(v, isFree)
	if s.preconditioner != nil {
		s.preconditioner.Precondition(v, isFree)
		numeric.ApplyMask(v, isFree)
	} else {
		for j, entry := range s.diagonal {
			v[j] *= entry
		}
	}
	for j := range v {
		v[j] *= factor
	}
}

func (s *lbfgsStepper) setDiagonal(j int, entry float64) {
	if s.diagonal == nil {
		s.diagonal = slices.Repeat([]float64{1}, len(s.work))
	}
	s.diagonal[j] = entry
}

// scaleByCurvature scales the variables by the diagonal of the latest Hessian, if that is very uneven.
func (s *lbfgsStepper) scaleByCurvature() {
	if s.curvature.Hessian == nil || s.curvature.HessianCount == s.hessianCount {
		return
	}
	s.hessianCount = s.curvature.HessianCount
	s.curvature.ComputeDiagonal(s.work)
	smallest, largest := math.Inf(1), kernel.MaxAbs(s.work)
	for _, h := range s.work {
		if h != 0 {
			smallest = min(smallest, math.Abs(h))
		}
	}
	if largest == 0 || largest < minScaledCurvatureRatio*smallest && s.diagonal == nil {
		return
	}
	for j, h := range s.work {
		s.setDiagonal(j, 1/numeric.OrDefault(math.Abs(h), smallest))
	}
}

// scaleBySizes scales the variables by their sizes at x, which frees one that is too large for the steps to move.
func (s *lbfgsStepper) scaleBySizes(x []float64) {
	for j, xj := range x {
		size := s.variables.GetStepSize(j, xj)
		s.setDiagonal(j, size*size)
	}
}

package nadir

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/nadir/nadir/internal/auglag"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/linesearch"
	"github.com/nadir/nadir/internal/nlp"
	"github.com/nadir/nadir/internal/numeric"
)

const (
	// maxDenseNewtonSize is the most variables for which Newton estimates a Hessian that it is not given.
	maxDenseNewtonSize = 5000
	// minPositiveDamping is the least δ other than zero.
	minPositiveDamping = 1e-12
	// maxDampedStep and maxUndampedStep are how many times its own size a step may move a variable.
	maxDampedStep, maxUndampedStep = 10, 1e12
	// maxActiveSetRounds limits the factorisations that one step spends on finding the bounds that block it.
	maxActiveSetRounds = 8
)

// Newton is Newton's method with a line search. It steps along −(H + δ·D)⁻¹·g for the gradient g and the Hessian H,
// where the damping δ of a diagonal D is zero unless H is not positive definite (Nocedal and Wright, Numerical
// Optimization, §3.4). A variable that the step would carry past a bound, or past zero under an L1 term, is fixed
// there and the rest are solved for again. A Hessian that the problem does not supply comes from finite differences.
type Newton struct{}

// Name implements Method.
func (Newton) Name() string { return "newton" }

// Start implements Method.
func (m Newton) Start(_ context.Context, run *Run, _ *Point) (Stepper, error) {
	if err := refuseConstraints(m, run); err != nil {
		return nil, err
	}
	s := &newtonStepper{
		variables: run.model.Variables, search: linesearch.New(run.model), source: run.model, penalty: run.penalty,
	}
	if s.penalty != nil {
		s.source = s.penalty.Model
	}
	if !s.source.HasExactHessian && s.source.VariableCount > maxDenseNewtonSize {
		reason := fmt.Sprintf("needs second derivatives for more than %d variables; use lbfgs", maxDenseNewtonSize)
		return nil, &MethodError{m.Name(), reason}
	}
	if !s.source.HasCheapHessian() && s.source.CountHessianEntries() == 0 {
		return nil, &MethodError{m.Name(), "needs second derivatives, and this problem's do not fit in memory; use lbfgs"}
	}
	if err := s.source.CheckSystemMemory(true); err != nil {
		return nil, err
	}
	numeric.AllocateVectors(s.source.VariableCount, &s.boundStep, &s.work, &s.unboundedDirection)
	return s, nil
}

type newtonStepper struct {
	variables *nlp.Variables
	search    *linesearch.Search
	// source is the model whose Hessian is taken. Inside an outer method it is the constrained problem, and the curvature of
	// penalty enters through the system's rows.
	source  *nlp.Model
	penalty *auglag.Objective

	hessian nlp.Curvature
	system  *nlp.NewtonSystem
	// lastDamping is the last δ other than zero, and minDamping the least δ of the next step.
	lastDamping, minDamping float64

	// boundStep holds the step of each variable that is fixed at a bound.
	boundStep, unboundedDirection, work []float64
}

// markReusable implements reusableStepper: a new run would repeat the analysis of the pattern.
func (*newtonStepper) markReusable() {}

func (s *newtonStepper) Step(ctx context.Context, at *Point) error {
	const minRetryDamping, retryGrowth = 1e-4, 100
	s.search.Face.Select(at)
	s.updateSystem(at)
	if s.system.MemoryError != nil {
		return s.system.MemoryError
	}
	err := s.takeStep(ctx, at, s.minDamping)
	if errors.Is(err, nlp.ErrNoProgress) {
		err = s.takeStep(ctx, at, max(minRetryDamping, retryGrowth*s.minDamping))
	}
	if err == nil {
		s.updateMinDamping(at.StepSize)
	}
	return err
}

func (s *newtonStepper) updateSystem(at *Point) {
	sourcePoint := at
	if s.penalty != nil {
		sourcePoint = s.penalty.EvaluateAt(at.X)
	}
	s.hessian.SampleHessian(s.source, sourcePoint)
	if s.system == nil {
		s.system = nlp.NewNewtonSystem(&s.hessian, s.source.VariableCount, s.source.Jacobian)
	}
	if s.penalty != nil {
		s.system.Jacobian = sourcePoint.Jacobian
		s.penalty.GetRowWeights(s.system.RowWeights)
	}
	s.system.SetMetric(s.variables, at.X, s.search.Face.Gradient)
}

func (s *newtonStepper) takeStep(ctx context.Context, at *Point, minDamping float64) error {
	for j, isFree := range s.search.Face.IsFree {
		s.system.IsFixed[j] = !isFree
	}
	damping := s.computeDampedDirection(at.X, minDamping)
	if math.IsNaN(damping) {
		return nlp.ErrNoProgress
	}
	if !s.search.Face.IsWholeSpace {
		s.restrictToFace(at.X, damping)
	}
	return s.search.TakeWolfeStep(ctx, at, 1, linesearch.InexactCurvature)
}

// computeDampedDirection finds the direction with the least δ, from damping upwards, that makes it a descent of limited
// length. It returns that δ, or NaN if there is none.
func (s *newtonStepper) computeDampedDirection(x []float64, damping float64) float64 {
	const firstGrowth, laterGrowth, minGrowth, maxGrowth = 100, 6, 4, 1e4
	if !s.system.Factor(damping) {
		growth := float64(laterGrowth)
		if s.lastDamping == 0 {
			growth = firstGrowth // nothing is known yet of the size needed
		}
		damping = s.system.FactorDamped(max(minGrowth*damping, s.lastDamping/minGrowth, minPositiveDamping), growth)
	}
	for direction := s.search.Direction; !math.IsNaN(damping); {
		numeric.Negate(direction, s.search.Face.Gradient)
		s.system.Solve(direction)
		length := s.measureDirection(x)
		if numeric.AreFinite(direction) && (length <= maxDampedStep || damping == 0 && length <= maxUndampedStep) {
			break
		}
		growth := numeric.Clamp(length/maxDampedStep, minGrowth, maxGrowth)
		damping = s.system.FactorDamped(max(damping*growth, minPositiveDamping), minGrowth)
	}
	if damping > 0 {
		s.lastDamping = damping
	}
	return damping
}

// measureDirection returns the length of the direction, relative to the variables' sizes at x or to 1.
func (s *newtonStepper) measureDirection(x []float64) (length float64) {
	for j, d := range s.search.Direction {
		if size := max(s.variables.GetStepSize(j, x[j]), 1); math.Abs(d) > length*size {
			length = math.Abs(d) / size
		}
	}
	return length
}

// updateMinDamping raises minDamping after a step that the line search cut to a small length, and lowers it after a long one.
func (s *newtonStepper) updateMinDamping(length float64) {
	const shortLength, longLength, smallestDamping = 1e-3, 0.1, 1e-8
	switch {
	case length < shortLength:
		s.minDamping = numeric.Clamp(10*s.minDamping, smallestDamping, 1)
	case length > longLength && s.minDamping < smallestDamping:
		s.minDamping = 0
	case length > longLength:
		s.minDamping /= 10
	}
}

// restrictToFace replaces a direction that leaves the face with one that ends on it, if the model falls along that too.
func (s *newtonStepper) restrictToFace(x []float64, damping float64) {
	direction, gradient := s.search.Direction, s.search.Face.Gradient
	copy(s.unboundedDirection, direction)
	clear(s.boundStep)
	for round := 0; s.fixCrossingVariables(x); round++ {
		if round == maxActiveSetRounds || !s.system.Factor(damping) {
			break
		}
		s.system.Multiply(s.work, s.boundStep)
		for j, derivative := range gradient {
			direction[j] = -derivative - s.work[j]
		}
		s.system.Solve(direction)
		kernel.Axpy(direction, 1, s.boundStep)
	}
	derivative := kernel.Dot(gradient, direction)
	if !(derivative < 0 && derivative+s.system.Multiply(s.work, direction)/2 < 0) {
		copy(direction, s.unboundedDirection)
	}
}

// fixCrossingVariables fixes the variables that the direction carries off the face, and reports whether there were any.
func (s *newtonStepper) fixCrossingVariables(x []float64) (found bool) {
	face := &s.search.Face
	for j, d := range s.search.Direction {
		if end := numeric.Clamp(x[j]+d, face.Lower[j], face.Upper[j]); !s.system.IsFixed[j] && end != x[j]+d {
			// The step overshoots by a few ulps, so that the projection lands the variable exactly on the bound.
			s.system.IsFixed[j], s.boundStep[j], found = true, (end-x[j])*(1+4*numeric.Epsilon), true
		}
	}
	return found
}

package nlp

import (
	"math"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/numeric"
)

// Steps of finite differences, relative to the variable's size. Each balances truncation against rounding.
const (
	ValueStep         = 6e-6 // a second-order difference of values: the cube root of epsilon
	GradientStep      = 1e-7 // a first-order difference of exact gradients
	NoisyGradientStep = 1e-4 // the same, of gradients that are themselves differences
)

const (
	// minResolvedChange is the relative change in a value that stands out from its rounding.
	minResolvedChange = 1e4 * numeric.Epsilon
	// maxValueStep is the relative length to which a difference of values may be extended.
	maxValueStep = 1e-3
)

// Differencer is a Function whose gradient comes from differences of values, taken inside the bounds.
type Differencer struct {
	variables *Variables
	evalValue func(x []float64) float64
	shiftedX  []float64
	// gradientErrors holds the rounding error of each entry of the last gradient.
	gradientErrors []float64
	// lastChange is the most that the value changed in the last difference.
	lastChange float64
}

// NewDifferencer returns the Function whose values evalValue gives.
func NewDifferencer(variables *Variables, evalValue func(x []float64) float64) *Differencer {
	d := &Differencer{variables: variables, evalValue: evalValue}
	numeric.AllocateVectors(len(variables.Lower), &d.shiftedX, &d.gradientErrors)
	return d
}

// bindVariables makes a Differencer respect variables. It returns any other function as it is.
func bindVariables(f Function, variables *Variables) Function {
	if d, ok := f.(*Differencer); ok && d.variables != variables {
		return NewDifferencer(variables, d.evalValue)
	}
	return f
}

// Eval implements Function.
func (d *Differencer) Eval(grad, x []float64) float64 {
	value := d.evalValue(x)
	if grad != nil {
		copy(d.shiftedX, x)
		for j := range x {
			grad[j], _ = d.estimateResolvedPartial(j, value)
		}
	}
	return value
}

// EstimatePartial returns the derivative by variable j at x, where the function is value.
func (d *Differencer) EstimatePartial(x []float64, j int, value float64) float64 {
	copy(d.shiftedX, x)
	partial, _ := d.estimateResolvedPartial(j, value)
	return partial
}

// EstimatePartialWithError is EstimatePartial, and also bounds the truncation and rounding error of the estimate.
func (d *Differencer) EstimatePartialWithError(x []float64, j int, value float64) (partial, errorBound float64) {
	const coarseStepFactor, roundingMargin = 4, 16
	copy(d.shiftedX, x)
	partial, step := d.estimateResolvedPartial(j, value)
	// The two estimates differ by more than the finer one's truncation error.
	coarse := d.estimatePartial(j, value, coarseStepFactor*step)
	return partial, math.Abs(partial-coarse) + roundingMargin*d.gradientErrors[j]
}

// estimateResolvedPartial is estimatePartial with a step that is extended until its effect stands out from the value's
// rounding, as a large offset or a variable that only happens to be tiny requires. It also returns that step.
func (d *Differencer) estimateResolvedPartial(j int, value float64) (partial, step float64) {
	size := d.variables.GetStepSize(j, d.shiftedX[j])
	maxStep := min(maxValueStep*max(size, 1), d.variables.Upper[j]-d.variables.Lower[j])
	step = ValueStep * size
	partial = d.estimatePartial(j, value, step)
	for d.lastChange < minResolvedChange*math.Abs(value) && 10*step <= maxStep {
		coarser := d.estimatePartial(j, value, 10*step)
		if !numeric.IsFinite(coarser) {
			break
		}
		partial, step = coarser, 10*step
	}
	d.gradientErrors[j] = 2 * numeric.Epsilon * math.Abs(value) / step
	return partial, step
}

// estimatePartial differentiates by variable j at shiftedX, where the function is value. It takes the parabola through two
// more points: on either side where the bounds and the function's domain allow, and otherwise both on one side.
func (d *Differencer) estimatePartial(j int, value, step float64) float64 {
	x := d.shiftedX[j]
	if d.variables.IsFixed(j) {
		return 0
	}
	if x-step >= d.variables.Lower[j] && x+step <= d.variables.Upper[j] {
		if partial := d.differentiateParabola(j, value, x-step, x+step); numeric.IsFinite(partial) {
			return partial
		}
	}
	partial := math.NaN()
	for _, offset := range [...]float64{2 * step, -2 * step} {
		if end := d.variables.OffsetWithinBounds(j, x, offset); !numeric.IsFinite(partial) {
			partial = d.differentiateParabola(j, value, (x+end)/2, end)
		}
	}
	return partial
}

// differentiateParabola returns the derivative at shiftedX of the parabola through it and the values a and b of variable j.
func (d *Differencer) differentiateParabola(j int, value, a, b float64) float64 {
	x := d.shiftedX[j]
	d.shiftedX[j] = a
	secantA := (d.evalValue(d.shiftedX) - value) / (a - x)
	d.shiftedX[j] = b
	secantB := (d.evalValue(d.shiftedX) - value) / (b - x)
	d.shiftedX[j] = x
	d.lastChange = max(math.Abs(secantA*(a-x)), math.Abs(secantB*(b-x)))
	return (secantA*(b-x) - secantB*(a-x)) / (b - a)
}

// HasDifferencedGradient reports whether the objective or a row is a Differencer.
func (m *Model) HasDifferencedGradient() bool {
	if m.functions == nil {
		return false
	}
	for f := range m.functions.iterateFunctions {
		if _, ok := f.(*Differencer); ok {
			return true
		}
	}
	return false
}

// AddDifferenceErrors adds to dst the rounding error that differences left in the Lagrangian's last gradient.
func (m *Model) AddDifferenceErrors(dst, multipliers []float64) {
	if m.functions == nil {
		return
	}
	if d, ok := m.functions.objective.(*Differencer); ok {
		kernel.Axpy(dst, 1, d.gradientErrors)
	}
	for i, f := range m.functions.rows {
		if d, ok := f.(*Differencer); ok {
			kernel.Axpy(dst, math.Abs(multipliers[i]), d.gradientErrors)
		}
	}
}

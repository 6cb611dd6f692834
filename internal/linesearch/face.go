package linesearch

import (
	"github.com/nadir/nadir/internal/nlp"
	"github.com/nadir/nadir/internal/numeric"
)

// Face is the box around a point within which the objective is smooth: the bounds, restricted to one orthant where there is an
// L1 term. A step that is projected onto it lands exactly on a bound, or exactly on zero.
type Face struct {
	// IsWholeSpace says that there are no bounds and no L1 term.
	IsWholeSpace bool
	Lower, Upper []float64
	// Gradient is the whole objective's, but 0 for the variables that are not free.
	Gradient []float64
	// IsFree says whether each variable can move downhill. It is nil on the whole space.
	IsFree []bool

	model *nlp.Model
	// l1Gradient is the gradient of the L1 term on the face.
	l1Gradient []float64
}

func newFace(model *nlp.Model) Face {
	variables := model.Variables
	f := Face{model: model, Lower: variables.Lower, Upper: variables.Upper}
	f.IsWholeSpace = len(model.L1) == 0 && !variables.HasBounds()
	if !f.IsWholeSpace {
		numeric.AllocateVectors(model.VariableCount, &f.Lower, &f.Upper, &f.l1Gradient, &f.Gradient)
		f.IsFree = make([]bool, model.VariableCount)
	}
	return f
}

// Select finds the face on which the objective falls from at.
func (f *Face) Select(at *nlp.Iterate) {
	if f.IsWholeSpace {
		f.Gradient = at.Gradient
		return
	}
	variables, l1 := f.model.Variables, f.model.L1
	for j, x := range at.X {
		lower, upper, derivative := variables.Lower[j], variables.Upper[j], at.Gradient[j]
		if len(l1) > 0 && l1[j] > 0 {
			if x > 0 || x == 0 && derivative < 0 {
				lower, f.l1Gradient[j] = max(lower, 0), l1[j]
			} else {
				upper, f.l1Gradient[j] = min(upper, 0), -l1[j]
			}
			derivative += f.l1Gradient[j]
		}
		f.IsFree[j] = lower < upper && (x > lower || derivative <= 0) && (x < upper || derivative >= 0)
		if !f.IsFree[j] {
			derivative = 0
		}
		f.Lower[j], f.Upper[j], f.Gradient[j] = lower, upper, derivative
	}
}

// Project sets dst to the projection of x + length·direction onto the face, and reports whether that shortened the move of a
// variable which did move.
func (f *Face) Project(dst, x []float64, length float64, direction []float64) (isClipped bool) {
	dst, direction = dst[:len(x)], direction[:len(x)]
	for j, xj := range x {
		dst[j] = xj + length*direction[j]
	}
	if f.IsWholeSpace {
		return false
	}
	for j, v := range dst {
		if clamped := numeric.Clamp(v, f.Lower[j], f.Upper[j]); clamped != v {
			dst[j], isClipped = clamped, isClipped || clamped != x[j]
		}
	}
	return isClipped
}

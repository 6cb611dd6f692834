package ad

import (
	"slices"

	"github.com/nadir/nadir"
)

// padFunction extends f, a function of n variables, to paddedCount variables, of which it ignores the rest. The result keeps
// the optional interfaces by which nadir.Minimize chooses its steps and scales.
func padFunction(f nadir.Function, n, paddedCount int) nadir.Function {
	switch f := f.(type) {
	case nadir.Linear:
		return nadir.Linear{Weights: padWeights(f.Weights, n, paddedCount)}
	case nadir.SumSquares:
		return nadir.SumSquares{Weights: padWeights(f.Weights, n, paddedCount)}
	case nadir.SumAbs:
		return nadir.SumAbs{Weights: padWeights(f.Weights, n, paddedCount)}
	case nadir.ValueFunc:
		return nadir.ValueFunc(func(x []float64) float64 { return f(x[:n]) })
	}
	base := paddedFunction{f, n}
	scaled, isScaled := f.(nadir.Scaled)
	scales := paddedScales{scaled, n}
	hessian, hasHessian := newPaddedHessian(f, n)
	preconditioner, hasPreconditioner := f.(nadir.Preconditioner)
	switch {
	case hasHessian && isScaled:
		return struct {
			paddedFunction
			paddedScales
			*paddedHessian
		}{base, scales, hessian}
	case hasHessian:
		return struct {
			paddedFunction
			*paddedHessian
		}{base, hessian}
	case hasPreconditioner && isScaled:
		return struct {
			paddedFunction
			paddedScales
			paddedPreconditioner
		}{base, scales, paddedPreconditioner{preconditioner, n}}
	case isScaled:
		return struct {
			paddedFunction
			paddedScales
		}{base, scales}
	}
	return base
}

// padWeights appends zeros to the n weights, which are all 1 if there are none.
func padWeights(weights []float64, n, paddedCount int) []float64 {
	if len(weights) == 0 {
		weights = slices.Repeat([]float64{1}, n)
	}
	return slices.Concat(weights, make([]float64, paddedCount-n))
}

type paddedFunction struct {
	inner nadir.Function
	n     int
}

func (f paddedFunction) Eval(grad, x []float64) float64 {
	if grad == nil {
		return f.inner.Eval(nil, x[:f.n])
	}
	clear(grad[f.n:])
	return f.inner.Eval(grad[:f.n], x[:f.n])
}

type paddedScales struct {
	inner nadir.Scaled
	n     int
}

func (f paddedScales) GradientScales(scale, floor, x []float64) {
	clear(scale[f.n:])
	clear(floor[f.n:])
	f.inner.GradientScales(scale[:f.n], floor[:f.n], x[:f.n])
}

// paddedPreconditioner is the identity on the added variables.
type paddedPreconditioner struct {
	inner nadir.Preconditioner
	n     int
}

func (f paddedPreconditioner) Prepare(x []float64) bool { return f.inner.Prepare(x[:f.n]) }

func (f paddedPreconditioner) Precondition(v []float64, free []bool) {
	f.inner.Precondition(v[:f.n], free[:min(len(free), f.n)])
}

// paddedHessian presents a Hessian as a sparse one, so that the added variables cost nothing.
type paddedHessian struct {
	pattern nadir.HessianPattern
	fill    func(h, x []float64)
}

func newPaddedHessian(f nadir.Function, n int) (*paddedHessian, bool) {
	switch f := f.(type) {
	case nadir.SparseHessian:
		return &paddedHessian{f.HessianPattern(), func(h, x []float64) { f.HessianValues(h, x[:n]) }}, true
	case nadir.DenseHessian:
		var pattern nadir.HessianPattern
		for i := range n {
			for j := range i + 1 {
				pattern.Rows, pattern.Cols = append(pattern.Rows, i), append(pattern.Cols, j)
			}
		}
		square := make([]float64, n*n)
		return &paddedHessian{pattern, func(h, x []float64) {
			clear(square)
			f.Hessian(square, x[:n])
			for i := range n {
				h = h[copy(h, square[i*n:][:i+1]):]
			}
		}}, true
	}
	return nil, false
}

func (f *paddedHessian) HessianPattern() nadir.HessianPattern { return f.pattern }

func (f *paddedHessian) HessianValues(h, x []float64) { f.fill(h, x) }

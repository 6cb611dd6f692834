package nlp

import (
	"math"

	"github.com/nadir/nadir/internal/numeric"
)

const (
	// maxCheapHessianSize is the most variables for which a Hessian is estimated, unasked, by finite differences.
	maxCheapHessianSize = 32
	// probeStep is the relative step over which the change in the gradient stands in for a Hessian.
	probeStep = 1e-5
)

// HasCheapHessian reports whether the Hessian is exact or cheap to estimate.
func (m *Model) HasCheapHessian() bool {
	return m.HasExactHessian || m.VariableCount <= maxCheapHessianSize
}

// CanEstimateHessian reports whether the Evaluator supplies a Hessian by differences where it has no exact one.
func (m *Model) CanEstimateHessian() bool { return m.functions != nil }

// Curvature is a sample of the Lagrangian's second derivatives at one point: its Hessian where that is cheap, and otherwise
// the change in its gradient over one small step. The zero Curvature is a Hessian with no entries.
type Curvature struct {
	Pattern HessianPattern
	Hessian []float64
	// HessianCount counts the Hessians that have been taken.
	HessianCount int

	// probeResponse is |H·(±sizes)|, which is at most the row sums that the Hessian would give.
	probeResponse []float64
	probe         Iterate
	baseGradient  []float64
}

// Sample measures the curvature at the evaluated p, whose variables have the given sizes.
func (c *Curvature) Sample(m *Model, p *Iterate, sizes []float64) {
	if m.HasCheapHessian() {
		c.SampleHessian(m, p)
	} else {
		c.sampleProbe(m, p, sizes)
	}
}

// SampleHessian evaluates the Lagrangian's Hessian at p, with zero for the entries that do not exist there.
func (c *Curvature) SampleHessian(m *Model, p *Iterate) {
	if c.Hessian == nil {
		c.Pattern = m.Evaluator.HessianPattern()
		c.Hessian = make([]float64, len(c.Pattern.Rows))
	}
	m.Evaluator.Hessian(c.Hessian, p.X, 1, p.Multipliers)
	for k, entry := range c.Hessian {
		if !numeric.IsFinite(entry) {
			c.Hessian[k] = 0
		}
	}
	c.HessianCount++
}

func (c *Curvature) sampleProbe(m *Model, p *Iterate, sizes []float64) {
	if c.probeResponse == nil {
		c.probe = m.NewIterate()
		numeric.AllocateVectors(m.VariableCount, &c.probeResponse, &c.baseGradient)
	}
	for j, x := range p.X {
		c.probe.X[j] = m.Variables.OffsetWithinBounds(j, x, probeStep*numeric.GetPerturbation(j)*sizes[j])
		if len(m.AbsRows) > 0 && numeric.Sign(c.probe.X[j]) != numeric.Sign(x) {
			c.probe.X[j] = x // the jump in the gradient of an AbsRow is not curvature
		}
	}
	clear(c.probeResponse)
	if !m.Evaluate(&c.probe) {
		return
	}
	copy(c.baseGradient, p.Gradient)
	m.AddTransposeProduct(c.baseGradient, p.Jacobian, p.Multipliers)
	m.AddTransposeProduct(c.probe.Gradient, c.probe.Jacobian, p.Multipliers)
	for j, partial := range c.baseGradient {
		c.probeResponse[j] = math.Abs(c.probe.Gradient[j]-partial) / probeStep
	}
}

// ComputeRowSums overwrites sums with |H|·sizes: how far each partial derivative can move when every variable changes by its
// size.
func (c *Curvature) ComputeRowSums(sums, sizes []float64) {
	if c.probeResponse != nil {
		copy(sums, c.probeResponse)
		return
	}
	clear(sums)
	for k, entry := range c.Hessian {
		i, j := c.Pattern.Rows[k], c.Pattern.Cols[k]
		sums[i] += math.Abs(entry) * sizes[j]
		if i != j {
			sums[j] += math.Abs(entry) * sizes[i]
		}
	}
}

// ComputeDiagonal overwrites dst with the Hessian's diagonal.
func (c *Curvature) ComputeDiagonal(dst []float64) {
	clear(dst)
	for k, entry := range c.Hessian {
		if i := c.Pattern.Rows[k]; i == c.Pattern.Cols[k] {
			dst[i] += entry
		}
	}
}

// AddProduct adds H·v to dst.
func (c *Curvature) AddProduct(dst, v []float64) {
	for k, entry := range c.Hessian {
		i, j := c.Pattern.Rows[k], c.Pattern.Cols[k]
		dst[i] += entry * v[j]
		if i != j {
			dst[j] += entry * v[i]
		}
	}
}

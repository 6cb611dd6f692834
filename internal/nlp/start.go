package nlp

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/numeric"
)

// startOffset is the relative distance by which a start is moved to find finite values.
const startOffset = 1e-2

// NewStartIterate allocates an iterate at the variables' starts, moved inside their bounds.
func (m *Model) NewStartIterate() Iterate {
	p := m.NewIterate()
	for j, start := range m.Variables.Starts {
		p.X[j] = m.Variables.Clamp(j, start)
	}
	m.Variables.UpdateTypicalSizes(p.X)
	return p
}

// FindFiniteStart evaluates p, and reports whether everything is finite there. Failing that it moves p a little: off its
// bounds, as x·log(x) needs at 0, or to either side of a point where only a derivative is missing, as that of √x is at 0.
func (m *Model) FindFiniteStart(p *Iterate) bool {
	if m.CompleteEvaluation(p) {
		return true
	}
	v := m.Variables
	for j, x := range p.X {
		offset := startOffset * min(v.GetStepSize(j, x), v.Upper[j]-v.Lower[j])
		p.X[j] = numeric.Clamp(x, v.Lower[j]+offset, v.Upper[j]-offset)
	}
	if m.Evaluate(p) {
		return true
	}
	if !numeric.IsFinite(p.Value) || !numeric.AreFinite(p.Constraints) {
		return false
	}
	start := slices.Clone(p.X)
	for _, side := range []float64{1, -1, 0} {
		for j, x := range start {
			p.X[j] = v.Clamp(j, x+side*startOffset*math.Abs(numeric.GetPerturbation(j))*v.GetStepSize(j, x))
		}
		if m.Evaluate(p) {
			return true
		}
	}
	return false
}

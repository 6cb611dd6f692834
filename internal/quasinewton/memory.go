// Package quasinewton keeps the last few steps s and changes of gradient y of a run, from which the limited-memory
// BFGS update approximates the inverse Hessian (Nocedal, 1980).
package quasinewton

import (
	"math"

	"github.com/nadir/nadir/internal/kernel"
)

// minCosine is how far from a right angle s and y must be for their curvature to be more than rounding.
const minCosine = 1e-14

// Memory holds the newest pairs. It allocates only when it is made.
type Memory struct {
	pairs []pair // oldest first, with one spare at the end into which the next is written
	count int
}

type pair struct {
	s, y  []float64
	sy    float64
	alpha float64 // the weight of y in the current product
}

// New returns an empty memory for up to size pairs of n variables.
func New(n, size int) *Memory {
	m := &Memory{pairs: make([]pair, size+1)}
	slab := make([]float64, 2*n*len(m.pairs))
	for k := range m.pairs {
		m.pairs[k].s, m.pairs[k].y, slab = slab[:n], slab[n:2*n], slab[2*n:]
	}
	return m
}

// Len is the number of pairs held.
func (m *Memory) Len() int { return m.count }

// Reset forgets every pair.
func (m *Memory) Reset() { m.count = 0 }

// Add remembers the step from x0 to x1, over which the gradient went from g0 to g1. It reports false, and keeps the
// memory as it was, if the step shows no positive curvature.
func (m *Memory) Add(x0, x1, g0, g1 []float64) bool {
	p := &m.pairs[m.count]
	s, y := p.s[:len(x0)], p.y[:len(x0)]
	x1, g0, g1 = x1[:len(x0)], g0[:len(x0)], g1[:len(x0)]
	terms := 0.0
	for j, x := range x0 {
		s[j], y[j] = x1[j]-x, g1[j]-g0[j]
		terms += math.Abs(s[j] * y[j])
	}
	if p.sy = kernel.Dot(s, y); !(p.sy > minCosine*terms) {
		return false
	}
	if m.count < len(m.pairs)-1 {
		m.count++
		return true
	}
	oldest := m.pairs[0]
	copy(m.pairs, m.pairs[1:])
	m.pairs[m.count] = oldest
	return true
}

// Newest returns the latest change of gradient y and its product s·y with the step. The memory must not be empty.
func (m *Memory) Newest() (y []float64, sy float64) {
	p := &m.pairs[m.count-1]
	return p.y, p.sy
}

// Solve overwrites v with B⁻¹·v, where B is the update of a first Hessian B₀ by every pair, and initial overwrites
// its argument with B₀⁻¹ times it.
func (m *Memory) Solve(v []float64, initial func(v []float64)) {
	for k := m.count - 1; k >= 0; k-- {
		p := &m.pairs[k]
		p.alpha = kernel.Dot(p.s, v) / p.sy
		kernel.Axpy(v, -p.alpha, p.y)
	}
	initial(v)
	for k := range m.count {
		p := &m.pairs[k]
		kernel.Axpy(v, p.alpha-kernel.Dot(p.y, v)/p.sy, p.s)
	}
}

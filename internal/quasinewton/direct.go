package quasinewton

import (
	"math"

	"github.com/nadir/nadir/internal/kernel"
)

// Unroll writes the approximate Hessian itself as B = scale·I + Σ (u·uᵀ − v·vᵀ), with a term for each pair. It stores
// u and v of pair k in columns[2k] and columns[2k+1]. The scale is the mean curvature along the newest step, or 1.
func (m *Memory) Unroll(columns [][]float64) (scale float64) {
	if m.count == 0 {
		return 1
	}
	newest := &m.pairs[m.count-1]
	scale = newest.sy / kernel.Dot(newest.s, newest.s)
	for k, p := range m.pairs[:m.count] {
		u, v := columns[2*k][:len(p.s)], columns[2*k+1][:len(p.s)]
		for j, s := range p.s { // v starts as B·s, for the B of the earlier pairs.
			v[j] = scale * s
		}
		for i := range k {
			kernel.Axpy(v, kernel.Dot(p.s, columns[2*i]), columns[2*i][:len(v)])
			kernel.Axpy(v, -kernel.Dot(p.s, columns[2*i+1]), columns[2*i+1][:len(v)])
		}
		perU, perV := 1/math.Sqrt(p.sy), 0.0
		if curvature := kernel.Dot(p.s, v); curvature > 0 {
			perV = 1 / math.Sqrt(curvature)
		}
		for j, y := range p.y {
			u[j], v[j] = perU*y, perV*v[j]
		}
	}
	return scale
}

package quasinewton

import (
	"math"
	"testing"

	"github.com/nadir/nadir/internal/kernel"
)

func TestUnrolledMatrixIsTheInverseOfSolve(t *testing.T) {
	m, zero := New(3, 2), make([]float64, 3)
	m.Add(zero, []float64{1, 0, 1}, zero, []float64{2, 1, 3})
	m.Add(zero, []float64{0, 2, -1}, zero, []float64{1, 5, -2})
	columns := [][]float64{make([]float64, 3), make([]float64, 3), make([]float64, 3), make([]float64, 3)}
	scale, x, b := m.Unroll(columns), []float64{3, -1, 2}, make([]float64, 3)
	kernel.Axpy(b, scale, x)
	for k, column := range columns {
		kernel.Axpy(b, float64(1-2*(k%2))*kernel.Dot(column, x), column)
	}
	m.Solve(b, func(v []float64) { kernel.Axpy(v, 1/scale-1, v) })
	for j := range x {
		if math.Abs(b[j]-x[j]) > 1e-12 {
			t.Fatalf("B⁻¹·B·x = %v, want %v", b, x)
		}
	}
}

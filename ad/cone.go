package ad

import (
	"gonum.org/v1/gonum/floats"

	"github.com/nadir/nadir"
)

// cone locates the constraints u = t·w and ‖w‖² ≤ 1 of one norm in an epigraph.
//
// At the apex t = 0 the smooth first-order conditions involve only the w at hand, not every w in the unit ball. A finding
// there holds for the cone only if that w is the best one, which findDescentDirection and findFeasibleDirection check.
type cone struct {
	// radiusIndex is the index of t among the variables. The entries of w follow it.
	radiusIndex int
	// firstRow is the index of the first equality among the epigraph's constraints, and size the length of u.
	firstRow, size int
	// scale is a typical size of t.
	scale float64
}

const (
	// apexRadius is the relative t below which the smooth conditions no longer determine w.
	apexRadius = 1e-4
	// dualToleranceFactor, times the tolerance, is the relative amount by which multipliers may lie outside the dual cone.
	dualToleranceFactor = 100
	// minAlignment is the least cosine between w and u at a minimum of the violation.
	minAlignment = 0.999
)

func (c cone) isAtApex(x []float64) bool { return x[c.radiusIndex] <= apexRadius*c.scale }

func (c cone) getDirection(x []float64) []float64 { return x[c.radiusIndex+1:][:c.size] }

// findDescentDirection checks that the multipliers λ of u = t·w lie in the dual cone at the optimal r: ‖λ‖ ≤ λ·w − z, where
// z ≤ 0 is the multiplier of t ≥ 0. If they do not, the objective falls along u = λ, which it returns. multipliers holds those
// of the epigraph's constraints, and minDecrease is the objective decrease that is negligible.
func (c cone) findDescentDirection(r *nadir.Result, multipliers []float64, tol, minDecrease float64) []float64 {
	lambda := multipliers[c.firstRow:][:c.size]
	length, limit := floats.Norm(lambda, 2), floats.Dot(lambda, c.getDirection(r.X))-r.BoundMultipliers[c.radiusIndex]
	if !c.isAtApex(r.X) || length-limit <= dualToleranceFactor*tol*length+minDecrease/c.scale {
		return nil
	}
	return lambda
}

// findFeasibleDirection checks that w points along the residual u − t·w at the infeasible r. If it does not, turning w lowers
// the violation, and it returns the residual. values holds those of the epigraph's constraints.
func (c cone) findFeasibleDirection(r *nadir.Result, values []float64, tol float64) []float64 {
	residual := values[c.firstRow:][:c.size]
	length := floats.Norm(residual, 2)
	if !c.isAtApex(r.X) || length <= tol || floats.Dot(residual, c.getDirection(r.X)) >= minAlignment*length {
		return nil
	}
	return residual
}

// startAlong moves the starts of t and w in vars off the apex, along direction.
func (c cone) startAlong(vars []nadir.Var, direction []float64) {
	vars[c.radiusIndex].Start = apexRadius * c.scale
	length := floats.Norm(direction, 2)
	for k, d := range direction {
		vars[c.radiusIndex+1+k].Start = d / length
	}
}

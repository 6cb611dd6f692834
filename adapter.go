package nadir

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/nlp"
)

// newModel returns the form of the valid p in which the methods see it.
func newModel(p *Problem) *nlp.Model {
	variables := nlp.NewVariables(len(p.Vars))
	for j, v := range p.Vars {
		lower, upper := v.In.Limits()
		variables.Set(j, v.Start, lower, upper, v.Scale)
	}
	rowLower, rowUpper := make([]float64, len(p.Constraints)), make([]float64, len(p.Constraints))
	for i, c := range p.Constraints {
		rowLower[i], rowUpper[i] = c.In.Limits()
	}
	if p.Evaluator != nil {
		model := nlp.NewModel(p.Evaluator, variables, rowLower, rowUpper, p.L1)
		if e, ok := p.Evaluator.(interface{ HasHessian() bool }); ok {
			model.HasExactHessian = e.HasHessian()
		}
		return model
	}
	rows := make([]nlp.Function, len(p.Constraints))
	for i, c := range p.Constraints {
		rows[i] = convertFunction(c.Func, variables)
	}
	return nlp.NewFunctionModel(convertFunction(p.Objective, variables), rows, variables, rowLower, rowUpper, p.L1)
}

// convertFunction returns the model's form of a built-in function, and any other as it is.
func convertFunction(f Function, variables *nlp.Variables) nlp.Function {
	switch f := f.(type) {
	case weightedSum:
		return f.toSum()
	case ValueFunc:
		return nlp.NewDifferencer(variables, f)
	}
	return f
}

// getObjectiveAs returns the objective of p as the optional interface T, or the zero T if it is none.
func getObjectiveAs[T any](p *Problem) (objective T) {
	if p.Evaluator == nil {
		objective, _ = p.Objective.(T)
	}
	return objective
}

// isKnownConvex reports whether every function of p is declared convex, and limited on the side that keeps p convex.
func (p *Problem) isKnownConvex() bool {
	if p.Evaluator != nil || !isDeclaredConvex(p.Objective) {
		return false
	}
	for _, c := range p.Constraints {
		lower, _ := c.In.Limits()
		_, isLinear := c.Func.(Linear)
		_, isSum := c.Func.(weightedSum)
		hasOnlyUpperLimit := math.IsInf(lower, -1) || isSum && lower <= 0
		if !isLinear && (!hasOnlyUpperLimit || !isDeclaredConvex(c.Func)) {
			return false
		}
	}
	return true
}

func isDeclaredConvex(f Function) bool {
	switch f := f.(type) {
	case Linear, SumAbs:
		return true
	case SumSquares:
		return !slices.ContainsFunc(f.Weights, func(weight float64) bool { return weight < 0 })
	case Convex:
		return f.Convex()
	}
	return false
}

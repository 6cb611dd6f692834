// Package nlp holds the one form in which the general solver's methods see a nonlinear program, with its finite differences,
// its smooth form under absolute values, and its regularised Newton system.
package nlp

import (
	"errors"
	"math"

	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/numeric"
)

// RelativeValueError is the relative change in an objective below which values cannot be compared.
const RelativeValueError = 1e-13

// ErrNoProgress says that a method can take no further step.
var ErrNoProgress = errors.New("no step lowers the objective")

type (
	// JacobianPattern holds compressed rows: row i has the entries from Start[i] up to Start[i+1].
	JacobianPattern = struct{ Start, Cols []int }
	// HessianPattern lists entries of a lower triangle. Repeated entries are summed.
	HessianPattern = struct{ Rows, Cols []int }
)

// Evaluator has the methods of nadir.Evaluator.
type Evaluator interface {
	Values(c, x []float64) float64
	Derivatives(grad, jac, c, x []float64) float64
	Hessian(h, x []float64, weight float64, y []float64)
	JacobianPattern() JacobianPattern
	HessianPattern() HessianPattern
	IsLinear(i int) bool
}

// AbsRow is a constraint whose function is Σ Weights[j]·|x[j]|.
type AbsRow struct {
	Index   int
	Weights Weights
}

// Model is: minimise f(x) + Σ L1[j]·|x[j]|, with x within its bounds and RowLower ≤ c(x) ≤ RowUpper.
type Model struct {
	Evaluator               Evaluator
	Variables               *Variables
	VariableCount, RowCount int
	RowLower, RowUpper      []float64
	Jacobian                JacobianPattern
	// HasExactHessian is false if the Evaluator's Hessian is a dense estimate by finite differences, or is empty.
	HasExactHessian bool
	// L1 is empty unless some weight is positive.
	L1      []float64
	AbsRows []AbsRow

	// functions is the Evaluator, if that is made of separate functions.
	functions *functionEvaluator
}

// NewModel returns the model of an Evaluator with an exact Hessian.
func NewModel(e Evaluator, variables *Variables, rowLower, rowUpper, l1 []float64) *Model {
	m := &Model{
		Evaluator: e, Variables: variables, VariableCount: len(variables.Lower), RowCount: len(rowLower),
		RowLower: rowLower, RowUpper: rowUpper, Jacobian: e.JacobianPattern(), HasExactHessian: true,
	}
	if kernel.MaxAbs(l1) > 0 {
		m.L1 = l1
	}
	return m
}

// NewFunctionModel returns the model of an objective and constraints that are separate functions.
func NewFunctionModel(objective Function, rows []Function, variables *Variables, rowLower, rowUpper, l1 []float64) *Model {
	functions := newFunctionEvaluator(objective, rows, variables)
	m := NewModel(functions, variables, rowLower, rowUpper, l1)
	m.functions, m.HasExactHessian = functions, functions.hasExactHessian()
	for i, f := range rows {
		if sum, ok := f.(WeightedSum); ok && sum.Term == AbsTerm {
			m.AbsRows = append(m.AbsRows, AbsRow{i, sum.Weights})
		}
	}
	return m
}

// WithVariables returns a copy of m that takes its bounds, sizes and difference steps from variables.
func (m *Model) WithVariables(variables *Variables) *Model {
	clone := *m
	clone.Variables = variables
	if m.functions != nil {
		clone.functions = newFunctionEvaluator(m.functions.objective, m.functions.rows, variables)
		clone.Evaluator = clone.functions
	}
	return &clone
}

// NewIterate allocates an iterate at zero.
func (m *Model) NewIterate() Iterate {
	var p Iterate
	numeric.AllocateVectors(m.VariableCount, &p.X, &p.Gradient)
	numeric.AllocateVectors(m.RowCount, &p.Multipliers, &p.Constraints)
	p.Jacobian = make([]float64, len(m.Jacobian.Cols))
	return p
}

// Evaluate fills in every value and first derivative at p.X, and reports whether all of them are finite.
func (m *Model) Evaluate(p *Iterate) bool {
	p.Evaluated, p.ConstraintsEvaluated = false, false
	return m.CompleteEvaluation(p)
}

// CompleteEvaluation is Evaluate, but keeps whatever p already holds.
func (m *Model) CompleteEvaluation(p *Iterate) bool {
	switch {
	case p.Evaluated && (p.ConstraintsEvaluated || m.RowCount == 0):
	case p.Evaluated && m.functions != nil:
		m.functions.evalRows(p.Jacobian, p.Constraints, p.X)
	default:
		p.Value = m.Evaluator.Derivatives(p.Gradient, p.Jacobian, p.Constraints, p.X)
	}
	p.Evaluated, p.ConstraintsEvaluated, p.ValueOnly = true, true, false
	if !numeric.IsFinite(p.Value) || !numeric.AreFinite(p.Constraints) {
		return false
	}
	if numeric.AreFinite(p.Gradient) && numeric.AreFinite(p.Jacobian) {
		return true
	}
	m.zeroFixedDerivatives(p)
	return numeric.AreFinite(p.Gradient) && numeric.AreFinite(p.Jacobian)
}

// zeroFixedDerivatives zeroes the derivatives by fixed variables that are not finite, since they need not exist.
func (m *Model) zeroFixedDerivatives(p *Iterate) {
	for j := range p.Gradient {
		if m.Variables.IsFixed(j) && !numeric.IsFinite(p.Gradient[j]) {
			p.Gradient[j] = 0
		}
	}
	for k, j := range m.Jacobian.Cols {
		if m.Variables.IsFixed(j) && !numeric.IsFinite(p.Jacobian[k]) {
			p.Jacobian[k] = 0
		}
	}
}

// GetObjective returns the whole objective at p: its smooth part and the L1 term.
func (m *Model) GetObjective(p *Iterate) float64 {
	sum := 0.0
	for j, weight := range m.L1 {
		sum += weight * math.Abs(p.X[j])
	}
	return p.Value + sum
}

// GetExcess returns how far value lies above the upper limit of row i or, negated, below its lower one.
func (m *Model) GetExcess(i int, value float64) float64 {
	return value - numeric.Clamp(value, m.RowLower[i], m.RowUpper[i])
}

// IsEquality reports whether the limits of row i are equal.
func (m *Model) IsEquality(i int) bool { return m.RowLower[i] == m.RowUpper[i] }

// IsViolated reports whether any of the rows' values is more than tol outside its limits, or is NaN.
func (m *Model) IsViolated(values []float64, tol float64) bool {
	for i, value := range values {
		if !(math.Abs(m.GetExcess(i, value)) <= tol) {
			return true
		}
	}
	return false
}

// AddTransposeProduct adds Jᵀ·y to dst, where jacobian holds the entries of J.
func (m *Model) AddTransposeProduct(dst, jacobian, y []float64) {
	for i, yi := range y {
		if yi == 0 {
			continue
		}
		for k := m.Jacobian.Start[i]; k < m.Jacobian.Start[i+1]; k++ {
			dst[m.Jacobian.Cols[k]] += yi * jacobian[k]
		}
	}
}

// AddAbsTransposeProduct adds |J|ᵀ·|y| to dst: the magnitudes of the terms that AddTransposeProduct sums.
func (m *Model) AddAbsTransposeProduct(dst, jacobian, y []float64) {
	for i, yi := range y {
		for k := m.Jacobian.Start[i]; k < m.Jacobian.Start[i+1]; k++ {
			dst[m.Jacobian.Cols[k]] += math.Abs(yi * jacobian[k])
		}
	}
}

// MeasureRowSpan returns the most that row i changes at p when one variable changes by its entry of sizes.
func (m *Model) MeasureRowSpan(p *Iterate, i int, sizes []float64) (span float64) {
	for k := m.Jacobian.Start[i]; k < m.Jacobian.Start[i+1]; k++ {
		span = max(span, math.Abs(p.Jacobian[k])*sizes[m.Jacobian.Cols[k]])
	}
	return span
}

// ComputeLagrangianGradient overwrites dst with the Lagrangian's steepest one-sided derivatives at p, without the bounds.
func (m *Model) ComputeLagrangianGradient(dst []float64, p *Iterate) {
	copy(dst, p.Gradient)
	m.AddTransposeProduct(dst, p.Jacobian, p.Multipliers)
	if m.IsSmooth() {
		return
	}
	for j, x := range p.X {
		if x == 0 {
			dst[j] = numeric.SoftThreshold(dst[j], m.GetAbsWeight(j, p.Multipliers))
		} else if len(m.L1) > 0 {
			dst[j] += m.L1[j] * numeric.Sign(x)
		}
	}
}

// GetAbsWeight returns the weight of |x[j]| in the Lagrangian with the multipliers y.
func (m *Model) GetAbsWeight(j int, y []float64) (weight float64) {
	if len(m.L1) > 0 {
		weight = m.L1[j]
	}
	for _, row := range m.AbsRows {
		weight += max(y[row.Index], 0) * row.Weights.Get(j)
	}
	return weight
}

// FindAbsRow returns the weights of row i, if it is one of AbsRows.
func (m *Model) FindAbsRow(i int) (Weights, bool) {
	for _, row := range m.AbsRows {
		if row.Index == i {
			return row.Weights, true
		}
	}
	return nil, false
}

// IsSmooth reports whether the model has neither an L1 term nor an AbsRow.
func (m *Model) IsSmooth() bool { return len(m.L1) == 0 && len(m.AbsRows) == 0 }

package verify

import (
	"math"
	"slices"

	"github.com/nadir/nadir/internal/decrement"
	"github.com/nadir/nadir/internal/kernel"
	"github.com/nadir/nadir/internal/nlp"
	"github.com/nadir/nadir/internal/numeric"
)

// orthantModel implements decrement.Model on the orthant around a point, where the L1 term and each AbsRow are linear.
type orthantModel struct {
	model *nlp.Model
	// variables holds the point and the bounds of the orthant, and jacobian the constraints' derivatives there.
	variables decrement.Box
	jacobian  decrement.Jacobian
	// signs holds the derivative of |x[j]| on the orthant, for the variables under an absolute value.
	signs         []float64
	hasZeroOnKink bool
	trial         nlp.Iterate
	// basis, if not nil, holds the directions along which a gradient is estimated from values.
	basis *conjugateBasis
}

// newOrthantModel takes the orthant on zeroSide, 1 or −1, of each variable that is next to 0 at the point at.
func newOrthantModel(
	model *nlp.Model, at *nlp.Iterate, hessian *nlp.Curvature, sizes []float64, zeroSide float64,
) *orthantModel {
	m := &orthantModel{
		model:     model,
		variables: decrement.Box{Values: at.X, Lower: model.Variables.Lower, Upper: model.Variables.Upper, Sizes: sizes},
		jacobian:  decrement.Jacobian{Start: model.Jacobian.Start, Cols: model.Jacobian.Cols, Values: at.Jacobian},
		trial:     model.NewIterate(),
	}
	if !model.IsSmooth() {
		m.restrictToOrthant(zeroSide)
	}
	if model.HasDifferencedGradient() {
		m.basis = newConjugateBasis(model, at, hessian, m.variables)
	}
	return m
}

func (m *orthantModel) restrictToOrthant(zeroSide float64) {
	box := &m.variables
	box.Lower, box.Upper, m.signs = slices.Clone(box.Lower), slices.Clone(box.Upper), make([]float64, len(box.Values))
	unitMultipliers := slices.Repeat([]float64{1}, m.model.RowCount)
	for j, x := range box.Values {
		if m.model.GetAbsWeight(j, unitMultipliers) == 0 {
			continue
		}
		m.signs[j] = numeric.Sign(x)
		if math.Abs(x) <= decrement.ActiveDistance*box.Sizes[j] {
			m.signs[j], m.hasZeroOnKink = zeroSide, true
		}
		if m.signs[j] > 0 {
			box.Lower[j] = max(box.Lower[j], min(x, 0))
		} else {
			box.Upper[j] = min(box.Upper[j], max(x, 0))
		}
	}
	m.jacobian.Values = slices.Clone(m.jacobian.Values)
	m.setAbsRows(m.jacobian.Values)
}

// setAbsRows overwrites the rows of jacobian that belong to an AbsRow with their derivatives on the orthant.
func (m *orthantModel) setAbsRows(jacobian []float64) {
	for _, row := range m.model.AbsRows {
		for k := m.jacobian.Start[row.Index]; k < m.jacobian.Start[row.Index+1]; k++ {
			j := m.jacobian.Cols[k]
			jacobian[k] = row.Weights.Get(j) * m.signs[j]
		}
	}
}

func (m *orthantModel) Values(constraints, x []float64) float64 {
	return m.model.GetObjective(&nlp.Iterate{X: x, Value: m.model.Evaluator.Values(constraints, x)})
}

func (m *orthantModel) EvalLagrangianGradient(gradient, x, multipliers []float64) bool {
	copy(m.trial.X, x)
	if !m.model.Evaluate(&m.trial) {
		return false
	}
	copy(gradient, m.trial.Gradient)
	m.setAbsRows(m.trial.Jacobian)
	m.model.AddTransposeProduct(gradient, m.trial.Jacobian, multipliers)
	for j, weight := range m.model.L1 {
		gradient[j] += weight * m.signs[j]
	}
	if m.basis != nil {
		m.basis.refineGradient(gradient, x, func(x []float64) float64 {
			return m.Values(m.trial.Constraints, x) + kernel.Dot(multipliers, m.trial.Constraints)
		})
	}
	return numeric.AreFinite(gradient)
}

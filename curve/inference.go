package curve

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/nadir/nadir/internal/dense"
)

// minDependence is the relative coefficient below which a column has no part in a linear dependence; it is the square root
// of aliasingTol.
const minDependence = 1e-6

// Inference holds the asymptotic statistics of a fit, as R's summary(nls) computes them.
type Inference struct {
	// StdErrors and PValues are NaN for a parameter that is not identifiable.
	StdErrors, PValues []float64
	// Aliased lists the parameters whose Jacobian columns are linear combinations of earlier ones.
	Aliased []int
	// Dispersion is the sum of squares over ResidualDF, which is the row count less the Jacobian's rank.
	Dispersion float64
	ResidualDF int
}

func computeInference(model *linearization, rowCount int) *Inference {
	p, factored := model.parameterCount, factorUndamped(model)
	inference := &Inference{
		StdErrors: make([]float64, p), PValues: make([]float64, p), Aliased: factored.listAliased(), Dispersion: math.NaN(),
	}
	inference.ResidualDF = rowCount - p + len(inference.Aliased)
	if inference.ResidualDF > 0 {
		inference.Dispersion = model.sse / float64(inference.ResidualDF)
	}
	inverseRow := make([]float64, p) // of R⁻¹
	for j := range p {
		clear(inverseRow)
		inverseRow[j] = 1
		factored.solveTransposedFree(inverseRow)
		inference.StdErrors[j] = math.Sqrt(inference.Dispersion) * dense.Norm(inverseRow)
	}
	for _, aliasedIndex := range inference.Aliased {
		invalidateDependentErrors(inference.StdErrors, factored, aliasedIndex)
	}
	for j, stdError := range inference.StdErrors {
		inference.PValues[j] = computeTwoSidedPValue(model.x[j]/stdError, float64(inference.ResidualDF))
	}
	return inference
}

// invalidateDependentErrors sets stdErrors to NaN at aliasedIndex and at the parameters on whose columns that one's depends.
func invalidateDependentErrors(stdErrors []float64, factored *subproblem, aliasedIndex int) {
	model := factored.model
	coefficients := make([]float64, model.parameterCount) // of the aliased column's regression on the free columns
	for j := range coefficients {
		for i := range model.parameterCount {
			r, _ := model.getRow(i)
			coefficients[j] += r[j] * r[aliasedIndex]
		}
	}
	factored.solveNormalEquations(coefficients)
	for j, coefficient := range coefficients {
		if j == aliasedIndex || math.Abs(coefficient)*model.columnNorms[j] > minDependence*model.columnNorms[aliasedIndex] {
			stdErrors[j] = math.NaN()
		}
	}
}

// computeTwoSidedPValue returns P(|T| > |t|) for Student's T with df degrees of freedom.
func computeTwoSidedPValue(t, df float64) float64 {
	if math.IsNaN(t) {
		return t
	}
	return mathext.RegIncBeta(df/2, 0.5, df/(df+t*t))
}

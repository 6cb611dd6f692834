package curve

import "math"

// Score holds measures of goodness of fit.
type Score struct {
	// SSE is the weighted sum of squared residuals, and Loss is that over twice the sum of the weights.
	SSE, Loss float64
	// R2 is the fraction of the left side's variance that is explained.
	R2 float64
}

// Score measures the model on data, for the given values of the parameters.
func (m *Model) Score(values []float64, data Data) (Score, error) {
	if _, err := data.countWeightedRows(); err != nil {
		return Score{}, err
	}
	observed, err := m.Observe(values, data)
	if err != nil {
		return Score{}, err
	}
	residuals, err := m.evalExpression(m.residual, m.columns, values, data)
	if err != nil {
		return Score{}, err
	}
	return computeMoments(observed, data).computeScore(sumSquaredDeviations(residuals, 0, data)), nil
}

// moments holds the weighted moments of a column.
type moments struct{ weightSum, mean, squaredDeviations float64 }

// computeMoments returns the moments of values under the weights of data.
func computeMoments(values []float64, data Data) moments {
	var m moments
	for row, value := range values {
		if weight := data.getWeight(row); weight != 0 {
			m.weightSum += weight
			m.mean += weight * value
		}
	}
	m.mean /= m.weightSum
	m.squaredDeviations = sumSquaredDeviations(values, m.mean, data)
	return m
}

// sumSquaredDeviations returns Σ w·(values − center)² under the weights of data.
func sumSquaredDeviations(values []float64, center float64, data Data) (sum float64) {
	for row, value := range values {
		if weight := data.getWeight(row); weight != 0 {
			sum += weight * (value - center) * (value - center)
		}
	}
	return sum
}

// computeScore returns the score of a fit with the given sse to the observations that m describes.
func (m moments) computeScore(sse float64) Score {
	return Score{SSE: sse, Loss: sse / (2 * m.weightSum), R2: 1 - sse/m.squaredDeviations}
}

// computeNorm returns the column's weighted Euclidean norm.
func (m moments) computeNorm() float64 {
	return math.Sqrt(m.squaredDeviations + m.weightSum*m.mean*m.mean)
}

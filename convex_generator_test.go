package nadir_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// convexProblem is a convex problem in formulas, built so that 0 is a subgradient of its Lagrangian at a known point.
type convexProblem struct {
	rng       *rand.Rand
	size      int
	minimizer []float64
	// subgradient is that of the terms and of the constraints, times their multipliers, at the minimizer.
	subgradient []float64
	terms       []string
	minimum     float64
	scale       float64 // the factor on the sum of the terms
	constraints []string
	bounds      []string
}

// convexKind is a family of random problems.
type convexKind struct {
	name     string
	isSmooth bool
	build    func(p *convexProblem)
}

var convexKinds = []convexKind{
	{"sum of norms", false, (*convexProblem).buildSumOfNorms},
	{"norm penalty", false, (*convexProblem).buildNormPenalty},
	{"nested kinks", false, (*convexProblem).buildNestedKinks},
	{"cone constraints", false, (*convexProblem).buildConeConstraints},
	{"rotated valley", true, (*convexProblem).buildRotatedValley},
}

// drawConvexProblem draws a problem whose variables and terms grow in proportion to size, which is 1 for up to 8 variables.
func drawConvexProblem(kind convexKind, seed uint64, size int) *convexProblem {
	p := &convexProblem{rng: rand.New(rand.NewPCG(seed, 11)), size: size, terms: []string{"1"}, minimum: 1}
	variableCount := size * (2 + p.rng.IntN(7))
	p.minimizer, p.subgradient, p.bounds = make([]float64, variableCount), make([]float64, variableCount), make([]string, variableCount)
	for j := range p.minimizer {
		p.minimizer[j] = 3 * p.rng.NormFloat64() * float64(min(p.rng.IntN(6), 1))
	}
	kind.build(p)
	p.scale = []float64{1, 1, 1, 1e-9, 1e6}[p.rng.IntN(5)]
	p.minimum *= p.scale
	return p
}

func (p *convexProblem) formatTOML() []byte {
	text := fmt.Appendf(nil, "minimize = \"%v*(%s)\"\n[variables]\n", p.scale, strings.Join(p.terms, " + "))
	for j, bound := range p.bounds {
		text = fmt.Appendf(text, "x%d = { start = %.2f%s }\n", j, 3*p.rng.NormFloat64(), bound)
	}
	text = append(text, "[subject_to]\n"...)
	for i, constraint := range p.constraints {
		text = fmt.Appendf(text, "c%d = %q\n", i, constraint)
	}
	return text
}

// convexTerm is a formula with its value and a subgradient at the minimizer.
type convexTerm struct {
	text        string
	value       float64
	subgradient []float64
}

func (p *convexProblem) newTerm(text string, value float64) convexTerm {
	return convexTerm{text, value, make([]float64, len(p.minimizer))}
}

func (p *convexProblem) addTerm(weight float64, term convexTerm) {
	p.terms = append(p.terms, fmt.Sprintf("%v*%s", weight, term.text))
	p.minimum += weight * term.value
	floats.AddScaled(p.subgradient, weight, term.subgradient)
}

// newAffine returns the affine function with the given coefficients and the given value at the minimizer.
func (p *convexProblem) newAffine(coefficients []float64, value float64) convexTerm {
	terms := []string{fmt.Sprint(value - floats.Dot(coefficients, p.minimizer))}
	for j, c := range coefficients {
		if c != 0 {
			terms = append(terms, fmt.Sprintf("%v*x%d", c, j))
		}
	}
	return convexTerm{"(" + strings.Join(terms, " + ") + ")", value, coefficients}
}

// drawAffine draws a dense affine function, a single variable or a difference of two.
func (p *convexProblem) drawAffine(value float64) convexTerm {
	coefficients, order := make([]float64, len(p.minimizer)), p.rng.Perm(len(p.minimizer))
	switch p.rng.IntN(4) {
	case 0:
		coefficients[order[0]] = 1
	case 1:
		coefficients[order[0]], coefficients[order[1]] = 1, -1
	default:
		for j := range coefficients {
			coefficients[j] = p.rng.NormFloat64()
		}
	}
	return p.newAffine(coefficients, value)
}

// drawNorm draws the norm of 2 to 4 affine functions, which all vanish at the minimizer if isZero.
func (p *convexProblem) drawNorm(isZero bool) convexTerm {
	dual := make([]float64, 2+p.rng.IntN(3))
	for k := range dual {
		dual[k] = p.rng.NormFloat64()
	}
	floats.Scale(1/floats.Norm(dual, 2), dual)
	term, dualLength := p.newTerm("", 0.1+3*p.rng.Float64()), 1.0
	if isZero {
		term.value, dualLength = 0, 0.98*p.rng.Float64()
	}
	components := make([]string, len(dual))
	for k, y := range dual {
		component := p.drawAffine(term.value * y)
		components[k] = component.text
		floats.AddScaled(term.subgradient, dualLength*y, component.subgradient)
	}
	term.text = "norm(" + strings.Join(components, ", ") + ")"
	if p.rng.IntN(2) == 0 {
		term.text = "sqrt(" + strings.Join(components, "^2 + ") + "^2)"
	}
	return term
}

// drawNonnegative draws a nonnegative convex term in which abs, max and norms nest to the given depth.
func (p *convexProblem) drawNonnegative(depth int) convexTerm {
	isOnKink := p.rng.IntN(2) == 0
	if depth == 0 {
		if p.rng.IntN(4) == 0 {
			return p.drawNorm(isOnKink)
		}
		value, slope := 0.1+p.rng.Float64(), 1.0
		if isOnKink {
			value, slope = 0, 1.96*p.rng.Float64()-0.98
		}
		operand := p.drawAffine(value)
		floats.Scale(slope, operand.subgradient)
		return convexTerm{"abs" + operand.text, value, operand.subgradient}
	}
	inner := p.drawNonnegative(depth - 1)
	switch p.rng.IntN(3) {
	case 0:
		other := p.drawNonnegative(p.rng.IntN(depth))
		floats.Add(inner.subgradient, other.subgradient)
		return convexTerm{"(" + inner.text + " + " + other.text + ")", inner.value + other.value, inner.subgradient}
	case 1:
		gap, weight := 0.1+p.rng.Float64(), 0.0
		if isOnKink {
			gap, weight = 0, 0.02+0.96*p.rng.Float64()
		}
		other := p.drawAffine(inner.value - gap)
		floats.Scale(1-weight, inner.subgradient)
		floats.AddScaled(inner.subgradient, weight, other.subgradient)
		return convexTerm{"max(" + inner.text + ", " + other.text + ")", inner.value, inner.subgradient}
	}
	return p.applyIncreasing(inner)
}

// applyIncreasing wraps the nonnegative inner in a function that is convex and increasing there.
func (p *convexProblem) applyIncreasing(inner convexTerm) convexTerm {
	v := inner.value
	outer := []struct {
		format       string
		value, slope float64
	}{
		{"exp(%s/4)", math.Exp(v / 4), math.Exp(v/4) / 4},
		{"((%s + 1)^2/4)", (v + 1) * (v + 1) / 4, (v + 1) / 2},
		{"log(1 + exp(%s))", math.Log1p(math.Exp(v)), 1 / (1 + math.Exp(-v))},
		{"(%s + 0.5)^1.5", math.Pow(v+0.5, 1.5), 1.5 * math.Sqrt(v+0.5)},
		{"cosh(%s/4 + 1)", math.Cosh(v/4 + 1), math.Sinh(v/4+1) / 4},
	}[p.rng.IntN(5)]
	floats.Scale(outer.slope, inner.subgradient)
	return convexTerm{fmt.Sprintf(outer.format, inner.text), outer.value, inner.subgradient}
}

// cancelSubgradient adds a term whose gradient at the minimizer cancels the subgradient: usually a squared distance, and
// sometimes a linear function, under which the minimizer need not be unique.
func (p *convexProblem) cancelSubgradient() {
	if p.rng.IntN(5) == 0 {
		p.addTerm(-1, p.newAffine(slices.Clone(p.subgradient), 0))
		for j, x := range p.minimizer { // along a ray of minimizers, rounding could make the problem unbounded
			if !strings.Contains(p.bounds[j], "lower") {
				p.bounds[j] += fmt.Sprintf(", lower = %v", x-30)
			}
			if !strings.Contains(p.bounds[j], "upper") {
				p.bounds[j] += fmt.Sprintf(", upper = %v", x+30)
			}
		}
		return
	}
	for j, g := range p.subgradient {
		p.terms = append(p.terms, fmt.Sprintf("(x%d - %v)^2", j, p.minimizer[j]+g/2))
		p.minimum += g * g / 4
	}
}

// drawBounds bounds some variables, at the minimizer with a positive multiplier or away from it.
func (p *convexProblem) drawBounds() {
	for j, x := range p.minimizer {
		switch p.rng.IntN(8) {
		case 0:
			p.bounds[j] = fmt.Sprintf(", lower = %v", x)
			p.subgradient[j] -= 0.1 + p.rng.Float64()
		case 1:
			p.bounds[j] = fmt.Sprintf(", upper = %v", x+0.1+p.rng.Float64())
		}
	}
}

// buildSumOfNorms has no quadratic term: one more norm, of the distance from a point, cancels the subgradient.
func (p *convexProblem) buildSumOfNorms() {
	for range p.size * (2 + p.rng.IntN(6)) {
		p.addTerm(0.2+3*p.rng.Float64(), p.drawNorm(p.rng.IntN(3) == 0))
	}
	length, components := floats.Norm(p.subgradient, 2), make([]string, len(p.minimizer))
	for j, g := range p.subgradient {
		components[j] = fmt.Sprintf("x%d - %v", j, p.minimizer[j]+2*g/length)
	}
	p.addTerm(length, p.newTerm("norm("+strings.Join(components, ", ")+")", 2))
}

func (p *convexProblem) buildNormPenalty() {
	for range p.size * (1 + p.rng.IntN(3)) {
		p.addTerm(math.Pow(10, 2*p.rng.Float64()-0.5), p.drawNorm(p.rng.IntN(3) > 0))
	}
	p.drawBounds()
	p.cancelSubgradient()
}

func (p *convexProblem) buildNestedKinks() {
	for range p.size * (1 + p.rng.IntN(2)) {
		p.addTerm(0.2+3*p.rng.Float64(), p.drawNonnegative(1+p.rng.IntN(3)))
	}
	if p.rng.IntN(3) == 0 {
		p.addConstraint(p.drawNonnegative(1 + p.rng.IntN(2)))
	}
	p.cancelSubgradient()
}

// addConstraint limits left by an affine function. The feasible set has an interior along a new variable.
func (p *convexProblem) addConstraint(left convexTerm) {
	gap, multiplier := 0.0, 0.2+3*p.rng.Float64()
	if p.rng.IntN(4) == 0 {
		gap, multiplier = 0.1+p.rng.Float64(), 0
	}
	j := len(p.minimizer)
	p.constraints = append(p.constraints, fmt.Sprintf("%s <= x%d", left.text, j))
	floats.AddScaled(p.subgradient, multiplier, left.subgradient)
	p.minimizer, p.subgradient, p.bounds = append(p.minimizer, left.value+gap), append(p.subgradient, -multiplier), append(p.bounds, "")
}

func (p *convexProblem) buildConeConstraints() {
	for range p.size * (1 + p.rng.IntN(3)) {
		p.addConstraint(p.drawNorm(p.rng.IntN(3) == 0))
	}
	p.cancelSubgradient()
}

// buildRotatedValley sums functions of orthogonal coordinates, with weights from 1 up to 1e14. Some have bounds or a linear
// constraint that do not bind.
func (p *convexProblem) buildRotatedValley() {
	n := len(p.minimizer)
	random := make([]float64, n*n)
	for k := range random {
		random[k] = p.rng.NormFloat64()
	}
	var qr mat.QR
	var rotation mat.Dense
	qr.Factorize(mat.NewDense(n, n, random))
	qr.QTo(&rotation)
	decades, stiffCount := float64(2+p.rng.IntN(13)), 1+p.rng.IntN(n-1)
	isSpread := p.rng.IntN(2) == 0
	for k := range n {
		format, weight := "%s^2", math.Pow(10, decades)
		if isSpread {
			weight = math.Pow(10, decades*float64(stiffCount-k)/float64(stiffCount))
		}
		if k >= stiffCount {
			format, weight = []string{"%s^2", "(sqrt(1 + %s^2) - 1)", "log(cosh(%s/2))", "(cosh(%s/4) - 1)"}[p.rng.IntN(4)], 1+p.rng.Float64()
		}
		p.addTerm(weight, p.newTerm(fmt.Sprintf(format, p.newAffine(mat.Col(nil, k, &rotation), 0).text), 0))
	}
	if p.rng.IntN(4) == 0 {
		j := p.rng.IntN(n)
		p.bounds[j] = fmt.Sprintf(", upper = %v", p.minimizer[j]+0.1+p.rng.Float64())
	}
	if p.rng.IntN(4) == 0 {
		p.constraints = append(p.constraints, p.drawAffine(-0.1-p.rng.Float64()).text+" <= 0")
	}
}

package ad

// nonlinearDegree stands for any dependence on a set of variables that is neither constant nor linear.
const nonlinearDegree = 2

// FindLinearParams marks a maximal set of the first paramCount variables in which e is jointly linear, whatever the values
// of the others. Of two that cannot both be in the set, as in a·b, it prefers the first.
func FindLinearParams(e Expr, paramCount int) []bool {
	isLinear := make([]bool, paramCount)
	if e.graph == nil {
		return isLinear
	}
	nodes := e.graph.nodes[:e.id+1]
	degrees := make([]uint8, len(nodes))
	for j := range isLinear {
		isLinear[j] = true
		for i, n := range nodes {
			degrees[i] = computeDegree(n, degrees, isLinear)
		}
		isLinear[j] = degrees[e.id] < nonlinearDegree
	}
	return isLinear
}

// computeDegree returns the polynomial degree of n in the variables of isSelected, up to nonlinearDegree, given the
// degrees of the earlier nodes.
func computeDegree(n node, degrees []uint8, isSelected []bool) uint8 {
	if n.op == variable {
		if int(n.a) < len(isSelected) && isSelected[n.a] {
			return 1
		}
		return 0
	}
	var degreeA, degreeB uint8
	if n.a != none {
		degreeA = degrees[n.a]
	}
	if n.b != none {
		degreeB = degrees[n.b]
	}
	switch {
	case n.op == Add, n.op == Sub, degreeA+degreeB == 0, n.op == Div && degreeB == 0, n.op == gate && degreeA == 0:
		return max(degreeA, degreeB)
	case n.op == Mul:
		return min(degreeA+degreeB, nonlinearDegree)
	}
	return nonlinearDegree
}

package decrement

import (
	"math"
	"slices"
)

const (
	// ActiveDistance is the relative distance from a limit within which a bound or constraint starts in the working set.
	ActiveDistance = 1e-7
	// blockingDistance is the relative step within which the limits that a direction reaches join the working set together.
	blockingDistance = 1e-4
)

// workingSet holds the bounds and constraints whose values a step keeps constant.
type workingSet struct {
	in                         *Input
	fixedVariables, activeRows []bool
	// boundSides and rowSides are 1 at an upper limit and −1 at a lower one, for an inequality that is active at the start.
	boundSides, rowSides []float64
	// multipliers estimates those of the active rows, and is 0 for the others.
	multipliers []float64
}

func newWorkingSet(in *Input) *workingSet {
	set := &workingSet{in: in, multipliers: slices.Clone(in.Multipliers)}
	set.fixedVariables, set.boundSides = findActive(in.Variables)
	set.activeRows, set.rowSides = findActive(in.Constraints)
	for i, active := range set.activeRows {
		if !active {
			set.multipliers[i] = 0
		}
	}
	return set
}

// findActive marks the entries of box that are at a limit, and returns the side of each inequality among them.
func findActive(box Box) (active []bool, sides []float64) {
	active, sides = make([]bool, len(box.Values)), make([]float64, len(box.Values))
	for k, value := range box.Values {
		tolerance := ActiveDistance * min(box.Sizes[k], box.Upper[k]-box.Lower[k])
		switch {
		case box.Lower[k] == box.Upper[k]:
			active[k] = true
		case box.Upper[k]-value <= tolerance:
			active[k], sides[k] = true, 1
		case value-box.Lower[k] <= tolerance:
			active[k], sides[k] = true, -1
		}
	}
	return active, sides
}

// dropWrongSigns drops the inequalities whose multipliers after step have the wrong sign, and reports whether there were any.
// A multiplier counts only if moving off the limit by the entry's size would lower the objective by more than MinDecrease.
func (s *workingSet) dropWrongSigns(step *newtonStep) (dropped bool) {
	minDecrease := s.in.Tolerances.MinDecrease
	for j, side := range s.boundSides {
		if side*step.residual[j]*s.in.Variables.Sizes[j] > minDecrease {
			s.fixedVariables[j], dropped = false, true
		}
	}
	for i, side := range s.rowSides {
		if -side*step.multipliers[i]*s.in.Constraints.Sizes[i] > minDecrease {
			s.activeRows[i], s.multipliers[i], dropped = false, 0, true
		}
	}
	return dropped
}

// visitLimits calls visit for each bound and linearised constraint outside the working set, with its membership flag and
// the step length at which direction reaches it.
func (s *workingSet) visitLimits(direction []float64, visit func(isMember *bool, length float64)) {
	for j, d := range direction {
		visit(&s.fixedVariables[j], s.in.Variables.findLengthToLimit(j, d))
	}
	for i, active := range s.activeRows {
		if !active {
			visit(&s.activeRows[i], s.in.Constraints.findLengthToLimit(i, s.in.Jacobian.multiplyRow(i, direction)))
		}
	}
}

// findLengthToLimit returns the step length at which entry k, changing at the given rate, reaches a limit.
func (b Box) findLengthToLimit(k int, rate float64) float64 {
	switch {
	case rate > 0:
		return max(b.Upper[k]-b.Values[k], 0) / rate
	case rate < 0:
		return max(b.Values[k]-b.Lower[k], 0) / -rate
	}
	return math.Inf(1)
}

// findMaxLength returns the longest step along direction that respects the bounds and the linearised constraints.
func (s *workingSet) findMaxLength(direction []float64) float64 {
	maxLength := math.Inf(1)
	s.visitLimits(direction, func(_ *bool, length float64) { maxLength = min(maxLength, length) })
	return maxLength
}

// addBlocking adds the limit that direction reaches first, at maxLength, and the others that it reaches nearby.
func (s *workingSet) addBlocking(direction []float64, maxLength float64) {
	threshold := max(maxLength, min(1, blockingDistance/s.in.getRelativeLength(direction)))
	s.visitLimits(direction, func(isMember *bool, length float64) { *isMember = *isMember || length <= threshold })
}

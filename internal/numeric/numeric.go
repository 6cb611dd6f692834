// Package numeric holds the scalar and vector helpers that the general solver's packages share.
package numeric

import (
	"math"

	"github.com/nadir/nadir/internal/kernel"
)

// Epsilon is the spacing of float64 at 1.
const Epsilon = 0x1p-52

// IsFinite reports whether v is neither infinite nor NaN.
func IsFinite(v float64) bool { return v-v == 0 }

// AreFinite reports whether every entry of v is finite.
func AreFinite(v []float64) bool { return IsFinite(kernel.Sum(v)) || IsFinite(kernel.MaxAbs(v)) }

// Sign returns 1, −1 or 0.
func Sign(v float64) float64 {
	switch {
	case v > 0:
		return 1
	case v < 0:
		return -1
	}
	return 0
}

// Clamp returns the point of [lower, upper] that is nearest to v.
func Clamp(v, lower, upper float64) float64 {
	if v < lower {
		return lower
	}
	if v > upper {
		return upper
	}
	return v
}

// SoftThreshold moves v towards zero by at most threshold.
func SoftThreshold(v, threshold float64) float64 { return v - Clamp(v, -threshold, threshold) }

// OrDefault returns v, or fallback when v is not positive.
func OrDefault[T int | float64](v, fallback T) T {
	if v > 0 {
		return v
	}
	return fallback
}

// AllocateVectors points each of the vectors at n zeros of one shared allocation.
func AllocateVectors(n int, vectors ...*[]float64) {
	slab := make([]float64, n*len(vectors))
	for k, v := range vectors {
		*v = slab[k*n : (k+1)*n : (k+1)*n]
	}
}

// Negate overwrites dst with −v.
func Negate(dst, v []float64) {
	for j, entry := range v {
		dst[j] = -entry
	}
}

// ApplyMask zeroes the entries of v that are not free. A nil isFree keeps all of them.
func ApplyMask(v []float64, isFree []bool) {
	for j, free := range isFree {
		if !free {
			v[j] = 0
		}
	}
}

// GetPerturbation returns entry j of a fixed pseudo-random vector, whose entries are between ½ and 1 in magnitude.
func GetPerturbation(j int) float64 {
	const goldenRatioBits = 0x9e3779b97f4a7c15
	hash := uint64(j+1) * goldenRatioBits
	hash = (hash ^ hash>>29) * goldenRatioBits
	u := float64(hash>>11)*Epsilon - 1
	return (u + math.Copysign(1, u)) / 2
}

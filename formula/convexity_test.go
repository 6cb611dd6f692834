package formula_test

import (
	"testing"

	"github.com/nadir/nadir/formula"
)

func TestRelationIsConvex(t *testing.T) {
	for text, expected := range map[string]bool{
		"0 <= a - 2*b <= 1":            true,
		"abs(a) + abs(b - 1) <= 1":     true,
		"norm(a, b - 1) <= 2*b":        true,
		"exp(abs(a) + max(a, b)) <= 9": true,
		"log(min(a, b)) >= a^4":        true,
		"(abs(a) + 1)^3 <= b":          true,
		"abs(a) >= 1":                  false,
		"a^2 + b^2 == 1":               false,
		"a*b <= 1":                     false,
		"a^3 <= b":                     false,
		"(abs(a) - 1)^2 <= b":          false,
		"sqrt(abs(a)) <= b":            false,
		"norm(a^2 - 1, b) <= 0.5":      false,
	} {
		relation, err := formula.ParseRelation(text, formula.NewScope("variable", []string{"a", "b"}))
		if err != nil {
			t.Fatal(err)
		}
		if relation.IsConvex() != expected {
			t.Errorf("%s: IsConvex is %v", text, !expected)
		}
	}
}

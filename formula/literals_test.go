package formula_test

import (
	"slices"
	"testing"

	"github.com/nadir/nadir/formula"
)

func TestCheckComparisonsVisitsNamesComparedWithConstants(t *testing.T) {
	f, err := formula.Parse(`"x" != a and 1 < b <= 2 + 3 and a + 1 == 4 and a == b`)
	if err != nil {
		t.Fatal(err)
	}
	var actual []formula.Comparison
	err = f.CheckComparisons(formula.NewScope("column", []string{"a", "b"}), func(comparison formula.Comparison) error {
		actual = append(actual, comparison)
		return nil
	})
	expected := []formula.Comparison{{Column: 0, IsEquality: true, Literal: "x", IsText: true}, {Column: 1, Literal: "1"}, {Column: 1}}
	if err != nil || !slices.Equal(actual, expected) {
		t.Errorf("got %v and the error %v, expected %v", actual, err, expected)
	}
}

func TestQuotePi(t *testing.T) {
	for text, expected := range map[string]string{
		"pi = 2*pi + π": "`pi` = 2*`pi` + π", `pin > pi and a == "pi"`: "pin > `pi` and a == \"pi\"", "`pi`": "`pi`", "pi +": "pi +",
	} {
		if actual := formula.QuotePi(text, func(spelling string) bool { return spelling == "pi" }); actual != expected {
			t.Errorf("QuotePi(%q) = %q, expected %q", text, actual, expected)
		}
	}
}

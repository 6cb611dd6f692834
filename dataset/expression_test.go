package dataset_test

import (
	"testing"

	"github.com/nadir/nadir/dataset"
	"github.com/nadir/nadir/dataset/internal/testkit"
)

const sales = "day,town,dept,PI,y\n2025-12-30,Lyon,10,1,1\n2026-01-02,Nice,20,2,5\n2026-02-03,Lyon,20,5,2\n"

func TestMisleadingLiteralsAreRefused(t *testing.T) {
	for condition, expected := range map[string]string{
		"day >= 2026-01-01": `"2026-01-01"`, "day < 1/2/2026": "double quotes", "2026-01 <= day": "double quotes",
		"day > 2026": "double quotes", "day > 20260101": "double quotes", "y > 0 and day - 2026-01-01 > 3": "double quotes",
		`"2025-01-01" < day < 2027`: "double quotes", "y > 2026-01-01": "is arithmetic",
		`town != "lyon"`: `the nearest is "Lyon"`, `y > 0 or "Brest" == town`: `no row has the level "Brest"`,
		"dept != 30": `no row has the level "30"`,
	} {
		opt := dataset.Options{Target: "y", Categorical: []string{"dept"}, Where: []string{condition}}
		_, err := dataset.Read(t.Context(), testkit.NewSource(sales), opt)
		testkit.AssertErrorContains(t, err, "option Where", expected)
	}
	_, err := dataset.Read(t.Context(), testkit.NewSource(sales), dataset.Options{Target: "y", Add: []string{"age = 2026-06-01 - day"}})
	testkit.AssertErrorContains(t, err, "option Add", "double quotes")
}

func TestConditions(t *testing.T) {
	for condition, expected := range map[string][]float64{
		`day >= "2026-01-01"`: {5, 2}, "day > 20455": {2}, "y > 2026-2025": {5, 2}, "y > 2026 - 2020 - 5": {5, 2},
		"dept == 20.0": {5, 2}, `town > "M"`: {5}, "pi > 1.5": {5, 2}, "y > π": {5},
	} {
		opt := dataset.Options{Target: "y", TargetKind: dataset.Continuous, Categorical: []string{"dept"}, Where: []string{condition}}
		testkit.AssertEqual(t, condition, testkit.Read(t, sales, opt).Y, expected)
	}
}

func TestFormulaMeansTheSameInLaterFiles(t *testing.T) {
	data := testkit.Read(t, "day,paid,PI,y\n13/01/2026,Yes,1,1\n20/03/2026,No,2,2\n", dataset.Options{
		Target: "y", Features: []string{"early", "isPaid", "twice"},
		Add: []string{`early = day < "01/03/2026"`, `isPaid = paid == "yes"`, "twice = 2*pi"},
	})
	testkit.AssertStreamed(t, testkit.RoundTripRecipe(t, data.Recipe), "day,paid,pi\n02/14/2026,YES,4\n", [][]float64{{1, 1, 8}})
}

func TestTargetSourcesAreNotFeatures(t *testing.T) {
	const content = "paid,claims,age,y\n10,1,20,1\n30,2,40,2\n90,3,35,4\n"
	opt := dataset.Options{Target: "log_cost", Add: []string{"cost = paid/claims", "log_cost = log(cost)", "age2 = age^2"}}
	data := testkit.Read(t, content, opt)
	testkit.AssertEqual(t, "names", data.Names, []string{"age", "y", "age2"})
	testkit.AssertEqual(t, "summary", data.Summary().String(),
		`f: 3 rows, 3 columns; left out "paid", "claims" and "cost", from which the target is computed`)
	testkit.AssertStreamed(t, data.Recipe, "age,y\n3,1\n", [][]float64{{3, 1, 9}})
	opt.Features = []string{"claims"}
	testkit.AssertEqual(t, "named features", testkit.Read(t, content, opt).Names, []string{"claims"})
}

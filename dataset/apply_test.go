package dataset_test

import (
	"bytes"
	"math"
	"strconv"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/nadir/nadir/dataset"
	"github.com/nadir/nadir/dataset/internal/testkit"
)

func TestKeptCellsAreVerbatim(t *testing.T) {
	type row struct {
		Y     float32 `parquet:"y"`
		ID    int64   `parquet:"id"`
		Hash  uint64  `parquet:"hash,dict"`
		Price int64   `parquet:"price,decimal(2:18)"`
		Day   int32   `parquet:"day,date"`
		Note  *string `parquet:"note,optional"`
		Paid  bool    `parquet:"paid"`
	}
	var table bytes.Buffer
	testkit.Must(0, parquet.Write(&table, []row{{0.1, 1<<62 + 1, 1<<64 - 1, -5, 3, new("007"), true}, {2, -1, 0, 123456789012345678, 4, nil, false}}))
	named, numbered := testkit.Read(t, "y,z\n1,1\n2,2\n", dataset.Options{Target: "z"}).Recipe, testkit.Read(t, "1 2:1\n0 1:1\n", dataset.Options{}).Recipe
	for name, testCase := range map[string]struct {
		recipe         *dataset.Recipe
		content        string
		keep, expected []string
	}{
		"text": {
			named, "id,y,note,\n007,1.50,\"a, b\",\n\n1234567890123456789,2,NA\n,3,\nTotal,6.5,\n", []string{"NOTE", "*"},
			[]string{"note|a, b|NA||", "id|007|1234567890123456789||Total", "y|1.50|2|3|6.5"},
		},
		"matrix": {numbered, "1 2:0.5\n0 1:1\n", []string{"x2"}, []string{"x2|0.5|0"}},
		"Parquet": {named, table.String(), []string{"*"}, []string{
			"y|0.1|2", "id|4611686018427387905|-1", "hash|18446744073709551615|0", "price|-0.05|1234567890123456.78",
			"day|1970-01-04|1970-01-05", "note|007|", "paid|true|false",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			actual, err := testkit.StreamKept(t, testCase.recipe, testCase.content, testCase.keep...)
			testkit.AssertEqual(t, "error", err, nil)
			testkit.AssertEqual(t, "kept", actual, testCase.expected)
			_, err = testkit.StreamKept(t, testCase.recipe, testCase.content, "nothing")
			testkit.AssertErrorContains(t, err, `no column "nothing" for option Keep`)
		})
	}
}

func TestKeptCellsMustBeText(t *testing.T) {
	_, err := testkit.StreamKept(t, testkit.Read(t, "x,y\n1,1\n2,2\n", dataset.Options{Target: "y"}).Recipe, "town,x\nLyon,1\nN\xeemes,2\n", "town")
	testkit.AssertErrorContains(t, err, `f:3: column "town"`, "option Encoding")
}

func TestKeptCellsFollowTheirRowsAcrossBatches(t *testing.T) {
	content, rows := testkit.BuildLongTable()
	expected := []byte("y")
	for i := range rows {
		expected = strconv.AppendInt(append(expected, '|'), int64(i), 10)
	}
	actual, err := testkit.StreamKept(t, testkit.Read(t, "x,y\n1,1\n2,2\n", dataset.Options{Target: "y"}).Recipe, content, "y")
	testkit.AssertEqual(t, "error", err, nil)
	testkit.AssertEqual(t, "kept", actual, []string{string(expected)})
}

func TestTrainingNotationResolvesAmbiguousFile(t *testing.T) {
	recipe := testkit.RoundTripRecipe(t, testkit.Read(t, "x;day;y\n1,5;13/01/1970;1\n2;14/01/1970;2\n", dataset.Options{Target: "y"}).Recipe)
	rows, _, err := testkit.Stream(t, recipe, testkit.NewSource("x;day\n1,234;02/01/1970\n"))
	testkit.AssertEqual(t, "error", err, nil)
	testkit.AssertEqual(t, "X", rows, [][]float64{{1.234, 1}})
	_, _, err = testkit.Stream(t, recipe, testkit.NewSource("x,day\n1.234,02/01/1970\n"))
	testkit.AssertErrorContains(t, err, "option Decimal")
}

func TestPredictingKeepsEveryRow(t *testing.T) {
	data := testkit.Read(t, policies, dataset.Options{Target: "claims", Features: []string{"age"}, Where: []string{"years > 0"}, Missing: dataset.Drop})
	testkit.Must(data.Recipe.Stream(t.Context(), testkit.NewSource(policies), dataset.StreamOptions{}, func(batch *dataset.Data) error {
		testkit.AssertEqual(t, "rows", batch.Rows(), 5)
		testkit.AssertEqual(t, "incomplete", batch.Incomplete, []int{1})
		return nil
	}))
}

func TestHeaderlessRowsMayOmitTarget(t *testing.T) {
	recipe := testkit.Read(t, "1,2,3\n4,5,6\n", dataset.Options{Target: "c1", Dialect: dataset.Dialect{NoHeader: true}}).Recipe
	rows, _, err := testkit.Stream(t, recipe, testkit.NewSource("7,8\n"))
	testkit.AssertEqual(t, "error", err, nil)
	testkit.AssertEqual(t, "X", rows, [][]float64{{7, 8}})
	_, _, err = testkit.Stream(t, recipe, testkit.NewSource("7,8,9,10\n"))
	testkit.AssertErrorContains(t, err, "4 columns", "had 3")
}

func TestPredictionAcceptsZeroExposure(t *testing.T) {
	recipe := testkit.Read(t, "x,e,y\n1,1,1\n2,2,5\n", dataset.Options{Target: "y", Exposure: "e"}).Recipe
	testkit.Must(recipe.Stream(t.Context(), testkit.NewSource("x,e\n1,0\n1,1\n"), dataset.StreamOptions{}, func(batch *dataset.Data) error {
		testkit.AssertEqual(t, "offset", batch.Offset, []float64{math.Inf(-1), 0})
		return nil
	}))
	_, _, err := testkit.Stream(t, recipe, testkit.NewSource("x,e\n1,-1\n"))
	testkit.AssertErrorContains(t, err, `f:2: column "e"`, "negative")
	_, _, err = testkit.Stream(t, recipe, testkit.NewSource("x,z\n1,1\n"))
	testkit.AssertErrorContains(t, err, `no column "e"`, "exposure")
}

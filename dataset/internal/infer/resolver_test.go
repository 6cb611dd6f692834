package infer_test

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nadir/nadir/dataset"
	"github.com/nadir/nadir/dataset/internal/input"
	"github.com/nadir/nadir/dataset/internal/testkit"
)

// learnRecipe returns the saved recipe of a training file whose target is y.
func learnRecipe(t *testing.T, content string, dialect dataset.Dialect) *dataset.Recipe {
	t.Helper()
	opt := dataset.Options{Target: "y", TargetKind: dataset.Continuous, Dialect: dialect}
	return testkit.RoundTripRecipe(t, testkit.Read(t, content, opt).Recipe)
}

// buildColumn returns a tab-separated table with cells in the column x, and a target that is the same under any notation.
func buildColumn(cells ...string) string {
	return "x\ty\n" + strings.Join(cells, "\t1\n") + "\t1\n"
}

func toDays(year, month, day int) float64 {
	return float64(time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Unix() / (24 * 60 * 60))
}

func TestTrainingColumnNotation(t *testing.T) {
	for name, testCase := range map[string]struct {
		content       string
		dialect       dataset.Dialect
		expected      []float64
		expectedError string
	}{
		"three decimals":               {content: buildColumn("4.125", "-12.500"), expected: []float64{4.125, -12.5}},
		"small integers":               {content: buildColumn("4.125", "7"), expected: []float64{4.125, 7}},
		"hundreds beside 4.100":        {content: buildColumn("640", "4.100"), expectedError: `f:3: column "x": "4.100" is ambiguous`},
		"hundreds beside a fraction":   {content: buildColumn("640", "4.100", "0.750"), expected: []float64{640, 4.1, 0.75}},
		"hundreds, other point column": {content: "x,y\n640,1.5\n4.100,2\n", expectedError: "Decimal=comma"},
		"hundreds, other comma column": {content: "x;y\n640;1,5\n4.100;2\n-1.000;2\n", expected: []float64{640, 4100, -1000}},
		"hundreds beside 4,100":        {content: "x;y\n640;1,5\n4,100;2\n", expectedError: "Decimal=point"},
		"option, other point column": {
			content: "x\ty\n640\t1.5\n4.100\t2\n", dialect: dataset.Dialect{Decimal: "comma"}, expected: []float64{640, 4100},
		},
		"option contradicted":  {content: buildColumn("1.5", "4.100"), dialect: dataset.Dialect{Decimal: "comma"}, expectedError: "Decimal"},
		"exponent, then comma": {content: "x;y\n1e-3;1\n4.100;1,5\n", expected: []float64{0.001, 4100}},
		"missing code":         {content: "x;y\n-9,9;1\n2,5;1\n", dialect: dataset.Dialect{NA: []string{"-9,9"}}, expectedError: "1 missing value"},

		"percent and zero": {content: buildColumn("5%", "0"), expected: []float64{0.05, 0}},
		"percent and bare": {content: buildColumn("5%", "25"), expectedError: `f:3: column "x": "25" has no percent sign`},
		"percent after the sample": {
			content: buildColumn(append(slices.Repeat([]string{"25"}, 500), "5%")...), expectedError: "BarePercent=points",
		},
		"bare points":       {content: buildColumn("5%", "25"), dialect: dataset.Dialect{BarePercent: "points"}, expected: []float64{0.05, 0.25}},
		"bare fraction":     {content: buildColumn("5%", "0.25"), dialect: dataset.Dialect{BarePercent: "fraction"}, expected: []float64{0.05, 0.25}},
		"currency synonyms": {content: buildColumn("5 €", "EUR 6", "7"), expected: []float64{5, 6, 7}},

		"years around 2000":      {content: buildColumn("1/31/97", "1/31/04"), expected: []float64{toDays(1997, 1, 31), toDays(2004, 1, 31)}},
		"years around 1969":      {content: buildColumn("1/31/62", "1/31/74"), expectedError: "FirstYear=1962"},
		"timestamps around 1969": {content: buildColumn("31-Jan-62 10:00", "31-Jan-74 10:00"), expectedError: "two-digit"},
		"first year given": {
			content: buildColumn("1/31/62", "1/31/74"), dialect: dataset.Dialect{FirstYear: 1930},
			expected: []float64{toDays(1962, 1, 31), toDays(1974, 1, 31)},
		},
		"padded decimals": {content: buildColumn("007.5", "010"), expected: []float64{7.5, 10}},
		"one padded cell": {content: buildColumn("07", "8", "12"), expected: []float64{7, 8, 12}},
	} {
		t.Run(name, func(t *testing.T) {
			opt := dataset.Options{Target: "y", TargetKind: dataset.Continuous, Dialect: testCase.dialect}
			data, err := dataset.Read(t.Context(), testkit.NewSource(testCase.content), opt)
			if testCase.expectedError != "" {
				testkit.AssertErrorContains(t, err, testCase.expectedError)
				return
			}
			testkit.AssertEqual(t, "x", testkit.Must(data, err).Column("x"), testCase.expected)
		})
	}
}

func TestLaterFileNotation(t *testing.T) {
	const commaTraining, groupedTraining = "x;y\n1,5;1\n2,25;2\n", "x;y\n1.400,5;1\n2,25;2\n"
	for name, testCase := range map[string]struct {
		training, later string
		// trainingDialect and laterDialect are the options for each file.
		trainingDialect, laterDialect dataset.Dialect
		expected                      float64
		expectedError                 string
	}{
		"own point":               {training: commaTraining, later: "x\n3.5\n", expected: 3.5},
		"training's comma":        {training: commaTraining, later: "x\n3,125\n", expected: 3.125},
		"grouping is new":         {training: commaTraining, later: "x\n3.125\n", expectedError: "Decimal=point"},
		"option resolves it":      {training: commaTraining, later: "x\n3.125\n", laterDialect: dataset.Dialect{Decimal: "point"}, expected: 3.125},
		"training's grouping":     {training: groupedTraining, later: "x;id\n3.125;a\n", expected: 3125},
		"other delimiter":         {training: groupedTraining, later: "x,id\n3.125,a\n", expectedError: "Decimal=point"},
		"semicolons after commas": {training: "x,y\n1.5,1\n2,2\n", later: "x;id\n3.125;a\n", expectedError: "Decimal=comma"},
		"quoted grouping":         {training: "x,y\n1.5,1\n2,2\n", later: "x,id\n\"3,125\",a\n", expected: 3125},
		"own point over training's option": {
			training: "x;y\n1,125;1\n", trainingDialect: dataset.Dialect{Decimal: "comma"}, later: "x\n3.5\n", expected: 3.5,
		},

		"bare after percent": {training: buildColumn("5%", "9%"), later: "x\n7\n", expectedError: "the training file's cells are percentages"},
		"percent after bare": {training: buildColumn("5", "9"), later: "x\n7%\n", expectedError: `"7%" is a percentage`},
		"points after percent": {
			training: buildColumn("5%", "9%"), later: "x\n25\n", laterDialect: dataset.Dialect{BarePercent: "points"}, expected: 0.25,
		},
		"percent after points": {
			training: buildColumn("5", "9"), later: "x\n25%\n", laterDialect: dataset.Dialect{BarePercent: "points"}, expected: 25,
		},
		"stored number after percent": {training: buildColumn("5%", "9%"), later: `{"x": 7}`, expectedError: "BarePercent"},
		"other currency":              {training: buildColumn("£5", "£9"), later: "x\n7 €\n", expectedError: "training file is in £"},
		"currency code":               {training: buildColumn("£5", "£9"), later: "x\nGBP 7\n", expected: 7},
		"no currency":                 {training: buildColumn("£5", "£9"), later: "x\n7\n", expected: 7},

		"training's order": {training: buildColumn("20/01/2024"), later: "x\n02/03/2024\n", expected: toDays(2024, 3, 2)},
		"own order over training's option": {
			training: buildColumn("02/01/2024"), trainingDialect: dataset.Dialect{DateOrder: "dmy"},
			later: "x\n02/23/2024\n", expected: toDays(2024, 2, 23),
		},
		"training's century":     {training: buildColumn("1948-01-01", "1990-01-01"), later: "x\n3/24/40\n", expected: toDays(1940, 3, 24)},
		"wrong training century": {training: buildColumn("1/31/45", "1/31/60"), later: "x\n1950-01-01\n", expectedError: "fit again with option FirstYear"},
	} {
		t.Run(name, func(t *testing.T) {
			recipe := learnRecipe(t, testCase.training, testCase.trainingDialect)
			if !reflect.DeepEqual(testCase.laterDialect, dataset.Dialect{}) {
				recipe.Dialect = testCase.laterDialect
			}
			if testCase.expectedError == "" {
				testkit.AssertStreamed(t, recipe, testCase.later, [][]float64{{testCase.expected}})
				return
			}
			_, _, err := testkit.Stream(t, recipe, testkit.NewSource(testCase.later))
			testkit.AssertErrorContains(t, err, testCase.expectedError)
		})
	}
}

func TestTestFileUnitsAreChecked(t *testing.T) {
	recipe := learnRecipe(t, "x,y\n5%,$1\n9%,$2\n", dataset.Dialect{})
	for content, expected := range map[string]string{"x,y\n5,$1\n": "percent sign", "x,y\n5%,€1\n": "currency €"} {
		_, err := recipe.ReadTest(t.Context(), testkit.NewSource(content), dataset.Source{}, 0)
		testkit.AssertErrorContains(t, err, expected)
	}
}

// buildTwoBatches returns a table whose column x has firstCell in every row of more than one batch, and then lastCell.
func buildTwoBatches(firstCell, lastCell string) (content string, rowCount int) {
	row := firstCell + "\t" + strings.Repeat("n", 4000) + "\n"
	rowCount = input.BatchBytes/len(row) + 100
	return "x\tnote\n" + strings.Repeat(row, rowCount-1) + lastCell + "\tlast\n", rowCount
}

func TestNotationDoesNotDependOnBatches(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	for name, testCase := range map[string]struct {
		training, firstCell, lastCell string
		expectedFirst, expectedLast   float64
	}{
		"late date order": {buildColumn("20/01/2024"), "02/03/2024", "02/23/2024", toDays(2024, 2, 3), toDays(2024, 2, 23)},
		"no date order":   {buildColumn("20/01/2024"), "02/03/2024", "02/04/2024", toDays(2024, 3, 2), toDays(2024, 4, 2)},
		"late comma":      {buildColumn("1.5"), "2.125", "1,5", 2125, 1.5},
		"late point":      {buildColumn("1,5"), "2,125", "1.5", 2125, 1.5},
	} {
		t.Run(name, func(t *testing.T) {
			content, rowCount := buildTwoBatches(testCase.firstCell, testCase.lastCell)
			expected := append(slices.Repeat([][]float64{{testCase.expectedFirst}}, rowCount-1), []float64{testCase.expectedLast})
			recipe := learnRecipe(t, testCase.training, dataset.Dialect{})
			testkit.AssertStreamed(t, recipe, content, expected)
			kept := testkit.Must(testkit.StreamKept(t, recipe, content, "x"))
			testkit.AssertEqual(t, "kept", kept, []string{"x" + strings.Repeat("|"+testCase.firstCell, rowCount-1) + "|" + testCase.lastCell})
		})
	}
	testkit.AssertEqual(t, "temporary files", len(testkit.Must(os.ReadDir(os.Getenv("TMPDIR")))), 0)
}

func TestConflictBetweenBatchesIsAnError(t *testing.T) {
	for _, testCase := range []struct{ firstCell, lastCell, expected string }{
		{"23/02/2024", "02/23/2024", "DateOrder"}, {"1.5", "1,5", "Decimal"}, {"$1", "€1", "is in"},
	} {
		content, rowCount := buildTwoBatches(testCase.firstCell, testCase.lastCell)
		_, _, err := testkit.Stream(t, learnRecipe(t, buildColumn(testCase.firstCell), dataset.Dialect{}), testkit.NewPipe(content))
		testkit.AssertErrorContains(t, err, fmt.Sprintf("f:%d:", rowCount+1), testCase.expected)
	}
}

func TestLevels(t *testing.T) {
	for name, testCase := range map[string]struct {
		cells         []string
		isCategorical bool
		notNA         []string
		expectedNames string
		// laterCell is expected to be the last level.
		laterCell string
	}{
		"zero-padded codes": {cells: []string{"0042", "0310", "0042"}, expectedNames: "x=0042 x=0310", laterCell: "310"},
		"padding after the sample": {
			cells: append(slices.Repeat([]string{"4000"}, 500), "0310"), expectedNames: "x=0310 x=4000", laterCell: "4000.0",
		},
		"numerals merge":       {cells: []string{"2", "2.0", "5.10"}, isCategorical: true, expectedNames: "x=2 x=5.1", laterCell: "5.100"},
		"codes are exact":      {cells: []string{"5.1", "5.10", "#3"}, isCategorical: true, expectedNames: "x=#3 x=5.1 x=5.10", laterCell: "5.10"},
		"yes and no":           {cells: []string{"Yes", "No"}, expectedNames: "x=No x=Yes", laterCell: "YES"},
		"mixed yes and no":     {cells: []string{"Yes", "no", "YES"}, expectedNames: "x=no x=yes", laterCell: "Yes"},
		"yes sorts first":      {cells: []string{"Yes", "no"}, expectedNames: "x=no x=yes", laterCell: "yes"},
		"other case is kept":   {cells: []string{"Bb", "bb"}, expectedNames: "x=Bb x=bb", laterCell: "bb"},
		"NA is a level":        {cells: []string{"EU", "NA", "NA"}, notNA: []string{"NA"}, expectedNames: "x=EU x=NA", laterCell: "NA"},
		"NA is the only level": {cells: []string{"NA", "NA"}, notNA: []string{"NA"}, expectedNames: "x=NA", laterCell: "NA"},
	} {
		t.Run(name, func(t *testing.T) {
			opt := dataset.Options{Target: "y", AllLevels: true, Dialect: dataset.Dialect{NotNA: testCase.notNA}}
			if testCase.isCategorical {
				opt.Categorical = []string{"x"}
			}
			data := testkit.Read(t, buildColumn(testCase.cells...), opt)
			testkit.AssertEqual(t, "names", strings.Join(data.Names, " "), testCase.expectedNames)
			expected := make([]float64, len(data.Names))
			expected[len(expected)-1] = 1
			testkit.AssertStreamed(t, testkit.RoundTripRecipe(t, data.Recipe), "x\n"+testCase.laterCell+"\n", [][]float64{expected})
		})
	}
}

func TestDistinctPaddedCodesCanBeCopiedToNumbers(t *testing.T) {
	content := buildColumn("0030", "0130", "0230", "0330", "1030")
	_, err := dataset.Read(t.Context(), testkit.NewSource(content), dataset.Options{Target: "y"})
	testkit.AssertErrorContains(t, err, "leading zeros", "Categorical", "Add")
	data := testkit.Read(t, content, dataset.Options{Target: "y", Add: []string{"n = x"}, Drop: []string{"x"}})
	testkit.AssertEqual(t, "n", data.Column("n"), []float64{30, 130, 230, 330, 1030})
}

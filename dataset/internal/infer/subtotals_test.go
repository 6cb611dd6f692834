package infer_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nadir/nadir/dataset"
	"github.com/nadir/nadir/dataset/internal/testkit"
)

// assertSummaryRowsRemoved reads the space-separated records of x and y, in both orders, as training and as test data. Exactly
// the records with the prefix * are expected to be removed.
func assertSummaryRowsRemoved(t *testing.T, text string) {
	t.Helper()
	records := strings.Fields(text)
	for range 2 {
		content := "x,y\n" + strings.ReplaceAll(strings.Join(records, "\n"), "*", "")
		var expected, actual []string
		for index, record := range records {
			if !strings.HasPrefix(record, "*") {
				expected = append(expected, fmt.Sprintf("f:%d", index+2))
			}
		}
		data := testkit.Read(t, content, dataset.Options{Target: "y"})
		for row := range data.Rows() {
			actual = append(actual, data.FormatLocation(row))
		}
		testkit.AssertEqual(t, "locations in "+text, actual, expected)
		testkit.AssertEqual(t, "the summary mentions totals", strings.Contains(data.Summary().String(), "of totals"),
			len(expected) < len(records))
		test := testkit.Must(data.Recipe.ReadTest(t.Context(), testkit.NewSource(content), dataset.Source{}, 0))
		testkit.AssertEqual(t, "test targets", test.Y, data.Y)
		slices.Reverse(records)
	}
}

func TestSubtotalsAndMeans(t *testing.T) {
	const groups = "3,10 5,31 4,25 *12,66 9,15 2,47 *11,62 "
	for name, records := range map[string]string{
		"subtotals":               groups,
		"grand total after":       groups + "*23,128",
		"grand total before":      "*23,128 " + groups,
		"grand total and mean":    groups + "*23,128 *4.6,25.6",
		"groups of one row":       "7,19 *7,19 " + groups + "6,8 *6,8 *36,155",
		"duplicates in a group":   "4,21 4,21 *8,42 " + groups,
		"zeros in a group":        groups + "0,0 4,21 0,0 *4,21",
		"negative terms":          groups + "4,-21 -9,50 1,-40 *-4,-11",
		"a small grand total":     groups + "4,-21 -25,-100 *-21,-121 *2,7",
		"rounded terms":           "1.1,10.2 2.3,20.4 4.2,7.1 *7.7,37.6 5.5,3.3 1.2,9.4 *6.6,12.8",
		"numeric group key":       "2020,110 2020,331 2020,225 *2020,666 2021,415 2021,147 *2021,562",
		"empty subtotal cells":    "1,110 2,331 3,225 *,666 1,415 2,147 *,562",
		"mean with more decimals": "1,10 2,31 3,25 4,15 5,47 6,12 *3.5,23.33",
		"mean of decimals":        "12.31,410.55 48.02,977.12 20.77,130.48 15.64,255.91 *24.19,443.52",

		"a row is in no group":     strings.ReplaceAll(groups, "*", "") + "8,33",
		"a subtotal is off by one": "3,10 5,31 4,25 12,66 9,15 2,47 11,63",
		"duplicated rows":          "3,110 3,110 5,331 5,331 4,225 4,225 9,415 9,415",
		"zeros":                    "0,0 0,0 0,0 1,3 1,3 0,0 0,0 0,0",
		"small counts":             "1,0 0,1 1,1 1,2 1,0 2,2 0,1 1,1 1,2",
		"Fibonacci series":         "2,21 3,34 5,55 8,89 13,144 21,233 34,377 55,610 89,987",
		"replicated calibration":   "10,100.1 20,200.3 30,300.4 10,99.8 20,199.9 30,299.7 10,100.2 20,200 30,300.2",
		"replicated doubling":      "1,25 1,25 2,50 4,100 8,200 1,30 1,30 2,60 4,120 8,240",
		"centre point":             "-1,10.2 1,30.6 -1,12.4 1,27.2 0,20.1",
		"centre of an exact line":  "0,1 1,1002 0,1 1,1002 0,1 1,1002 0.5,501.5",
		"middle of a series":       "1,100.25 2,200.5 4,401 5,501.25 3,300.75",
		"an observation at a mean": "3,10 5,31 4,25 9,15 5,20",
	} {
		t.Run(name, func(t *testing.T) { assertSummaryRowsRemoved(t, records) })
	}
}

func TestRandomCountsHaveNoSubtotalsOrMeans(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var records strings.Builder
		limit := 2 + random.IntN(5)
		for range 8 + random.IntN(12) {
			fmt.Fprintf(&records, "%d,%d ", random.IntN(limit), random.IntN(limit))
		}
		assertSummaryRowsRemoved(t, records.String())
	}
}

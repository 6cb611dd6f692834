package infer_test

import (
	"strings"
	"testing"

	"github.com/nadir/nadir/dataset"
	"github.com/nadir/nadir/dataset/internal/testkit"
)

func TestTotalsRows(t *testing.T) {
	const header, body = "shop,staff,rate,y\n", "a,3,1.5,10\nb,5,2.5,30\nc,4,0.5,25\nd,9,3.5,15\n"
	for name, testCase := range map[string]struct {
		content           string
		isLastRowRetained bool
	}{
		"any label":                 {content: header + body + "Summe,21,8,80\n"},
		"no label":                  {content: header + body + ",21,8,80\n"},
		"first row":                 {content: header + "All,21,8,80\n" + body},
		"first row, then the mean":  {content: header + "All,21,8,80\nMean,5.25,2,20\n" + body},
		"first and last row":        {content: header + "All,21,8,80\n" + body + "All,21,8,80\n"},
		"a cell is empty":           {content: header + body + "All,21,,80\n"},
		"a cell is the mean":        {content: header + body + "All,21,2,80\n"},
		"a cell is an overall rate": {content: header + body + "All,21,2.4,80\n"},
		"then median and deviation": {content: header + body + "All,21,8,80\nMedian,4.5,2,20\nSD,2.63,1.29,9.13\n"},
		"Total with a suffix":       {content: header + body + "Total sales,21,1.7,7\n"},
		"then the mean":             {content: header + body + "All,21,8,80\nMean,5.3,2,20\n"},
		"after the mean":            {content: header + body + "Mean,5.25,2,20\nAll,21,8,80\n"},
		"then a footnote":           {content: header + body + "All,21,8,80\nSource: sales,,,\n"},
		"rounded terms":             {content: header + body + "All,21,8.1,80\n"},
		"Total and one sum":         {content: header + body + "Total,21,1.7,7\n"},
		"label in a number column":  {content: header + body + ",Total,8,80\n"},
		"one sum":                   {content: header + body + "e,21,1.7,7\n", isLastRowRetained: true},
		"two sums of three":         {content: header + body + "e,21,8,7\n", isLastRowRetained: true},
		"the mean alone":            {content: header + body + "e,5.25,2,20\n"},
		"a count is off by one":     {content: header + body + "e,21,8,81\n", isLastRowRetained: true},
	} {
		t.Run(name, func(t *testing.T) {
			data := testkit.Read(t, testCase.content, dataset.Options{Target: "y", Drop: []string{"shop"}})
			testkit.AssertEqual(t, "first targets", data.Y[:4], []float64{10, 30, 25, 15})
			testkit.AssertEqual(t, "the last row is retained", data.Rows() > 4, testCase.isLastRowRetained)
			mentionsTotals := strings.Contains(data.Summary().String(), "of totals")
			testkit.AssertEqual(t, "the summary mentions totals", mentionsTotals, !testCase.isLastRowRetained)
		})
	}
}

func TestTotalsRowIsRemovedBeforeInference(t *testing.T) {
	const content = "day,town,n,y\nAll,All,9,6.000\n2026-01-01,Lyon,1,1.500\n2026-01-02,Nice,4,2.500\n2026-01-03,Lyon,4,2.000\n"
	data := testkit.Read(t, content, dataset.Options{Target: "y"})
	testkit.AssertEqual(t, "names", data.Names, []string{"day", "town=Nice", "n"})
	testkit.AssertEqual(t, "location", data.FormatLocation(0), "f:3")
	test := testkit.Must(data.Recipe.ReadTest(t.Context(), testkit.NewSource(content), dataset.Source{}, 0))
	testkit.AssertEqual(t, "test targets", test.Y, []float64{1.5, 2.5, 2})
}

func TestCoincidentalSumsAreRetained(t *testing.T) {
	for _, targets := range []string{
		"1 -1 1 -1 1 1 -1 1", "1 2 0 3", "1 2 0 3 1",
		"100 50 25 12.5 6.25 3.13 1.56 0.78 0.39 0.2 0.1",
		"1 2 4 8 16 32 64 128 256 512 1024 2048",
	} {
		data := testkit.Read(t, "y\n"+strings.ReplaceAll(targets, " ", "\n"), dataset.Options{Target: "y"})
		testkit.AssertEqual(t, targets, data.Rows(), len(strings.Fields(targets)))
	}
}

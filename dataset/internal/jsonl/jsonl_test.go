package jsonl_test

import (
	"testing"

	"github.com/nadir/nadir/dataset"
	"github.com/nadir/nadir/dataset/internal/testkit"
)

const records = `{"size": 1.125, "town": "N\u00eemes", "y": 1, "tags": [{"a": []}]}` + "\r\n\n" +
	`{"y": 2, "town": "Lyon", "size": "640.5"}` + "\n{}\n" + `{"size": null, "town": "Lyon", "y": 4, "paid": true}`

func TestRecords(t *testing.T) {
	opt := dataset.Options{Target: "y", Drop: []string{"tags"}, Missing: dataset.Impute}
	for _, content := range []string{records, "\ufeff" + records, testkit.CompressGzip(records)} {
		data := testkit.Read(t, content, opt)
		testkit.AssertEqual(t, "names", data.Names, []string{"size", "town=Nîmes", "paid"})
		testkit.AssertEqual(t, "X", testkit.ListRows(data.X), [][]float64{{1.125, 1, 1}, {640.5, 0, 1}, {320.8125, 0, 1}})
		testkit.AssertEqual(t, "location", data.FormatLocation(2), "f:5")
	}
}

func TestEveryRecordIsStreamed(t *testing.T) {
	recipe := testkit.Read(t, "size,y\n1,1\n3,2\n", dataset.Options{Target: "y", Missing: dataset.Impute}).Recipe
	testkit.AssertStreamed(t, recipe, records, [][]float64{{1.125}, {640.5}, {2}, {2}})
	kept := testkit.Must(testkit.StreamKept(t, recipe, `{"id": 12345678901234567891, "size": 1.50, "tags": [1, 2]}`, "*"))
	testkit.AssertEqual(t, "kept", kept, []string{"id|12345678901234567891", "size|1.50", "tags|[1, 2]"})
	_, _, err := testkit.Stream(t, recipe, testkit.NewPipe(`{"sizes": 1}`))
	testkit.AssertErrorContains(t, err, `no column "size"`)
}

func TestInvalidRecords(t *testing.T) {
	for line, expected := range map[string]string{
		`{"x": 1, "y": 2`: "not one complete JSON object", `{"x": 1, "y": 2} {}`: "not one complete JSON object",
		`[1, 2]`: "not one complete JSON object", `{"x": NaN, "y": 2}`: "1 missing value", `{"x": Infinity, "y": 2}`: "not valid JSON", `{"x": [1], "y": 2}`: "option Drop",
		`{"x": 1, "x": 2, "y": 2}`: "twice", `{"x": 1e999, "y": 2}`: "finite", `{"x": "one", "y": 2}`: "not a number",
	} {
		_, err := dataset.Read(t.Context(), testkit.NewSource(`{"x": 1, "y": 1}`+"\n"+line), dataset.Options{Target: "y"})
		testkit.AssertErrorContains(t, err, "f:2:", expected)
	}
}

func FuzzJSONLines(f *testing.F) {
	testkit.FuzzReader(f, dataset.Options{Target: "y"}, nil, records, `{"y":1,"day":"2026-01-02","zip":"007"}`+"\n"+`{"y":-2e3,"zip":12}`)
}

package ndarray_test

import (
	"math"
	"testing"

	"github.com/nadir/nadir/dataset"
	"github.com/nadir/nadir/dataset/internal/testkit"
)

func TestFortranArrayStreamsInBatches(t *testing.T) {
	const rows = 600_000
	values := make([]uint16, 2*rows)
	values[rows-1], values[2*rows-1] = 7, 9
	recipe := testkit.Read(t, "1 2:1\n0 1:1\n", dataset.Options{}).Recipe
	actual, batches, err := testkit.Stream(t, recipe, testkit.NewSource(testkit.BuildNPY("<u2", "True", "600000, 2", values)))
	testkit.AssertEqual(t, "error", err, nil)
	testkit.AssertEqual(t, "batches", batches, 2)
	testkit.AssertEqual(t, "last row", actual[rows-1], []float64{7, 9})
}

func TestMissingValuesInAnArray(t *testing.T) {
	content := testkit.BuildNPY("<f8", "False", "3, 2", []float64{1, 2, math.NaN(), 4, 5, 6})
	_, err := dataset.Read(t.Context(), testkit.NewSource(content), dataset.Options{Target: "x2"})
	testkit.AssertErrorContains(t, err, `f: row 2: column "x1"`, "option Missing")
	data := testkit.Read(t, content, dataset.Options{Labels: testkit.NewSource("kind\na\nb\na\n"), Missing: dataset.Impute})
	testkit.AssertEqual(t, "X", testkit.ListRows(data.X), [][]float64{{1, 2}, {3, 4}, {5, 6}})
	testkit.AssertEqual(t, "classes", data.Recipe.Classes, []string{"a", "b"})
}

func TestTruncatedArraysAreRefused(t *testing.T) {
	array := testkit.BuildNPY("<f4", "True", "3, 2", []float32{1, 2, 4, 0, 6, 8})
	for name, testCase := range map[string]struct{ content, target string }{
		"npy": {array, "x1"}, "npy under gzip": {testkit.CompressGzip(array), "x1"}, "npy under zstd": {testkit.CompressZstd(array), "x1"},
		"IDX": {testkit.BuildIDX([]byte{1, 2, 3, 4, 5, 6}, 3, 2), "x1"},
	} {
		t.Run(name, func(t *testing.T) {
			opt := dataset.Options{Target: testCase.target}
			testkit.AssertEqual(t, "rows of the whole file", testkit.Read(t, testCase.content, opt).Rows(), 3)
			for end := range len(testCase.content) {
				for _, src := range []dataset.Source{testkit.NewSource(testCase.content[:end]), testkit.NewPipe(testCase.content[:end])} {
					_, err := dataset.Read(t.Context(), src, opt)
					testkit.AssertErrorContains(t, err, "f:")
				}
			}
		})
	}
}

func FuzzArray(f *testing.F) {
	testkit.FuzzReader(f, dataset.Options{Target: "x1"}, nil, testkit.BuildNPY("<f8", "False", "2, 2", []float64{1, 2, 3, math.NaN()}),
		testkit.BuildNPY(">i2", "True", "1, 2", []int16{1, 2}), testkit.BuildIDX([]byte{1, 2, 3, 4}, 2, 1, 2), testkit.CompressGzip(testkit.BuildIDX([]byte{1, 2}, 1, 2)))
}

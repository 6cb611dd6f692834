package libsvm_test

import (
	"testing"
	"testing/fstest"

	"github.com/nadir/nadir/dataset"
	"github.com/nadir/nadir/dataset/internal/testkit"
)

func TestLIBSVMTestFileHasTheTrainingColumns(t *testing.T) {
	files := fstest.MapFS{"test": {Data: []byte("-1 2:5 9:1\n")}}
	data := testkit.Read(t, "+1 1:1\n-1 2:1\n", dataset.Options{})
	test := testkit.Must(data.Recipe.ReadTest(t.Context(), dataset.FS(files, "test"), dataset.Source{}, 0))
	testkit.AssertEqual(t, "X", testkit.ListRows(test.X), [][]float64{{0, 5}})
	testkit.AssertEqual(t, "Y", test.Y, []float64{0})
}

func FuzzLIBSVM(f *testing.F) {
	testkit.FuzzReader(f, dataset.Options{}, nil, "+1 qid:1 1:0.5 3:1e3 # note\n-1 2:1\n", "# note\n2.5 7:1 0:2\r\n\n1\n")
}

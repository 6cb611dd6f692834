package format_test

import (
	"archive/zip"
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/nadir/nadir/dataset"
	"github.com/nadir/nadir/dataset/internal/testkit"
)

func TestMatrixFormatsGiveEqualData(t *testing.T) {
	expected := [][]float64{{1, 0, 2}, {0, 3, 4}}
	pixels := []byte{2, 0, 4, 0, 6, 8}
	for name, content := range map[string]string{
		"float64":         testkit.BuildNPY("<f8", "False", "2, 3", []float64{2, 0, 4, 0, 6, 8}),
		"big float32":     testkit.BuildNPY(">f4", "False", "2, 3", []float32{2, 0, 4, 0, 6, 8}),
		"float16":         testkit.BuildNPY("<f2", "False", "2, 3", []uint16{0x4000, 0, 0x4400, 0, 0x4600, 0x4800}),
		"Fortran int64":   testkit.BuildNPY("<i8", "True", "2, 3", []int64{2, 0, 0, 6, 4, 8}),
		"Fortran bytes":   testkit.BuildNPY("|u1", "True", "2, 3", []byte{2, 0, 0, 6, 4, 8}),
		"bytes":           testkit.BuildNPY("|u1", "False", "2, 1, 3", pixels),
		"IDX":             testkit.BuildIDX(pixels, 2, 3),
		"IDX under gzip":  testkit.CompressGzip(testkit.BuildIDX(pixels, 2, 3, 1)),
		"LIBSVM":          "# note\n+1 qid:7 1:2 3:4 # more: notes\r\n\n-1 3:8\t2:6",
		"LIBSVM from 0":   "1 0:2 2:4\n-1 1:6 2:8\n",
		"LIBSVM, in zstd": testkit.CompressZstd("1 1:2 3:4\n-1 2:6 3:8\n"),
	} {
		t.Run(name, func(t *testing.T) {
			labels := func() dataset.Source {
				return testkit.NewSource(testkit.BuildNPY("|b1", "False", "2,", []bool{true, false}))
			}
			data := testkit.Read(t, content, dataset.Options{Labels: labels(), DivideBy: 2})
			testkit.AssertEqual(t, "names", data.Names, []string{"x1", "x2", "x3"})
			testkit.AssertEqual(t, "X", testkit.ListRows(data.X), expected)
			testkit.AssertEqual(t, "Y", data.Y, []float64{1, 0})
			for _, src := range []dataset.Source{testkit.NewSource(content), testkit.NewPipe(content), testkit.NewSource("x3,x2,x1\n4,0,2\n8,6,0\n")} {
				rows, _, err := testkit.Stream(t, data.Recipe, src)
				testkit.AssertEqual(t, "error", err, nil)
				testkit.AssertEqual(t, "streamed X", rows, expected)
			}
			data = testkit.Read(t, content, dataset.Options{
				Target: "x2", TargetKind: dataset.Continuous, Drop: []string{"x1"}, Add: []string{"s = x1 + x3"}, Where: []string{"x2 > 0"},
			})
			testkit.AssertEqual(t, "prepared names", data.Names, []string{"x3", "s"})
			testkit.AssertEqual(t, "prepared X", testkit.ListRows(data.X), [][]float64{{8, 8}})
		})
	}
}

func TestCorruptAndOversizedFilesAreRefused(t *testing.T) {
	oversized := testkit.BuildNPY("<f8", "False", "2000000000, 1000", []float64{1})
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	testkit.Must(w.CreateRaw(&zip.FileHeader{Name: "xl/workbook.xml", Method: zip.Deflate, UncompressedSize64: 1 << 40}))
	testkit.Must(0, w.Close())
	blank := strings.Repeat(strings.Repeat(" ", 1023)+"\n", 1024)
	for name, testCase := range map[string][]string{
		"npy declares more":       {oversized, "header declares"},
		"and under gzip":          {testkit.CompressGzip(oversized), "header declares"},
		"npy overflows":           {testkit.BuildNPY("<f8", "False", "4294967296, 4294967296", []float64{1}), "limit"},
		"npy declares less":       {testkit.BuildNPY("<f8", "False", "1, 1", []float64{1, 2}), "holds more"},
		"npy of objects":          {testkit.BuildNPY("|O", "False", "1,", []byte{1}), `"|O"`},
		"npy infinity":            {testkit.BuildNPY("<f8", "False", "1, 2", []float64{1, math.Inf(1)}), `row 1: column "x2"`},
		"npy header length":       {"\x93NUMPY\x02\x00\xff\xff\xff\xff", "header declares"},
		"IDX declares more":       {testkit.BuildIDX([]byte{1}, 1<<31-1, 1000, 1000), "f: ", "header declares"},
		"IDX truncated":           {testkit.BuildIDX([]byte{1, 2, 3}, 2, 2), "truncated"},
		"LIBSVM of empty columns": {"1 1:1\n0 9999999:1\n", "f:", "9999999", "limit"},
		"LIBSVM index":            {"1 1:1\n1 100000000000000:1\n", "f:2:", "100000000000000", "limit"},
		"LIBSVM twice":            {"1 2:1 1:1 2:3\n", "f:1:", "twice"},
		"LIBSVM truncated":        {"1 1:1\n0 1:1 2:", "f:2:", `"2:"`},
		"LIBSVM value":            {"1 1:1\n0 1:nan\n", "f:2:", "finite"},
		"gzip expansion":          {testkit.CompressGzip("1 1:1\n") + strings.Repeat(testkit.CompressGzip("#"+strings.Repeat("0", 1<<20)+"\n"), 200), "250 times"},
		"zstd expansion":          {testkit.CompressZstd("x1\n1\n") + strings.Repeat(testkit.CompressZstd(blank), 200), "f: ", "250 times"},
		"workbook expansion":      {archive.String(), "250 times"},
		"npz":                     {testkit.BuildZip(zip.Store, map[string]string{"x.npy": oversized}), ".npz"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := dataset.Read(t.Context(), testkit.NewSource(testCase[0]), dataset.Options{Target: "x1"})
			testkit.AssertErrorContains(t, err, testCase[1:]...)
		})
	}
	_, err := dataset.Read(t.Context(), testkit.NewPipe(oversized), dataset.Options{Target: "x1"})
	testkit.AssertErrorContains(t, err, "truncated")
	_, err = dataset.Read(t.Context(), testkit.NewSource(testkit.BuildIDX([]byte{1, 2}, 2, 1)), dataset.Options{Labels: testkit.NewSource("1\n0\n1\n")})
	testkit.AssertErrorContains(t, err, "3 labels", "2 rows")
}

func TestCompressedText(t *testing.T) {
	const bzip2Content = "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x2b\xc9\x76\xa3\x00\x00\x05\x58\x80\x00\x10\x00\x04\x3a\x00\x00\x60\x20\x00\x22\x1e\xa1\x88\x43\x02\x27\x34\xe3\x80\x1e\x2e\xe4\x8a\x70\xa1\x20\x57\x92\xed\x46"
	padding := strings.Repeat("\x00", 700)
	for name, content := range map[string]string{
		"bzip2":            bzip2Content,
		"padded gzip":      testkit.CompressGzip("x,y\n1,2\n3,5\n") + padding,
		"two gzip members": testkit.CompressGzip("x,y\n1,2\n") + padding + testkit.CompressGzip("3,5\n"),
	} {
		testkit.AssertEqual(t, name, testkit.Read(t, content, dataset.Options{Target: "y"}).Column("x"), []float64{1, 3})
	}
	for _, content := range []string{bzip2Content[:len(bzip2Content)-5], testkit.CompressGzip("x,y\n1,2\n3,5\n") + "\x00trailing text"} {
		_, err := dataset.Read(t.Context(), testkit.NewSource(content), dataset.Options{Target: "y"})
		testkit.AssertErrorContains(t, err, "f: ")
	}
}

func TestUnsupportedFormatsAreNamed(t *testing.T) {
	padding := strings.Repeat("\x00", 600)
	for content, expected := range map[string]string{
		"SQLite format 3\x00" + padding: "sqlite", "ARROW1" + padding: "arrow", "\xfd7zXZ" + padding: ".xz",
		"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + padding: "(.xls)", "[{\"x\": 1, \"y\": 2}]": "format .json",
		"<html><body><table></table></body></html>": "format .html",
	} {
		_, err := dataset.Read(t.Context(), testkit.NewSource(content), dataset.Options{Target: "y"})
		testkit.AssertErrorContains(t, err, expected)
	}
	// These headers start with the signatures of a bitmap, an executable and bzip2.
	for _, name := range []string{"BMI", "MZ", "BZh9"} {
		testkit.AssertEqual(t, "names", testkit.Read(t, name+",y\n1,2\n3,5\n", dataset.Options{Target: "y"}).Names, []string{name})
	}
}

package csv_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/nadir/nadir/dataset"
	"github.com/nadir/nadir/dataset/internal/testkit"
)

const cleanTable = "size,town,y\n1200.5,Lyon,1\n0.25,Nîmes,2\n-3,Lyon,4\n"

func TestDialectVariantsGiveEqualData(t *testing.T) {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanTable) }
	utf16 := func(e unicode.Endianness) string {
		return testkit.Must(unicode.UTF16(e, unicode.UseBOM).NewEncoder().String(cleanTable))
	}
	for name, content := range map[string]string{
		"clean": cleanTable, "no last newline": strings.TrimSpace(cleanTable), "gzip": testkit.CompressGzip(cleanTable), "zstd": testkit.CompressZstd(cleanTable),
		"UTF-8 byte-order mark": "\ufeff" + cleanTable, "UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
		"CRLF": replace("\n", "\r\n"), "CR": replace("\n", "\r"), "tabs": replace(",", "\t"), "bars": replace(",", "|"),
		"semicolons": replace(",", ";"), "runs of spaces": replace(",", "   ", "\n", " \n  "), "padding": replace(",", " , "),
		"quotes":               `"` + strings.TrimSuffix(replace(",", `","`, "\n", "\"\n\""), `"`),
		"title":                "Sales by town\nExported 1 May, by us\n\n" + cleanTable,
		"padded title":         "Sales,,\n,,\n" + cleanTable,
		"separator line":       "sep=;\n" + replace(",", ";"),
		"comments":             "# made, by, hand\n" + cleanTable,
		"NUL padding":          replace("Lyon,4", "Lyon\x00,4"),
		"row of totals":        cleanTable + "1197.75,Total,7\n",
		"empty rows":           replace("\n", "\n\n,,\n"),
		"trailing separators":  replace("\n", ",\n"),
		"decimal commas":       replace(",", ";", ".", ","),
		"quoted decimal comma": replace("1200.5", `"1200,5"`, "0.25", `"0,25"`),
		"thousands":            replace("1200.5", `"1,200.5"`),
		"European thousands":   replace(",", ";", "1200.5", "1.200,5", ".", ","),
		"currency":             replace("1200.5", `"$1,200.50"`, "0.25", "$0.25", "-3", "($3.00)"),
		"percent":              replace("1200.5", "120050%", "0.25", "25 %", "-3", "-300%"),
		"upper-case target":    replace(",y\n", ",Y\n"),
		"pandas labels":        ",size,town,y\n0,1200.5,Lyon,1\n1,0.25,Nîmes,2\n2,-3,Lyon,4\n",
		"pandas labels again":  "Unnamed: 0,size,town,y\n0,1200.5,Lyon,1\n1,0.25,Nîmes,2\n2,-3,Lyon,4\n",
		"R labels":             `"size" "town" "y"` + "\n\"1\" 1200.5 \"Lyon\" 1\n\"2\" 0.25 \"Nîmes\" 2\n\"3\" -3 \"Lyon\" 4\n",
	} {
		t.Run(name, func(t *testing.T) {
			data := testkit.Read(t, content, dataset.Options{Target: "y"})
			testkit.AssertEqual(t, "names", data.Names, []string{"size", "town=Nîmes"})
			testkit.AssertEqual(t, "X", testkit.ListRows(data.X), [][]float64{{1200.5, 0}, {0.25, 1}, {-3, 0}})
			testkit.AssertEqual(t, "Y", data.Y, []float64{1, 2, 4})
			if name != "row of totals" && name != "empty rows" { // those are records to predict; see TestEveryRecordIsStreamed
				testkit.AssertStreamed(t, data.Recipe, content, testkit.ListRows(data.X))
			}
		})
	}
}

func TestCellNotationIsInferredFromColumn(t *testing.T) {
	for name, testCase := range map[string]struct {
		content  string
		dialect  dataset.Dialect
		expected [2]float64
	}{
		"booleans":            {content: "x,y\nTRUE,1\nfalse,2\n", expected: [2]float64{1, 0}},
		"NumPy header":        {content: "# x y\n1e+00 1\n2e+00 2\n", expected: [2]float64{1, 2}},
		"ISO dates":           {content: "x,y\n1970-01-02,1\n1970-02-01 12:00,2\n", expected: [2]float64{1, 31.5}},
		"day first":           {content: "x,y\n02/01/1970,1\n13/01/1970,2\n", expected: [2]float64{1, 12}},
		"month first":         {content: "x,y\n02/01/1970,1\n01/13/1970,2\n", expected: [2]float64{31, 12}},
		"order given":         {"x,y\n02/01/1970,1\n03/01/1970,2\n", dataset.Dialect{DateOrder: "dmy"}, [2]float64{1, 2}},
		"separator given":     {"x;y\n1,234;1\n2,500;2\n", dataset.Dialect{Decimal: "comma"}, [2]float64{1.234, 2.5}},
		"point in the target": {content: "x\ty\n1,234\t1.5\n2,500\t2\n", expected: [2]float64{1234, 2500}},
		"comma in the target": {content: "x;y\n1.234;1,5\n2.500;2\n", expected: [2]float64{1234, 2500}},
		"three decimals":      {content: "x,y\n1.234,1\n2.500,2\n", expected: [2]float64{1.234, 2.5}},
	} {
		t.Run(name, func(t *testing.T) {
			testkit.AssertEqual(t, "x", testkit.Read(t, testCase.content, dataset.Options{Target: "y", Dialect: testCase.dialect}).Column("x"), testCase.expected[:])
		})
	}
}

func TestNonUTF8RequiresEncodingOption(t *testing.T) {
	content := testkit.Must(charmap.Windows1252.NewEncoder().String(cleanTable))
	_, err := dataset.Read(t.Context(), testkit.NewSource(content), dataset.Options{Target: "y"})
	testkit.AssertErrorContains(t, err, `f:3: column "town"`, "option Encoding")
	data := testkit.Read(t, content, dataset.Options{Target: "y", Dialect: dataset.Dialect{Encoding: "latin1"}})
	testkit.AssertEqual(t, "names", data.Names, []string{"size", "town=Nîmes"})
}

func TestErrorsIncludeLocation(t *testing.T) {
	compressed := testkit.CompressGzip(cleanTable)
	for name, testCase := range map[string][]string{
		"word among numbers": {"x,y\n1,1\n\n2o.5,2\n3,3\n", `f:4: column "x": "2o.5" is not a number`},
		"word in first row":  {"x,y\nten,1\n2,2\n3,3\n", `f:2: column "x": "ten"`},
		"infinity":           {"x,y\n1,1\n-Inf,2\n", `f:3: column "x"`, "finite"},
		"overflow":           {"x,y\n1,1\n1e999,2\n", `f:3: column "x"`, "finite"},
		"short row":          {"x,z,y\n1,1,1\n2,2\n3,3,3\n", `f:3: column "y"`, "short"},
		"long row":           {"x,y\n1,1\n2,2,7\n3,3\n", "f:3:", "more cells"},
		"after two lines":    {"x,t,y\n1,\"a\nb\",1\nbad,c,2\n3,c,3\n", `f:4: column "x"`},
		"same name":          {"x,x,y\n1,2,3\n", "f:1:", `"x" is both column 1 and column 2`},
		"open quote":         {"x,y\n1,1\n2,\"2\n", `f:3: column "y"`, "truncated"},
		"truncated gzip":     {compressed[:len(compressed)-9], "f:", "truncated"},
		"empty":              {"", "f:", "no rows"},
		"only a header":      {"x,y\n", "f:", "no rows"},
		"ids":                {"id,y\na,1\nb,2\nc,3\nd,4\ne,5\n", `f:2: column "id"`, "option Drop"},
		"missing":            {"x,y\n1,1\nNA,2\n?,3\n", `f:3: column "x": 2 missing`, "option Missing"},
		"1,234 throughout":   {"x,y\n\"1,234\",1\n\"2,500\",2\n", `f:2: column "x"`, "two ways", "option Decimal"},
		"1.234 and ;":        {"x;y\n1.234;1\n2.500;2\n", `f:2: column "x"`, "option Decimal"},
		"both separators":    {"x;y\n1.5;1\n2.5;1\n2,5;2\n", `f:4: column "x"`, "option Decimal"},
		"two currencies":     {"x,y\n$1.5,1\n€2.5,2\n", `f:3: column "x"`, "is in €"},
		"03/04/2026":         {"x,y\n03/04/2026,1\n05/06/2026,2\n", `f:2: column "x"`, "two ways", "DateOrder"},
		"no such day":        {"x,y\n2026-02-28,1\n2026-02-30,2\n2026-03-01,2\n", `f:3: column "x"`, "not a date"},
		"no such column":     {"a,b\n1,2\n", `f:1: there is no column "y"`, `"a" and "b"`},
		"a near name":        {"size,Y?\n1,2\n", `the nearest is "Y?"`},
		"no header":          {"1,2\n3,4\n", "NoHeader"},
		"binary":             {"\x07\x00\x01\x00\x00", "not text"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := dataset.Read(t.Context(), testkit.NewSource(testCase[0]), dataset.Options{Target: "y"})
			testkit.AssertErrorContains(t, err, testCase[1:]...)
		})
	}
}

func TestLevelNamedTotalIsRetained(t *testing.T) {
	testkit.AssertEqual(t, "Y", testkit.Read(t, "brand,y\nEsso,1\nShell,2\nTotal,4\n", dataset.Options{Target: "y"}).Y, []float64{1, 2, 4})
}

func TestUnusedColumnsCauseNoError(t *testing.T) {
	content := "x,junk,junk,y\n1,inf,5\" pipe,1\n2,\xff,\"1,234\",2\n3,,03/04/2026,4\n"
	testkit.AssertEqual(t, "X", testkit.ListRows(testkit.Read(t, content, dataset.Options{Target: "y", Drop: []string{"junk"}}).X), [][]float64{{1}, {2}, {3}})
}

func TestLongTable(t *testing.T) {
	content, rows := testkit.BuildLongTable()
	expected := make([][]float64, rows)
	for i := range expected {
		expected[i] = append([]float64{float64(i) + 0.5}, [][]float64{{0, 0}, {1, 0}, {0, 1}}[i%3]...)
	}
	opt := dataset.Options{Target: "y", Drop: []string{"note"}, Threads: 3}
	data := testkit.Must(dataset.Read(t.Context(), testkit.NewPipe(content), opt))
	testkit.AssertEqual(t, "X", testkit.ListRows(data.X), expected)

	streamed, batches, err := testkit.Stream(t, data.Recipe, testkit.NewSource(content))
	testkit.AssertEqual(t, "error", err, nil)
	testkit.AssertEqual(t, "batches", batches, 2)
	testkit.AssertEqual(t, "streamed X", streamed, expected)

	_, _, err = testkit.Stream(t, data.Recipe, testkit.NewSource(content+"oops,,k1,1\n"))
	testkit.AssertErrorContains(t, err, fmt.Sprintf(`f:%d: column "x"`, strings.Count(content, "\n")+1))
}

func TestEvidenceAfterSampleDecidesNotation(t *testing.T) {
	data := testkit.Read(t, "x;d;y\n"+strings.Repeat("1.500;01/02/1970;1\n", 1000)+"2,5;13/01/1970;2\n", dataset.Options{Target: "y"})
	testkit.AssertEqual(t, "first row", testkit.ListRows(data.X)[0], []float64{1500, 31})
}

func TestParsingHasNoPerCellAllocation(t *testing.T) {
	allocations := func(rows int) float64 {
		content := "a,b,c,y\n" + strings.Repeat("1.25,\"$1,200.50\",north,3\n-7e-3,$2.25,south,4.5\n8,$3,east,5\n", rows/3)
		return testing.AllocsPerRun(1, func() { testkit.Read(t, content, dataset.Options{Target: "y"}) })
	}
	if smallCount, largeCount := allocations(9000), allocations(90000); largeCount > smallCount+500 {
		t.Errorf("9,000 rows take %v allocations, and 90,000 take %v", smallCount, largeCount)
	}
}

func TestCancelInterruptsBlockedRead(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r, w := io.Pipe()
	t.Cleanup(func() { testkit.Must(0, w.Close()) })
	go func() {
		testkit.Must(io.WriteString(w, "x,y\n1,2\n"))
		cancel()
	}()
	if _, err := dataset.Read(ctx, dataset.Reader("pipe", r), dataset.Options{Target: "y"}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, expected context.Canceled", err)
	}
}

func FuzzDelimited(f *testing.F) {
	testkit.FuzzReader(f, dataset.Options{Target: "y"}, nil, cleanTable, "T\r\n\r\n;x;d;y\r\n1;1.234,5 €;13/01/2026;TRUE\r\n2;NA;\"1/2/2026\";0\r\n",
		"# x y\n 1  2\n3 4\n", "\xff\xfey\x00\n\x001\x00", "a|y\n\"p \"\"q\"\"\nr\"|1\n")
}

func TestEveryRecordIsStreamed(t *testing.T) {
	opt := dataset.Options{Target: "y", Missing: dataset.Impute}
	twoColumns := testkit.Read(t, "a,b,y\n1,10,1\n3,30,5\n", opt).Recipe
	for _, content := range []string{"a,b\n,\n5,6\n\n,\n", "a;b\r\n\"\";\"\"\r\n5;6\r\n  \r\n\"\"", "a\tb\n\t\n5\t6\n\t\n\n"} {
		testkit.AssertStreamed(t, twoColumns, content, [][]float64{{2, 20}, {5, 6}, {2, 20}})
	}
	testkit.AssertStreamed(t, twoColumns, "name,a,b\np,1,2\nq,2,2\nr,3,1\nTotal,6,5\n", [][]float64{{1, 2}, {2, 2}, {3, 1}, {6, 5}})

	opt.Target = "c4"
	opt.NoHeader = true
	headerless := testkit.Read(t, "p,1,10,1\nq,3,30,5\n", opt).Recipe
	testkit.AssertStreamed(t, headerless, "q,,\np,5,6\np,7,8\n", [][]float64{{1, 2, 20}, {0, 5, 6}, {0, 7, 8}})
}

func TestRowLabelsAreNotFeatures(t *testing.T) {
	for _, content := range []string{
		",Unnamed: 0.1,Unnamed: 0,x,y\n0,0,0,1.5,1\n1,1,1,2.5,3\n",
		",,x,y\na,1,1.5,1\na,2,2.5,3\n",
		"Unnamed: 0,Unnamed: 1,x,y\na,1,1.5,1\na,2,2.5,3\n",
		"x,y,__index_level_0__\n1.5,1,7\n2.5,3,9\n",
		"x y\n4 1.5 1\n4.1 2.5 3\n",
		"\"x\",\"y\"\n\"4.2\",1.5,1\n\"7\",2.5,3\n",
	} {
		data := testkit.Read(t, content, dataset.Options{Target: "y"})
		testkit.AssertEqual(t, "X", testkit.ListRows(data.X), [][]float64{{1.5}, {2.5}})
		testkit.AssertErrorContains(t, errors.New(data.Summary().String()), "as row labels")
		for _, oneColumn := range []string{"\"x\"\n\"1\" 7\n\"2\" 8.5\n", "\"x\"\n\"a\";7\n\"b\";8,5\n"} {
			testkit.AssertStreamed(t, data.Recipe, oneColumn, [][]float64{{7}, {8.5}})
		}
	}
}

func TestReplacementCharacter(t *testing.T) {
	const content = "town,y\nN\ufffdmes,1\nLyon,2\n"
	for _, encoding := range []string{"", "utf-8"} {
		data := testkit.Read(t, content, dataset.Options{Target: "y", Dialect: dataset.Dialect{Encoding: encoding}})
		testkit.AssertEqual(t, "names", data.Names, []string{"town=N\ufffdmes"})
	}
	opt := dataset.Options{Target: "y", Dialect: dataset.Dialect{Encoding: "shift_jis"}}
	_, err := dataset.Read(t.Context(), testkit.NewSource("town,y\nN\xffmes,1\nLyon,2\n"), opt)
	testkit.AssertErrorContains(t, err, `f:2: column "town"`, "option Encoding")
}

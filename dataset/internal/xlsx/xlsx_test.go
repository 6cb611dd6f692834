package xlsx_test

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/nadir/nadir/dataset"
	"github.com/nadir/nadir/dataset/internal/testkit"
)

func TestWorkbook(t *testing.T) {
	book := excelize.NewFile()
	testkit.Must(book.NewSheet("Sales"))
	for start, row := range map[string][]any{
		"B1": {"Sales by town"},
		"B3": {"share", "day", "town", "y", "note"},
		"B4": {1.234, time.Date(1970, 1, 3, 0, 0, 0, 0, time.UTC), "Lyon", true},
		"B6": {"12%", time.Date(1970, 1, 4, 12, 0, 0, 0, time.UTC), "Nice", false, "two\nlines"},
	} {
		testkit.Must(0, book.SetSheetRow("Sales", start, &row))
	}
	testkit.Must(0, book.SetCellStyle("Sales", "B4", "B4", testkit.Must(book.NewStyle(&excelize.Style{NumFmt: 9})))) // shown as 123%
	opt := dataset.Options{Target: "y", Drop: []string{"note"}}
	data := testkit.Read(t, testkit.Must(book.WriteToBuffer()).String(), opt)
	testkit.AssertEqual(t, "X", testkit.ListRows(data.X), [][]float64{{1.234, 2, 0}, {0.12, 3.5, 1}})
	testkit.AssertEqual(t, "location", data.FormatLocation(1), "f:6")

	testkit.Must(0, book.SetSheetCol("Sheet1", "A1", &[]string{"Read me", "The figures are provisional."}))
	opt.Decimal = "comma" // which stored numbers must ignore
	testkit.AssertEqual(t, "X beside a sheet of notes", testkit.ListRows(testkit.Read(t, testkit.Must(book.WriteToBuffer()).String(), opt).X), testkit.ListRows(data.X))

	testkit.Must(0, book.SetSheetCol("Sheet1", "A1", &[]any{"y", 2}))
	content := testkit.Must(book.WriteToBuffer()).String()
	_, err := dataset.Read(t.Context(), testkit.NewSource(content), opt)
	testkit.AssertErrorContains(t, err, `"Sheet1" and "Sales"`, "option Sheet")
	opt.Sheet = "sales"
	testkit.AssertEqual(t, "Y", testkit.Read(t, content, opt).Y, []float64{1, 0})
}

// buildWorkbook returns a file whose sheet has the header y and then the given XML. Its one shared string is shared. Its
// styles 1 to 7 are a date, a date with a low id, a number with a date's id, a percentage, a postal code, euros and dollars.
func buildWorkbook(method uint16, rows, shared string) string {
	const (
		schemas           = "http://schemas.openxmlformats.org/"
		main              = ` xmlns="` + schemas + `spreadsheetml/2006/main"`
		relationshipTypes = schemas + "officeDocument/2006/relationships"
	)
	buildRelationships := func(kind, target string) string {
		return `<Relationships xmlns="` + schemas + `package/2006/relationships">` +
			`<Relationship Id="a" Type="` + relationshipTypes + "/" + kind + `" Target="` + target + `"/></Relationships>`
	}
	return testkit.BuildZip(method, map[string]string{
		"_rels/.rels":                buildRelationships("officeDocument", "xl/workbook.xml"),
		"xl/_rels/workbook.xml.rels": buildRelationships("worksheet", "cells.xml"),
		"xl/workbook.xml":            `<workbook` + main + ` xmlns:r="` + relationshipTypes + `"><sheets><sheet name="S" sheetId="1" r:id="a"/></sheets></workbook>`,
		"xl/styles.xml": `<styleSheet` + main + `><numFmts><numFmt numFmtId="3" formatCode="dd/mm/yyyy"/><numFmt numFmtId="14000" formatCode="00000"/>` +
			`<numFmt numFmtId="30" formatCode="0.0 &quot;days&quot;;[Red]0.0"/><numFmt numFmtId="165" formatCode="#,##0 [$€-407]"/>` +
			`<numFmt numFmtId="166" formatCode="&quot;$&quot;0.00"/></numFmts><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="3"/>` +
			`<xf numFmtId="30"/><xf numFmtId="9"/><xf numFmtId="14000"/><xf numFmtId="165"/><xf numFmtId="166"/></cellXfs></styleSheet>`,
		"xl/sharedStrings.xml": `<sst` + main + `><si><t>` + shared + `</t></si></sst>`,
		"xl/cells.xml":         `<worksheet><sheetData><row r="1"><c t="str"><v>y</v></c></row>` + rows + `</sheetData></worksheet>`,
	})
}

// buildRows returns a row for each value.
func buildRows(values ...string) string {
	return "<row><c><v>" + strings.Join(values, "</v></c></row><row><c><v>") + "</v></c></row>"
}

func TestWorkbookNumbersWithAnExponent(t *testing.T) {
	content := buildWorkbook(zip.Store, buildRows("1.234E-5", "2.5E+3", "1.234"), "")
	testkit.AssertEqual(t, "Y", testkit.Read(t, content, dataset.Options{Target: "y"}).Y, []float64{1.234e-5, 2500, 1.234})
}

func TestLongSheetKeepsItsOrderAndItsRowNumbers(t *testing.T) {
	var rows strings.Builder
	var expected []float64
	for i := range 3000 { // every third row, up to the last that a sheet can have
		fmt.Fprintf(&rows, `<x:row r="%d" note="%200s"><x:c s="1"><x:v>%d</x:v></x:c></x:row>`, 2+3*i+i/2999*1039577, "", 25569+i)
		expected = append(expected, float64(i))
	}
	data := testkit.Read(t, buildWorkbook(zip.Store, rows.String(), ""), dataset.Options{Target: "y", Threads: 3})
	testkit.AssertEqual(t, "Y", data.Y, expected)
	testkit.AssertEqual(t, "locations", []string{data.FormatLocation(2998), data.FormatLocation(2999)}, []string{"f:8996", "f:1048576"})
}

func TestCorruptWorkbooksAreRefused(t *testing.T) {
	valid := buildWorkbook(zip.Store, buildRows("1", "2", "12345"), "")
	for name, testCase := range map[string][]string{
		"a changed digit":   {strings.Replace(valid, "12345", "12845", 1), "checksum"},
		"truncated":         {valid[:len(valid)/2], "truncated"},
		"an unclosed tag":   {buildWorkbook(zip.Store, buildRows("1", "2", "4", "<b>", "5"), ""), "after row 5"},
		"rows out of order": {buildWorkbook(zip.Store, `<row r="5"/><row r="4"/>`, ""), "out of order"},
		"no shared string":  {buildWorkbook(zip.Store, `<row><c t="s"><v>1</v></c></row>`, ""), "no shared string"},
		"a far row":         {buildWorkbook(zip.Store, buildRows("1")+`<row r="2000000000"><c><v>1</v></c></row>`, ""), "corrupt"},
		"one long string":   {buildWorkbook(zip.Deflate, strings.Repeat(`<row><c t="s"><v>0</v></c></row>`, 100), strings.Repeat("a", 1<<20)), "250 times"},
		"too many tags":     {buildWorkbook(zip.Deflate, strings.Repeat("<a>", 1<<20), ""), "XML tags"},
		"the widest cells":  {buildWorkbook(zip.Deflate, strings.Repeat(`<row><c r="XFD9"><v>1</v></c></row>`, 300), ""), "250 times"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := dataset.Read(t.Context(), testkit.NewSource(testCase[0]), dataset.Options{Target: "y"})
			testkit.AssertErrorContains(t, err, "f: ", testCase[1])
		})
	}
}

func FuzzSheet(f *testing.F) {
	testkit.FuzzReader(f, dataset.Options{Target: "y"}, func(rows string) string { return buildWorkbook(zip.Store, rows, "12%") },
		buildRows("1", "2.5E-3"), `<row r="3"><c r="A3" t="s"><v>0</v></c><c s="1"><v>45000.5</v></c></row><row><c t="b"><v>1</v></c></row>`)
}

// buildStyledRows returns a row for each value, with a cell of the given style.
func buildStyledRows(style int, values ...string) string {
	return strings.ReplaceAll(buildRows(values...), "<c>", fmt.Sprintf(`<c s="%d">`, style))
}

func TestNumberFormats(t *testing.T) {
	opt := dataset.Options{Target: "y", TargetKind: dataset.Continuous}
	for style, expected := range map[int][]float64{1: {1, 2.5}, 2: {1, 2.5}, 3: {25570, 25571.5}, 6: {25570, 25571.5}} {
		content := buildWorkbook(zip.Store, buildStyledRows(style, "25570", "25571.5"), "")
		testkit.AssertEqual(t, fmt.Sprint("style ", style), testkit.Read(t, content, opt).Y, expected)
	}
	codes := testkit.Read(t, buildWorkbook(zip.Store, buildStyledRows(5, "501", "10027"), ""), dataset.Options{Target: "y"})
	testkit.AssertEqual(t, "classes", codes.Recipe.Classes, []string{"00501", "10027"})
	for rows, expected := range map[string]string{
		buildStyledRows(4, "0.2") + buildRows("25.5"):                  "percent sign",
		buildStyledRows(6, "1") + buildStyledRows(7, "2"):              "is in $",
		buildStyledRows(1, "25570", "25571") + buildRows("3"):          `f:4: column "y": "3" is not a date`,
		buildRows("1", "2") + `<row><c t="e"><v>#DIV/0!</v></c></row>`: `"#DIV/0!" is not a number`,
	} {
		_, err := dataset.Read(t.Context(), testkit.NewSource(buildWorkbook(zip.Store, rows, "")), opt)
		testkit.AssertErrorContains(t, err, expected)
	}
}

func TestTextCells(t *testing.T) {
	recipe := testkit.Read(t, "y,z\n1,1\n2,2\n", dataset.Options{Target: "z"}).Recipe
	const rows = `<row><c><v>1.1</v></c><c t="s"><v>0</v></c></row>` +
		`<row><c><v>2</v></c><c t="inlineStr"><is><r><t>A&amp;</t></r><r><rPr><b/></rPr><t>E_x000A_</t></r><rPh><t>skip</t></rPh></is></c></row>`
	content := buildWorkbook(zip.Store, rows, "1.100")
	testkit.AssertEqual(t, "kept", testkit.Must(testkit.StreamKept(t, recipe, content, "y", "column 2")), []string{"y|1.1|2", "column 2|1.100|A&E\n"})

	// The text 1.250 is grouped under a decimal comma, but the stored 1.125 is not.
	content = buildWorkbook(zip.Store, buildRows("1.125")+`<row><c t="s"><v>0</v></c></row>`, "1.250")
	opt := dataset.Options{Target: "y", TargetKind: dataset.Continuous, Dialect: dataset.Dialect{Decimal: "comma"}}
	testkit.AssertEqual(t, "Y", testkit.Read(t, content, opt).Y, []float64{1.125, 1250})
}

// buildSheet returns a workbook with rows from the cell A1 on. edit, if not nil, changes it further.
func buildSheet(rows [][]any, edit func(*excelize.File) error) string {
	book := excelize.NewFile()
	for index, row := range rows {
		testkit.Must(0, book.SetSheetRow("Sheet1", fmt.Sprint("A", index+1), &row))
	}
	if edit != nil {
		testkit.Must(0, edit(book))
	}
	return testkit.Must(book.WriteToBuffer()).String()
}

func TestMergedCells(t *testing.T) {
	rows := [][]any{{"Report"}, {"town", "size", "y"}, {"Lyon", 1, 1}, {nil, 2, 5}, {"Nice", 7, 3}, {nil, nil, 2}}
	content := buildSheet(rows, func(book *excelize.File) error {
		return errors.Join(book.MergeCell("Sheet1", "A1", "C1"), book.MergeCell("Sheet1", "A3", "A4"),
			book.MergeCell("Sheet1", "A5", "A6"), book.MergeCell("Sheet1", "B5", "B6"))
	})
	data := testkit.Read(t, content, dataset.Options{Target: "y"})
	expected := [][]float64{{0, 1}, {0, 2}, {1, 7}, {1, 7}}
	testkit.AssertEqual(t, "X", testkit.ListRows(data.X), expected)
	testkit.AssertStreamed(t, data.Recipe, content, expected)
}

func TestEmptyRowsAreRecordsOnlyWhenStreaming(t *testing.T) {
	content := buildSheet([][]any{{"x", "y"}, {1, 1}, {}, {5, 2}}, nil)
	data := testkit.Read(t, content, dataset.Options{Target: "y", Missing: dataset.Impute})
	testkit.AssertEqual(t, "X", testkit.ListRows(data.X), [][]float64{{1}, {5}})
	testkit.AssertStreamed(t, data.Recipe, content, [][]float64{{1}, {3}, {5}})
}

func TestDeclaredTotalsRow(t *testing.T) {
	original := buildWorkbook(zip.Store, buildRows("1", "2", "7", "99"), "")
	parts := map[string]string{
		"xl/_rels/cells.xml.rels": `<Relationships><Relationship Id="t" Type="x/table" Target="/xl/tables/one.xml"/></Relationships>`,
		"xl/tables/one.xml":       `<table ref="A1:A5" totalsRowCount="1"/>`,
	}
	archive := testkit.Must(zip.NewReader(strings.NewReader(original), int64(len(original))))
	for _, part := range archive.File {
		parts[part.Name] = string(testkit.Must(fs.ReadFile(archive, part.Name)))
	}
	data := testkit.Read(t, testkit.BuildZip(zip.Store, parts), dataset.Options{Target: "y"})
	testkit.AssertEqual(t, "Y", data.Y, []float64{1, 2, 7})
	testkit.AssertEqual(t, "summary", data.Summary().String(), "f: 3 rows, 0 columns; dropped a row of totals")
}

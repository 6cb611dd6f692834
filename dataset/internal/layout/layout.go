// Package layout finds the header and the first data row of a table in a sample of its records. Delimited text and
// worksheets share it.
package layout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nadir/nadir/dataset/internal/cell"
	"github.com/nadir/nadir/dataset/internal/input"
	"github.com/nadir/nadir/dataset/internal/scan"
)

// Layout is the position and the columns of a table.
type Layout struct {
	Header scan.Header
	// PreambleLength is the number of sample records before the data: titles, comments and the header.
	PreambleLength int
	// Rows holds the remaining sample records.
	Rows []Record
	// RequiredCellCount is the number of cells that a row must have.
	RequiredCellCount int
}

// Detect returns the layout of the table that starts with sample.
func Detect(job *scan.Job, sample Sample) (Layout, error) {
	if len(sample.Records) == 0 {
		return Layout{}, job.NewNoRowsError()
	}
	l := Layout{Header: scan.Header{Location: job.File, IsNumbered: job.Request.NoHeader, Delimiter: sample.Delimiter}}
	var names []string
	if job.Request.NoHeader {
		l.PreambleLength = findFirstDataRecord(&job.Request, sample)
		names = make([]string, max(sample.ModalWidth, 1))
	} else {
		var headerIndex int
		headerIndex, names = findHeader(&job.Request, sample)
		l.PreambleLength = headerIndex + 1
		l.Header.Location = job.FormatLine(sample.Records[headerIndex].Line)
		if hasRowNames(names, sample.Records[headerIndex+1:], sample.ModalWidth) {
			names = append([]string{""}, names...)
		}
	}
	if len(names) > input.MaxTableColumns {
		return l, job.NewError("the table has more than the limit of %d columns", input.MaxTableColumns)
	}
	l.Rows = sample.Records[l.PreambleLength:]
	l.nameColumns(names)
	return l, nil
}

// findFirstDataRecord returns the index of the first record that is neither a title nor a comment, for a file without a header.
func findFirstDataRecord(request *scan.Request, sample Sample) int {
	records := sample.Records
	if request.IsLabelFile && len(records) > 1 && records[0].CountCells(isNumber) == 0 && records[1].CountCells(isNumber) > 0 {
		return 1
	}
	return max(0, slices.IndexFunc(records, func(record Record) bool {
		// A row to predict may have a single value, so there only its width or a leading "# " excludes it.
		if request.IsStreaming && len(record.Cells) >= sample.ModalWidth {
			return !strings.HasPrefix(record.Cells[0], "# ")
		}
		isTitle := record.countNonEmpty() == 1 && record.CountCells(isNumber) == 0 &&
			(sample.ModalWidth > 2 || len(record.Cells) < sample.ModalWidth)
		return !isTitle && !record.isComment()
	}))
}

// findHeader returns the index of the header record, and its names.
func findHeader(request *scan.Request, sample Sample) (index int, names []string) {
	// NumPy writes its header as the last comment before the numbers.
	firstData := slices.IndexFunc(sample.Records, func(record Record) bool { return !record.isComment() })
	if firstData > 0 && sample.Records[firstData].CountCells(isNumber) == sample.ModalWidth {
		comment := sample.Records[firstData-1].Cells
		names = slices.Clone(comment)
		names[0] = strings.TrimLeft(names[0], "# ")
		if names[0] == "" && sample.Delimiter == ' ' {
			names = names[1:]
		}
		if len(names) == sample.ModalWidth && !slices.Contains(request.ExpectedNames, comment[0]) && names[0] != "" {
			return firstData - 1, names
		}
	}
	index = sample.FindHeaderByName(request)
	if index < 0 {
		index = max(0, slices.IndexFunc(sample.Records, sample.hasHeaderShape))
	}
	return index, sample.Records[index].Cells
}

// hasRowNames reports whether rows start with the unique row names of R's write.table, which have no cell in the header.
func hasRowNames(names []string, rows []Record, modalWidth int) bool {
	if modalWidth != len(names)+1 || names[len(names)-1] == "" {
		return false
	}
	isSeen := map[string]bool{}
	fullRowCount := 0
	for _, row := range rows {
		name := row.Cells[0]
		// A non-integer is a measurement, unless it is R's name for a repeated row: 13.1 follows 13.
		base, _, _ := strings.Cut(name, ".")
		isMeasurement := isNumber(name) && !cell.IsDigits(name) && !isSeen[base] && !row.IsFirstCellQuoted
		if isSeen[name] || isMeasurement {
			return false
		}
		isSeen[name] = true
		if row.getWidth() == modalWidth {
			fullRowCount++
		}
	}
	return 2*fullRowCount > len(rows)
}

// nameColumns sets the header's names and hints, and RequiredCellCount. It generates the names that are empty.
func (l *Layout) nameColumns(names []string) {
	hasValue := make([]bool, len(names))
	for _, row := range l.Rows {
		for index, text := range row.Cells[:min(len(row.Cells), len(names))] {
			hasValue[index] = hasValue[index] || text != ""
		}
	}
	l.Header.Names = names
	l.Header.Hints = make([]scan.ColumnHint, len(names))
	isBeforeData := !l.Header.IsNumbered // a pandas MultiIndex has several unnamed columns
	for index, name := range names {
		switch {
		case name == "" && !hasValue[index]:
			l.Header.Hints[index] = scan.EmptyColumn
		case isBeforeData && (name == "" || strings.HasPrefix(name, "Unnamed: ")), scan.IsRowIndexName(name):
			l.Header.Hints[index] = scan.RowLabels
		default:
			isBeforeData = false
		}
		if l.Header.Hints[index] != scan.EmptyColumn {
			l.RequiredCellCount = index + 1
		}
		if l.Header.IsNumbered {
			names[index] = fmt.Sprintf("c%d", index+1)
		} else if name == "" {
			names[index] = fmt.Sprintf("column %d", index+1)
		}
	}
}

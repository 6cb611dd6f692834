package layout

import (
	"slices"
	"strings"

	"github.com/nadir/nadir/dataset/internal/cell"
	"github.com/nadir/nadir/dataset/internal/scan"
	"github.com/nadir/nadir/dataset/internal/table"
)

const (
	// MaxSampleRecords is the number of records from which the layout of a table is detected.
	MaxSampleRecords = 400
	// referenceRecordCount is the number of records, from the middle of the sample, with which a header is compared.
	referenceRecordCount = 5
)

// Record is a non-empty row of a Sample.
type Record struct {
	Cells             []string
	Line              int
	IsFirstCellQuoted bool
}

// getWidth returns the number of cells up to the last that is not empty.
func (r Record) getWidth() int {
	width := len(r.Cells)
	for width > 0 && r.Cells[width-1] == "" {
		width--
	}
	return width
}

// CountCells returns the number of cells for which matches is true.
func (r Record) CountCells(matches func(string) bool) int {
	count := 0
	for _, text := range r.Cells {
		if matches(text) {
			count++
		}
	}
	return count
}

func (r Record) countNonEmpty() int {
	return r.CountCells(func(text string) bool { return text != "" })
}

// isComment distinguishes "# note" from a row that starts with a value such as #12.
func (r Record) isComment() bool {
	first := r.Cells[0]
	return strings.HasPrefix(first, "#") && (first == "#" || first[1] == ' ' || r.CountCells(isNumber) == 0)
}

func isNumber(text string) bool { return cell.ParseNumber(text).IsValid() }

// Sample holds the first records of a table.
type Sample struct {
	Records []Record
	// Delimiter is the field delimiter of delimited text, and otherwise 0.
	Delimiter byte
	// ModalWidth is the most frequent number of cells in a record, and ModalFraction the fraction of records that have it.
	ModalWidth    int
	ModalFraction float64
}

// NewSample returns the sample of records, each of which has at least one cell.
func NewSample(records []Record, delimiter byte) Sample {
	s := Sample{Records: records, Delimiter: delimiter}
	countByWidth := map[int]int{}
	recordCount := 0
	for _, record := range records {
		if record.isComment() {
			continue
		}
		width := len(record.Cells)
		countByWidth[width]++
		recordCount++
		if count := countByWidth[width]; count > countByWidth[s.ModalWidth] ||
			count == countByWidth[s.ModalWidth] && width > s.ModalWidth {
			s.ModalWidth = width
		}
	}
	s.ModalFraction = float64(countByWidth[s.ModalWidth]) / float64(max(recordCount, 1))
	return s
}

// NewNameMatcher returns a function that reports whether a cell is one of names, apart from letter case and spacing.
func NewNameMatcher(names []string) func(string) bool {
	isExpected := make(map[string]bool, len(names))
	for _, name := range names {
		isExpected[table.FoldName(name)] = true
	}
	return func(text string) bool { return isExpected[table.FoldName(text)] }
}

// FindHeaderByName returns the index of the first record that has an expected name and the shape of a header, or else of
// the record with the most expected names, or -1.
func (s Sample) FindHeaderByName(request *scan.Request) int {
	if request.NoHeader {
		return -1
	}
	isExpected := NewNameMatcher(request.ExpectedNames)
	bestIndex := -1
	maxMatchCount := 0
	for index, record := range s.Records {
		matchCount := record.CountCells(isExpected)
		if matchCount > 0 && s.hasHeaderShape(record) {
			return index
		}
		if matchCount > maxMatchCount {
			bestIndex = index
			maxMatchCount = matchCount
		}
	}
	return bestIndex
}

// hasHeaderShape reports whether record is as wide as the data rows and mostly non-empty, which a title is not.
func (s Sample) hasHeaderShape(record Record) bool {
	if len(record.Cells) < s.ModalWidth-1 || len(record.Cells) < min(s.ModalWidth, 2) || record.getWidth() > s.ModalWidth {
		return false
	}
	secondHalf := s.Records[len(s.Records)/2:]
	maxNonEmpty := 0
	for _, other := range secondHalf[:min(len(secondHalf), referenceRecordCount)] {
		maxNonEmpty = max(maxNonEmpty, other.countNonEmpty())
	}
	return 2*record.countNonEmpty() > maxNonEmpty || maxNonEmpty == 2 && record.Cells[0] == ""
}

// HasQuotedRowNames reports whether every record after the one at headerIndex starts with a quoted cell and has another.
func (s Sample) HasQuotedRowNames(headerIndex int) bool {
	return !slices.ContainsFunc(s.Records[headerIndex+1:],
		func(r Record) bool { return !r.IsFirstCellQuoted || len(r.Cells) < 2 })
}

package table

import (
	"strings"

	"github.com/nadir/nadir/dataset/internal/cell"
)

// Kind is the type of a column.
type Kind string

// The column types. Auto requests type inference.
const (
	Auto   Kind = ""
	Number Kind = "number"
	Date   Kind = "date"
	Text   Kind = "text"
)

// Unit is the scale on which a column's numbers are written.
type Unit string

// The units.
const (
	// UnknownUnit is the unit of a column that was saved without one. It is compatible with every unit.
	UnknownUnit Unit = ""
	NoUnit      Unit = "none"
	// Percent is the unit of text such as 12%.
	Percent Unit = "percent"
	// PercentFormat is the unit of a stored fraction that a spreadsheet displays as a percentage.
	PercentFormat Unit = "percent_format"
	// Seconds is the unit to which stored durations are converted.
	Seconds Unit = "seconds"
)

// The bounds of the fields of a Notation.
const (
	MinYear = 1000
	MaxYear = 9999
	// MaxCodeWidth is the digit count of the largest uint64.
	MaxCodeWidth = 20
)

// Notation describes how one file writes one column. The zero value of each field means that the file gave no evidence.
type Notation struct {
	// The fields for numbers. IsUngrouped is set if no cell groups thousands with the opposite of Decimal.
	Decimal     cell.DecimalSeparator
	IsUngrouped bool
	Unit        Unit
	Currency    string

	// The fields for dates. MinYear and MaxYear are the range of the years.
	DateOrder        cell.DateOrder
	MinYear, MaxYear int
	HasTwoDigitYears bool

	// The fields for text. HasExactLevels keeps 7.1 and 7.10 distinct: some level is not a number, or the file declares both.
	HasExactLevels bool
	// No and Yes are the spellings to which those words are normalized, if the column has both.
	No, Yes string
	// CodeWidth is the digit count of the shortest level, if the levels are zero-padded codes.
	CodeWidth int
	// NotNA lists the spellings of a missing value that the file declares to be levels.
	NotNA []string
}

// NormalizeLevel returns the level that text stands for.
func (n *Notation) NormalizeLevel(text string) string {
	text = cell.NormalizeText(text)
	switch {
	case n.Yes != "" && strings.EqualFold(text, n.Yes):
		return n.Yes
	case n.No != "" && strings.EqualFold(text, n.No):
		return n.No
	case n.HasExactLevels:
		return text
	}
	text = cell.NormalizeNumeral(text)
	if len(text) < n.CodeWidth && cell.IsDigits(text) && !cell.IsZeroPadded(text) {
		return strings.Repeat("0", n.CodeWidth-len(text)) + text // the code was stored as an integer
	}
	return text
}

// HasYearRange reports whether the years are known and span less than a century.
func (n *Notation) HasYearRange() bool {
	return n.MaxYear != 0 && n.MaxYear-n.MinYear < cell.YearsPerCentury
}

// GetFirstYear returns the first year of the century that is centered on the year range, or else cell.DefaultFirstYear.
func (n *Notation) GetFirstYear() int {
	if !n.HasYearRange() {
		return cell.DefaultFirstYear
	}
	return (n.MinYear + n.MaxYear + 2 - cell.YearsPerCentury) / 2
}

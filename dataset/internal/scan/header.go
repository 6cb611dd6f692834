package scan

import (
	"strings"

	"github.com/nadir/nadir/dataset/internal/cell"
)

// Header lists the columns of a file.
type Header struct {
	// Location is the file name, with the header's line if it has one.
	Location string
	Names    []string
	// Hints has an element for each of Names.
	Hints []ColumnHint
	// IsNumbered is set if the file has no column names, so that Names is generated.
	IsNumbered bool
	// Delimiter is the field delimiter of delimited text, and otherwise 0.
	Delimiter byte
}

// ColumnHint is what the structure of a file says about a column.
type ColumnHint uint8

// The column hints.
const (
	NoHint ColumnHint = iota
	// EmptyColumn has no name, and no value in the sample.
	EmptyColumn
	// RowLabels is a row index, as pandas, Dask and R write one.
	RowLabels
	// Categorical is declared to be a category.
	Categorical
)

// IsData reports whether the column is a feature by default.
func (h ColumnHint) IsData() bool { return h != EmptyColumn && h != RowLabels }

// IsRowIndexName reports whether name is one that pandas, Dask or readr generate for an unnamed row index.
func IsRowIndexName(name string) bool {
	if suffix, ok := strings.CutPrefix(name, "Unnamed: 0"); ok { // pandas appends .1, .2, … to a repeated name
		return suffix == "" || suffix[0] == '.' && cell.IsDigits(strings.ReplaceAll(suffix, ".", ""))
	}
	return name == "...1" || name == "__null_dask_index__" || strings.HasPrefix(name, "__index_level_")
}

// NewHeader returns the header of a format that names every column.
func NewHeader(location string, names []string) Header {
	header := Header{Location: location, Names: names, Hints: make([]ColumnHint, len(names))}
	for index, name := range names {
		if name == "" || IsRowIndexName(name) {
			header.Hints[index] = RowLabels
		}
	}
	return header
}

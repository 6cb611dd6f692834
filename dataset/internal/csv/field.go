package csv

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/nadir/nadir/dataset/internal/cell"
	"github.com/nadir/nadir/dataset/internal/infer"
	"github.com/nadir/nadir/dataset/internal/table"
)

// fieldMode says which cells of a column are parsed directly, bypassing the dictionary.
type fieldMode uint8

const (
	// skippedField is a column that is not selected.
	skippedField fieldMode = iota
	// plainNumberField parses numbers, and plain ones in the inner loop.
	plainNumberField
	// formattedNumberField parses numbers, which are percentages or contain the delimiter.
	formattedNumberField
	// timestampField parses dates with a time of day, which seldom repeat and would fill the dictionary.
	timestampField
	textField
)

// field is the parser's state for one column of the file. Threads share it.
type field struct {
	mode fieldMode
	// separator is the cell.DecimalSeparator that some cell has proved, or cell.NoSeparator. The value of a cell does not
	// depend on when it is set, so the result does not depend on the order of the threads.
	separator atomic.Uint32
	// values is column.Values.
	values []float64

	column *infer.RawColumn
	// columnIndex is the index of column in the sink.
	columnIndex        int
	requestedSeparator cell.DecimalSeparator
	missingSpellings   []string
	// These become the fields of column.Direct.
	hasAmbiguousPoint, hasGrouping atomic.Bool
}

// setFlag sets flag without writing to a cache line that other threads read, unless the flag changes.
func setFlag(flag *atomic.Bool) {
	if !flag.Load() {
		flag.Store(true)
	}
}

// publishEvidence copies what the parser found to f.column.Direct.
func (f *field) publishEvidence() {
	direct := &f.column.Direct
	direct.Separator = cell.DecimalSeparator(f.separator.Load())
	direct.HasAmbiguousPoint = f.hasAmbiguousPoint.Load() && direct.Separator == cell.NoSeparator
	direct.HasGrouping = f.hasGrouping.Load()
}

// scanInteger parses the number at text[start] while the decimal separator is unknown. It accepts an integer without a leading
// zero, or a non-integer such as 1.234 that ends at terminator, a line end or the end of text. end is start for any other.
func (f *field) scanInteger(text []byte, start int, terminator byte) (value float64, end int) {
	firstDigit := start
	if text[start] == '-' {
		firstDigit++
	}
	var digits int64
	for end = firstDigit; end < len(text) && text[end]-'0' <= 9; end++ {
		digits = digits*10 + int64(text[end]-'0')
	}
	digitCount := end - firstDigit
	if digitCount == 0 || digitCount > cell.MaxExactDigits || digitCount > 1 && text[firstDigit] == '0' {
		return 0, start
	}
	value = float64(digits)
	if end < len(text) && text[end] == '.' {
		fraction, ok := scanThreeDigits(text, end+1, terminator)
		if !ok || fraction == 0 || digits == 0 || digitCount > 3 || f.requestedSeparator != cell.NoSeparator {
			return 0, start
		}
		setFlag(&f.hasAmbiguousPoint)
		value = float64(1000*digits+fraction) / 1000
		end += len(".000")
	}
	if firstDigit > start {
		return -value, end
	}
	return value, end
}

// scanThreeDigits parses exactly three digits at text[start], followed by terminator, a line end or the end of text.
func scanThreeDigits(text []byte, start int, terminator byte) (value int64, ok bool) {
	end := start + 3
	if end > len(text) || end < len(text) && text[end] != terminator && text[end] != '\n' {
		return 0, false
	}
	hundreds, tens, ones := text[start]-'0', text[start+1]-'0', text[start+2]-'0'
	return 100*int64(hundreds) + 10*int64(tens) + int64(ones), hundreds <= 9 && tens <= 9 && ones <= 9
}

// storeCell sets the column's element at row from the content of a cell.
func (f *field) storeCell(row int, content []byte, interners []infer.Interner) {
	value := math.NaN()
	text := cell.UnsafeString(content)
	switch {
	case len(content) == 0 || f.mode == textField:
	case f.mode == plainNumberField:
		var end int
		if separator := cell.DecimalSeparator(f.separator.Load()); separator != cell.NoSeparator {
			value, end = cell.ScanNumber(content, 0, separator)
		} else {
			value, end = f.scanInteger(content, 0, '\n')
		}
		if end < len(content) {
			value = f.parseFormattedNumber(text)
		}
	case f.mode == formattedNumberField:
		value = f.parseFormattedNumber(text)
	case f.mode == timestampField:
		value = parseTimestamp(text)
	}
	if math.IsNaN(value) {
		value = interners[f.columnIndex].Intern(f.column, text)
	}
	f.values[row] = value
}

// parseFormattedNumber parses a cell such as $1,200.50. It returns NaN unless the cell has the column's unit and currency,
// and a value that no other row can change.
func (f *field) parseFormattedNumber(text string) float64 {
	if slices.Contains(f.missingSpellings, text) {
		return math.NaN()
	}
	number := cell.ParseNumber(text)
	direct := &f.column.Direct
	if number.IsPercent != (direct.Unit == table.Percent) || number.Currency != "" && number.Currency != direct.Currency {
		return math.NaN()
	}
	separator := cell.DecimalSeparator(f.separator.Load())
	if separator == cell.NoSeparator {
		proven, isAmbiguous := number.InferSeparator()
		if proven == cell.NoSeparator && !isAmbiguous {
			return parseSeparatorFree(number, text)
		}
		separator = cmp.Or(f.requestedSeparator, cell.Point)
		if proven != separator && (!isAmbiguous || f.requestedSeparator == cell.NoSeparator) {
			return math.NaN()
		}
		f.separator.Store(uint32(separator))
	}
	value := number.Value(separator)
	if !math.IsNaN(value) && number.Contains(separator.Opposite()) {
		setFlag(&f.hasGrouping)
	}
	return value
}

// parseSeparatorFree returns the value of number, parsed from text, which is the same under both decimal separators. It returns
// NaN for a zero-padded code, and for a non-integer such as 1e-3, which would be mistaken for one with an ambiguous point.
func parseSeparatorFree(number cell.Number, text string) float64 {
	value := number.Value(cell.Point)
	if cell.IsZeroPadded(text) || !number.IsPercent && value != math.Trunc(value) {
		return math.NaN()
	}
	return value
}

// parseTimestamp returns the days since 1970 of a date with a time, a fixed order and a four-digit year, and otherwise NaN.
func parseTimestamp(text string) float64 {
	if !strings.Contains(text, ":") {
		return math.NaN()
	}
	date, ok := cell.ParseDate(text)
	if !ok || !date.HasFixedOrder() {
		return math.NaN()
	}
	if _, isTwoDigit := date.GetTwoDigitYear(cell.YMD); isTwoDigit {
		return math.NaN()
	}
	return date.ToDays(cell.YMD, cell.DefaultFirstYear)
}

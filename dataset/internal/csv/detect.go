package csv

import (
	"bytes"

	"github.com/nadir/nadir/dataset/internal/cell"
	"github.com/nadir/nadir/dataset/internal/input"
	"github.com/nadir/nadir/dataset/internal/layout"
	"github.com/nadir/nadir/dataset/internal/scan"
)

// blanksScoreFactor lowers the score of blanks as the delimiter, because they also occur inside cells.
const blanksScoreFactor = 0.9

// splitText is the start of a file, split on one delimiter.
type splitText struct {
	sample layout.Sample
	// recordEnds holds the offset after each record of sample.
	recordEnds []int
}

func splitSample(text []byte, d delimiter) splitText {
	var records []layout.Record
	var recordEnds []int
	c := cursor{delimiter: d, text: text, line: 1}
	for width := 0; c.offset < len(text) && len(records) < layout.MaxSampleRecords && width <= input.MaxTableColumns; {
		if c.skipEmptyLine() != nonEmptyRecord {
			continue
		}
		record := layout.Record{Cells: make([]string, 0, width), Line: c.line, IsFirstCellQuoted: c.isAtQuotedCell()}
		for isRecordEnd := false; !isRecordEnd && len(record.Cells) <= input.MaxTableColumns; {
			content, isLast, err := c.readCell()
			if err != nil { // parseRow reports the error, if d is the delimiter
				content = []byte(`"`)
				c.offset = len(text)
			}
			record.Cells = append(record.Cells, cell.UnsafeString(content))
			isRecordEnd = isLast || err != nil
			c.unquoted = nil // the cell may refer to this buffer
		}
		width = len(record.Cells)
		records = append(records, record)
		recordEnds = append(recordEnds, c.offset)
	}
	return splitText{sample: layout.NewSample(records, byte(d)), recordEnds: recordEnds}
}

// detectDelimiter splits text on the delimiter that gives the most records of one width.
func detectDelimiter(request *scan.Request, text []byte) splitText {
	if request.Delimiter != 0 {
		return splitSample(text, delimiter(request.Delimiter))
	}
	var best splitText
	bestScore := 0.0
	// The earlier candidate wins a tie, because commas and blanks also occur inside cells.
	for _, candidate := range [...]delimiter{'\t', ';', '|', ',', blanks} {
		if candidate == blanks && bestScore > 1 || candidate != blanks && bytes.IndexByte(text, byte(candidate)) < 0 {
			continue
		}
		split := splitSample(text, candidate)
		if score := scoreSample(request, split.sample); score > bestScore {
			best = split
			bestScore = score
		}
	}
	if bestScore == 0 {
		return splitSample(text, '\t') // a single column
	}
	return best
}

// scoreSample rates the delimiter of sample: 0 if it splits nothing, and above 1 if it also isolates an expected name.
func scoreSample(request *scan.Request, sample layout.Sample) float64 {
	if sample.ModalWidth < 2 {
		return 0
	}
	score := sample.ModalFraction
	if delimiter(sample.Delimiter) == blanks {
		score *= blanksScoreFactor
	}
	headerIndex := sample.FindHeaderByName(request)
	if headerIndex < 0 {
		return score
	}
	// A one-cell header over rows that split is one column of text or of decimal commas, unless R wrote row names.
	if len(sample.Records[headerIndex].Cells) < 2 && !sample.HasQuotedRowNames(headerIndex) {
		return 0
	}
	return score + 1
}

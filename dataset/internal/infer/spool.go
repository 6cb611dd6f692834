package infer

import (
	"bufio"
	"encoding/gob"
	"io"
	"unsafe"

	"github.com/nadir/nadir/dataset/internal/input"
	"github.com/nadir/nadir/dataset/internal/table"
)

// rawBatch is a batch whose columns are not yet converted. Its fields are exported for gob.
type rawBatch struct {
	FirstRow, RowCount int
	Lines              table.LineMap
	Columns            []rawCells
	Kept               []table.TextColumn
	// retainedRows lists the rows that remain without totals; nil means all. A batch that has it is never spooled.
	retainedRows []int32
}

// spool is a queue of batches in a temporary file. It holds the batches whose notation depends on rows not yet read.
type spool struct {
	file       *input.TemporaryFile
	encoder    *gob.Encoder
	batchCount int
}

func newSpool() (*spool, error) {
	file, err := input.CreateTemporaryFile()
	if err != nil {
		return nil, err
	}
	return &spool{file: file, encoder: gob.NewEncoder(file.File)}, nil
}

// viewAsBytes returns the memory of values. The spool writes it unencoded, which is fast and preserves NaN payloads.
func viewAsBytes(values []float64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), table.Float64Bytes*len(values))
}

func (s *spool) appendBatch(batch rawBatch) error {
	s.batchCount++
	if err := s.encoder.Encode(batch); err != nil {
		return err
	}
	for _, cells := range batch.Columns {
		if _, err := s.file.File.Write(viewAsBytes(cells.values)); err != nil {
			return err
		}
	}
	return nil
}

// readBatches calls yield with each batch in order, and stops at its first error.
func (s *spool) readBatches(yield func(rawBatch) error) error {
	if _, err := s.file.File.Seek(0, io.SeekStart); err != nil {
		return err
	}
	reader := bufio.NewReader(s.file.File) // gob does not read ahead of an io.ByteReader
	decoder := gob.NewDecoder(reader)
	for range s.batchCount {
		var batch rawBatch
		if err := decoder.Decode(&batch); err != nil {
			return err
		}
		for k := range batch.Columns {
			batch.Columns[k].values = make([]float64, batch.RowCount)
			if _, err := io.ReadFull(reader, viewAsBytes(batch.Columns[k].values)); err != nil {
				return err
			}
		}
		if err := yield(batch); err != nil {
			return err
		}
	}
	return nil
}

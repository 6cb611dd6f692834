package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/nadir/nadir/dataset/internal/scan"
)

// footer is the part of parquet.thrift's FileMetaData that reading needs. The library's own type rejects a key without a
// value, which the format allows.
type footer struct {
	Schema    []format.SchemaElement `thrift:"2,required"`
	RowCount  int64                  `thrift:"3,required"`
	RowGroups []rowGroup             `thrift:"4,required"`
	KeyValues []keyValue             `thrift:"5,optional"`
}

type rowGroup struct {
	Columns  []columnChunk `thrift:"1,required"`
	RowCount int64         `thrift:"3,required"`
}

type columnChunk struct {
	Metadata chunkMetadata `thrift:"3,optional"`
}

type chunkMetadata struct {
	Codec                format.CompressionCodec `thrift:"4,required"`
	ValueCount           int64                   `thrift:"5,required"`
	CompressedSize       int64                   `thrift:"7,required"`
	DataPageOffset       int64                   `thrift:"9,required"`
	DictionaryPageOffset int64                   `thrift:"11,optional"`
}

type keyValue struct {
	Key   string `thrift:"1,required"`
	Value string `thrift:"2,optional"`
}

// fileMetadata is the decoded footer of a file.
type fileMetadata struct {
	footer footer
	fields []field
	// leaves holds the schema element of each leaf column.
	leaves []format.SchemaElement
}

// field is a top-level column, with what the writer's annotations add to its Parquet type.
type field struct {
	column *parquet.Column
	hint   scan.ColumnHint
	// ticksPerSecond is the resolution of a duration, and 0 for any other type.
	ticksPerSecond int64
}

func readMetadata(content *io.SectionReader) (*fileMetadata, error) {
	var trailer [4 + len(signature)]byte // the footer's length and the signature
	trailerOffset := content.Size() - int64(len(trailer))
	if _, err := content.ReadAt(trailer[:], trailerOffset); err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(trailer[:]))
	if string(trailer[4:]) != signature || length > trailerOffset {
		return nil, errors.New("it does not end in a footer")
	}
	m := new(fileMetadata)
	if _, err := decodeThrift(io.NewSectionReader(content, trailerOffset-length, length), &m.footer); err != nil {
		return nil, err
	}
	columns, err := decodeSchema(m.footer.Schema)
	if err != nil {
		return nil, err
	}
	for _, column := range columns {
		m.fields = append(m.fields, field{column: column})
	}
	m.leaves = slices.DeleteFunc(slices.Clone(m.footer.Schema[1:]),
		func(e format.SchemaElement) bool { return e.NumChildren.V > 0 })
	return m, applyAnnotations(m.fields, m.footer.KeyValues)
}

// decodeSchema returns the top-level columns of schema. The library builds them only when it opens a file, so it is given a
// file with this schema and no rows.
func decodeSchema(schema []format.SchemaElement) ([]*parquet.Column, error) {
	if err := validateSchema(schema); err != nil {
		return nil, err
	}
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &format.FileMetaData{Schema: schema})
	if err != nil {
		return nil, err
	}
	content := slices.Concat([]byte(signature), encoded, binary.LittleEndian.AppendUint32(nil, uint32(len(encoded))),
		[]byte(signature))
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)), parquet.SkipPageIndex(true),
		parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	return file.Root().Columns(), nil
}

func (m *fileMetadata) buildHeader(location string) scan.Header {
	names := make([]string, len(m.fields))
	for index, f := range m.fields {
		names[index] = f.column.Name()
	}
	header := scan.NewHeader(location, names)
	for index, f := range m.fields {
		if header.Hints[index] == scan.NoHint {
			header.Hints[index] = f.hint
		}
	}
	return header
}

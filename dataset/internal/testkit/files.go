package testkit

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/nadir/nadir/dataset/internal/input"
)

// CompressGzip returns content as one gzip member.
func CompressGzip(content string) string {
	var buffer bytes.Buffer
	writer := gzip.NewWriter(&buffer)
	Must(io.WriteString(writer, content))
	Must(0, writer.Close())
	return buffer.String()
}

// CompressZstd returns content as one zstd frame.
func CompressZstd(content string) string {
	return string(Must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))).EncodeAll([]byte(content), nil))
}

// EncodeBinary returns the binary encoding of values.
func EncodeBinary(order binary.ByteOrder, values any) string {
	return string(Must(binary.Append(nil, order, values)))
}

// BuildNPY returns an .npy file with the given header fields, in Python syntax, and values.
func BuildNPY(dataType, fortranOrder, shape string, values any) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", dataType, fortranOrder, shape)
	var order binary.ByteOrder = binary.LittleEndian
	if dataType[0] == '>' {
		order = binary.BigEndian
	}
	return "\x93NUMPY\x01\x00" + EncodeBinary(binary.LittleEndian, uint16(len(header))) + header + EncodeBinary(order, values)
}

// BuildIDX returns an IDX file of unsigned bytes.
func BuildIDX(values []byte, shape ...uint32) string {
	return string([]byte{0, 0, 8, byte(len(shape))}) + EncodeBinary(binary.BigEndian, shape) + string(values)
}

// BuildZip returns a zip archive of contentByName, compressed with method.
func BuildZip(method uint16, contentByName map[string]string) string {
	var buffer bytes.Buffer
	writer := zip.NewWriter(&buffer)
	for _, name := range slices.Sorted(maps.Keys(contentByName)) {
		Must(io.WriteString(Must(writer.CreateHeader(&zip.FileHeader{Name: name, Method: method})), contentByName[name]))
	}
	Must(0, writer.Close())
	return buffer.String()
}

// BuildLongTable returns a CSV file of two batches, with blank lines and quoted line breaks near their boundary.
func BuildLongTable() (content string, rowCount int) {
	var text strings.Builder
	text.WriteString("x,note,kind,y\n")
	note := `"` + strings.Repeat("a, \"\"long\"\" note ", 30) + "\non two lines\""
	for ; text.Len() < input.BatchBytes+input.BatchBytes/8; rowCount++ {
		fmt.Fprintf(&text, "%d.5,%s,k%d,%d\n", rowCount, note, rowCount%3, rowCount)
		if rowCount%1000 == 999 {
			text.WriteString("\n")
		}
	}
	return text.String(), rowCount
}

// Package idx reads the IDX format of MNIST.
package idx

import (
	"context"
	"encoding/binary"
	"io"

	"github.com/nadir/nadir/dataset/internal/input"
	"github.com/nadir/nadir/dataset/internal/ndarray"
	"github.com/nadir/nadir/dataset/internal/scan"
)

// dataTypes maps the third byte of an IDX file to its element type, in NumPy's notation.
var dataTypes = [256]string{0x08: "|u1", 0x09: "|i1", 0x0b: ">i2", 0x0c: ">i4", 0x0d: ">f4", 0x0e: ">f8"}

// Detect reports whether prefix starts an IDX file.
func Detect(prefix []byte) bool {
	return len(prefix) > 2 && prefix[0] == 0 && prefix[1] == 0 && dataTypes[prefix[2]] != ""
}

// Read reads an IDX file from in.
func Read(_ context.Context, job *scan.Job, in *input.Input) error {
	header, err := readHeader(in.Reader)
	if err != nil {
		return in.WrapError(err)
	}
	return ndarray.Read(job, in, header)
}

// readHeader reads two zero bytes, the element type, the number of dimensions, and the size of each.
func readHeader(r io.Reader) (ndarray.Header, error) {
	var prefix [4]byte
	if _, err := io.ReadFull(r, prefix[:]); err != nil {
		return ndarray.Header{}, err
	}
	sizes := make([]uint32, prefix[3])
	if err := binary.Read(r, binary.BigEndian, sizes); err != nil {
		return ndarray.Header{}, err
	}
	header := ndarray.Header{DataType: dataTypes[prefix[2]], DataOffset: int64(len(prefix) + binary.Size(sizes))}
	for _, size := range sizes {
		header.Shape = append(header.Shape, int64(size))
	}
	return header, nil
}

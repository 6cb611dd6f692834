package input

import (
	"bytes"
	"io"
	"os"
	"testing"
)

func TestLargeStreamIsSpooledOnlyWhenMemoryIsBounded(t *testing.T) {
	directory := t.TempDir()
	t.Setenv("TMPDIR", directory)
	content := append(bytes.Repeat([]byte("x"), maxBufferedBytes), "end"...)
	for _, isMemoryBounded := range []bool{false, true} {
		in, err := Open(t.Context(), "pipe", struct{ io.Reader }{bytes.NewReader(content)})
		if err != nil {
			t.Fatal(err)
		}
		section, err := in.OpenRandomAccess(isMemoryBounded)
		if err != nil {
			t.Fatal(err)
		}
		suffix, err := io.ReadAll(io.NewSectionReader(section, maxBufferedBytes-1, section.Size()))
		if err != nil || string(suffix) != "xend" || (in.spool != nil) != isMemoryBounded {
			t.Errorf("isMemoryBounded %v: got the suffix %q, the error %v and the spool %v", isMemoryBounded, suffix, err, in.spool)
		}
		in.Close()
	}
	if entries, err := os.ReadDir(directory); err != nil || len(entries) > 0 {
		t.Errorf("the temporary directory has %v (%v)", entries, err)
	}
}

package parquet

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/nadir/nadir/dataset/internal/scan"
)

// applyAnnotations sets the hints and time units of fields from the file's key-value metadata. Parquet has no type for a
// duration, a categorical or a row index, so Arrow and pandas record them there.
func applyAnnotations(fields []field, keyValues []keyValue) error {
	for _, entry := range keyValues {
		var err error
		switch {
		case entry.Value == "":
		case entry.Key == "ARROW:schema":
			err = applyArrowSchema(fields, entry.Value)
		case entry.Key == "pandas":
			err = applyPandasMetadata(fields, entry.Value)
		}
		if err != nil {
			return fmt.Errorf("its metadata %q: %w", entry.Key, err)
		}
	}
	return nil
}

func applyPandasMetadata(fields []field, text string) error {
	var metadata struct {
		// An element is a field name, or an object for a range index, which has no column.
		IndexColumns []any `json:"index_columns"`
		Columns      []struct {
			FieldName  any    `json:"field_name"`
			PandasType string `json:"pandas_type"`
		} `json:"columns"`
	}
	if err := json.Unmarshal([]byte(text), &metadata); err != nil {
		return err
	}
	hintByName := map[string]scan.ColumnHint{}
	for _, column := range metadata.Columns {
		if name, ok := column.FieldName.(string); ok && column.PandasType == "categorical" {
			hintByName[name] = scan.Categorical
		}
	}
	for _, index := range metadata.IndexColumns {
		if name, ok := index.(string); ok {
			hintByName[name] = scan.RowLabels
		}
	}
	for k := range fields {
		if hint, ok := hintByName[fields[k].column.Name()]; ok {
			fields[k].hint = hint
		}
	}
	return nil
}

// The vtable offsets and enum values of Arrow's Message.fbs and Schema.fbs.
const (
	messageHeaderSlot   = 8
	schemaFieldsSlot    = 6
	fieldNameSlot       = 4
	fieldTypeTagSlot    = 8
	fieldTypeSlot       = 10
	fieldDictionarySlot = 12
	durationUnitSlot    = 4

	durationTypeTag = 18
	millisecondUnit = 1
)

// arrowTicksPerSecond is indexed by Arrow's TimeUnit.
var arrowTicksPerSecond = [...]int64{1, 1e3, 1e6, 1e9}

// applyArrowSchema reads a base64-encoded Arrow IPC message. The flatbuffers library panics if that is corrupt.
func applyArrowSchema(fields []field, text string) error {
	encoded, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return err
	}
	// The message follows a continuation marker, which old versions omit, and its length.
	encoded = bytes.TrimPrefix(encoded, []byte("\xff\xff\xff\xff"))[flatbuffers.SizeInt32:]
	schema, ok := getChildTable(flatbuffers.Table{Bytes: encoded, Pos: flatbuffers.GetUOffsetT(encoded)}, messageHeaderSlot)
	if !ok {
		return errors.New("the message has no schema")
	}
	vector := flatbuffers.UOffsetT(schema.Offset(schemaFieldsSlot))
	if vector == 0 {
		return nil
	}
	indexByName := make(map[string]int, len(fields))
	for k, f := range fields {
		indexByName[f.column.Name()] = k
	}
	for k := range schema.VectorLen(vector) {
		position := schema.Indirect(schema.Vector(vector) + flatbuffers.UOffsetT(k*flatbuffers.SizeUOffsetT))
		arrowField := flatbuffers.Table{Bytes: encoded, Pos: position}
		nameOffset := flatbuffers.UOffsetT(arrowField.Offset(fieldNameSlot))
		if nameOffset == 0 {
			continue
		}
		if index, ok := indexByName[string(arrowField.ByteVector(position+nameOffset))]; ok {
			applyArrowField(&fields[index], arrowField)
		}
	}
	return nil
}

func applyArrowField(f *field, arrowField flatbuffers.Table) {
	if arrowField.Offset(fieldDictionarySlot) != 0 && f.hint == scan.NoHint {
		f.hint = scan.Categorical
	}
	fieldType, ok := getChildTable(arrowField, fieldTypeSlot)
	if ok && arrowField.GetByteSlot(fieldTypeTagSlot, 0) == durationTypeTag {
		f.ticksPerSecond = arrowTicksPerSecond[fieldType.GetInt16Slot(durationUnitSlot, millisecondUnit)]
	}
}

// getChildTable returns the table or union member in a slot of parent.
func getChildTable(parent flatbuffers.Table, slot flatbuffers.VOffsetT) (child flatbuffers.Table, ok bool) {
	offset := flatbuffers.UOffsetT(parent.Offset(slot))
	if offset == 0 {
		return child, false
	}
	parent.Union(&child, offset)
	return child, true
}

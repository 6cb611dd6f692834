package infer

import (
	"math"
	"slices"
	"strings"

	"github.com/nadir/nadir/dataset/internal/cell"
	"github.com/nadir/nadir/dataset/internal/table"
)

// convertText converts one batch of a text column. Each direct value becomes a level too.
func convertText(p *profile) (*table.Column, error) {
	codes, spellings := encodeSpellings(p)
	notation := table.Notation{}
	if p.column.Training != nil {
		notation = *p.column.Training
	} else if p.column.IsCategorical {
		notation.NotNA = slices.DeleteFunc(slices.Clone(spellings), func(text string) bool {
			return text == "" || !cell.IsMissingText(text)
		})
		slices.Sort(notation.NotNA)
	}

	levelCodes := make([]int32, 1, len(spellings)+1) // indexed by code + 1
	levelCodes[0] = table.MissingCode
	var levels []string
	for index, text := range spellings {
		if index < len(p.useCounts) && p.useCounts[index] == 0 || p.isMissingLevel(text, notation.NotNA) {
			levelCodes = append(levelCodes, table.MissingCode)
			continue
		}
		levelCodes = append(levelCodes, int32(len(levels)))
		levels = append(levels, text)
	}
	isValid := !slices.ContainsFunc(levels, func(level string) bool { return !table.IsValidText(level) })
	for row, code := range codes {
		codes[row] = levelCodes[code+1]
		if !isValid && codes[row] != table.MissingCode && !table.IsValidText(levels[codes[row]]) {
			return nil, p.newCellError(row, nil)
		}
	}

	if p.column.Training == nil {
		inferLevelNotation(&notation, levels)
		notation.Unit = p.cells.Direct.Unit
		notation.HasExactLevels = notation.HasExactLevels || p.column.IsCategorical && hasEqualNumerals(levels)
	}
	for code, level := range levels {
		levels[code] = notation.NormalizeLevel(level)
	}
	column := table.NewTextColumn(p.column.Name, codes, levels)
	column.Notation = notation
	return column, nil
}

// hasEqualNumerals reports whether two distinct spellings are the same number, as 7.1 and 7.10 are.
func hasEqualNumerals(spellings []string) bool {
	spellingByNumeral := map[string]string{}
	for _, text := range spellings {
		numeral := cell.NormalizeNumeral(text)
		if other, ok := spellingByNumeral[numeral]; ok && other != text {
			return true
		}
		spellingByNumeral[numeral] = text
	}
	return false
}

// encodeSpellings returns each cell as an index into spellings: the dictionary, followed by the distinct direct values.
func encodeSpellings(p *profile) (codes []int32, spellings []string) {
	codes = make([]int32, len(p.cells.values))
	spellings = slices.Clip(p.cells.Texts)
	codeByValue := map[float64]int32{}
	for row, value := range p.cells.values {
		if index, ok := unboxIndex(value); ok {
			codes[row] = int32(index)
			continue
		}
		if math.IsNaN(value) {
			codes[row] = table.MissingCode
			continue
		}
		code, ok := codeByValue[value]
		if !ok {
			code = int32(len(spellings))
			codeByValue[value] = code
			spellings = append(spellings, p.formatDirectValue(value))
		}
		codes[row] = code
	}
	return codes, spellings
}

// isMissingLevel reports whether text is a missing value in a text column whose file declares the levels declaredNotNA.
func (p *profile) isMissingLevel(text string, declaredNotNA []string) bool {
	if len(p.rules.NA) > 0 &&
		(slices.Contains(p.rules.NA, text) || slices.Contains(p.rules.NA, cell.NormalizeNumeral(cell.NormalizeText(text)))) {
		return true
	}
	return cell.IsMissingText(text) && !slices.Contains(p.rules.NotNA, text) && !slices.Contains(declaredNotNA, text)
}

// inferLevelNotation sets the text fields of notation from the distinct spellings of a training column.
func inferLevelNotation(notation *table.Notation, spellings []string) {
	var noSpellings, yesSpellings []string
	isAllDigits := true
	minWidth := math.MaxInt
	for _, text := range spellings {
		_, isNumber := cell.ParseLiteral(text)
		notation.HasExactLevels = notation.HasExactLevels || !isNumber
		isAllDigits = isAllDigits && cell.IsDigits(text)
		minWidth = min(minWidth, len(text))
		if strings.EqualFold(text, "no") {
			noSpellings = append(noSpellings, text)
		} else if strings.EqualFold(text, "yes") {
			yesSpellings = append(yesSpellings, text)
		}
	}
	if isAllDigits && minWidth <= table.MaxCodeWidth && slices.ContainsFunc(spellings, cell.IsZeroPadded) {
		notation.CodeWidth = minWidth
	}
	if len(noSpellings) == 0 || len(yesSpellings) == 0 {
		return
	}
	notation.No = "no"
	notation.Yes = "yes"
	// The file's own spellings are kept if they are unique and sort with yes last, which makes it the positive class.
	if len(noSpellings) == 1 && len(yesSpellings) == 1 && noSpellings[0] < yesSpellings[0] {
		notation.No = noSpellings[0]
		notation.Yes = yesSpellings[0]
	}
}

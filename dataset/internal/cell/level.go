package cell

import (
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// MaxExactDigits is the number of decimal digits that a float64 always preserves.
const MaxExactDigits = 15

// IsMissing reports whether text is a standard spelling of a missing value, in any letter case.
func IsMissing(text string) bool {
	if len(text) > len("<NA>") {
		return false
	}
	for _, spelling := range [...]string{"", "?", "NA", "N/A", "NaN", "null", "#N/A", "<NA>"} {
		if strings.EqualFold(text, spelling) {
			return true
		}
	}
	return false
}

// IsMissingText is IsMissing for a text column, where Na (sodium) and Nan (a name) are levels.
func IsMissingText(text string) bool { return IsMissing(text) && text != "Na" && text != "Nan" }

// IsInfinite reports whether text is an infinity, or a number that overflows a float64.
func IsInfinite(text string) bool {
	value, _ := strconv.ParseFloat(strings.Replace(text, "∞", "inf", 1), 64) // a syntax error gives 0
	return math.IsInf(value, 0)
}

// ParseBool parses TRUE and FALSE, in any letter case, as 1 and 0.
func ParseBool(text string) (value float64, ok bool) {
	if strings.EqualFold(text, "true") {
		return 1, true
	}
	return 0, strings.EqualFold(text, "false")
}

// ParseLiteral parses a plain number or a boolean, as they are written in an option or a formula.
func ParseLiteral(text string) (value float64, ok bool) {
	if value, ok := ParsePlain(text); ok {
		return value, true
	}
	return ParseBool(text)
}

// NormalizeText converts text to Unicode NFC, no-break spaces to spaces, and booleans to lower case.
func NormalizeText(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(norm.NFC.String(text), "\u00a0", " "), "\u202f", " ")
	if _, ok := ParseBool(text); ok {
		return strings.ToLower(text)
	}
	return text
}

// NormalizeNumeral returns the canonical spelling of a plain number, so that 1, +1 and 1.0 are equal. It returns other text
// unchanged, and also codes with a leading zero, an upper-case exponent (1E5) or more than MaxExactDigits digits.
func NormalizeNumeral(text string) string {
	value, ok := ParsePlain(text)
	digitCount := CountDigits(text)
	if !ok || digitCount > 1 && text[0] == '0' || digitCount > MaxExactDigits ||
		digitCount < len(text) && text[digitCount] == 'E' && isDigit(text[digitCount+1]) {
		return text
	}
	return FormatNumber(value)
}

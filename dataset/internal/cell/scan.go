// Package cell parses the text of one cell as a number, a date, a boolean or a missing value.
package cell

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"unsafe"
)

const (
	// maxDigits is the number of decimal digits that always fit in a uint64.
	maxDigits = 19
	// maxPowerOfFive is the largest exponent k for which 5^k fits in a uint64.
	maxPowerOfFive = 27
	// maxExponent is far beyond the range of a float64, and does not overflow a 32-bit int when multiplied by 10.
	maxExponent = 1 << 27
	// maxExactInteger is the bound below which a float64 represents every integer.
	maxExactInteger = 1 << 53
	// stackBufferBytes holds the text of any ordinary number without a heap allocation.
	stackBufferBytes = 48
)

var powersOfTen = [maxDigits + 1]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

// exactPowers holds the powers of ten that a float64 represents exactly.
var exactPowers = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// ScanNumber parses the plain number, such as -12.5e3, that starts at text[start]. It returns the correctly rounded value
// and the index after the number. end is start if there is no number or it overflows a float64.
func ScanNumber(text []byte, start int, separator DecimalSeparator) (value float64, end int) {
	if start >= len(text) {
		return 0, start
	}
	// The sign is applied without a branch, because it is unpredictable.
	var signBit uint64
	if text[start] == '-' {
		signBit = 1
	}
	i := start + int(signBit)
	if text[start] == '+' {
		i++
	}
	firstDigit := i
	var mantissa uint64
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		mantissa = mantissa*10 + uint64(text[i]-'0')
	}
	digitCount := i - firstDigit
	exponent := 0
	if i < len(text) && text[i] == byte(separator) {
		fractionStart := i + 1
		mantissa, i = appendDigits(mantissa, text, fractionStart)
		digitCount += i - fractionStart
		exponent = fractionStart - i
	}
	if digitCount == 0 {
		return 0, start
	}
	if i < len(text) && text[i]|0x20 == 'e' {
		var explicitExponent int
		explicitExponent, i = scanExponent(text, i)
		exponent += explicitExponent
	}
	if digitCount <= maxDigits && mantissa < maxExactInteger && uint(-exponent) < uint(len(exactPowers)) {
		value = float64(int64(mantissa)) / exactPowers[-exponent] // both operands are exact, so this rounds once
	} else {
		value = convertLongNumber(text[firstDigit:i], mantissa, digitCount, exponent)
		if math.IsInf(value, 0) {
			return 0, start
		}
	}
	return math.Float64frombits(math.Float64bits(value) | signBit<<63), i
}

// appendDigits appends the digits that start at text[i] to mantissa, eight at a time.
func appendDigits(mantissa uint64, text []byte, i int) (extended uint64, end int) {
	const ones = 0x0101010101010101
	for i+8 <= len(text) {
		word := binary.LittleEndian.Uint64(text[i:]) ^ '0'*ones
		digitCount := bits.TrailingZeros64((word+0x76*ones|word)&(0x80*ones)) / 8 // the top bit flags each byte above 9
		if digitCount == 0 {
			return mantissa, i
		}
		word <<= (64 - 8*digitCount) & 63
		word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
		word = (word*100 + word>>16) & 0x0000ffff0000ffff
		word = (word*10000 + word>>32) & 0xffffffff
		mantissa = mantissa*powersOfTen[digitCount] + word
		i += digitCount
		if digitCount < 8 {
			return mantissa, i
		}
	}
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		mantissa = mantissa*10 + uint64(text[i]-'0')
	}
	return mantissa, i
}

// scanExponent parses the exponent whose "e" is at text[start]. end is start if no digits follow.
func scanExponent(text []byte, start int) (exponent, end int) {
	i := start + 1
	sign := 1
	if i < len(text) && (text[i] == '-' || text[i] == '+') {
		if text[i] == '-' {
			sign = -1
		}
		i++
	}
	firstDigit := i
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		exponent = min(exponent*10+int(text[i]-'0'), maxExponent)
	}
	if i == firstDigit {
		return 0, start
	}
	return sign * exponent, i
}

// convertLongNumber rounds an unsigned number that one float64 division cannot. mantissa has overflowed if text has more
// than maxDigits significant digits.
func convertLongNumber(text []byte, mantissa uint64, digitCount, exponent int) float64 {
	for i := 0; digitCount > maxDigits && i < len(text) && (text[i] == '0' || text[i] == '.' || text[i] == ','); i++ {
		if text[i] == '0' {
			digitCount--
		}
	}
	if digitCount <= maxDigits {
		switch {
		case mantissa == 0:
			return 0
		case mantissa < maxExactInteger && uint(exponent) < uint(len(exactPowers)):
			return float64(mantissa) * exactPowers[exponent]
		case uint(-exponent) <= maxPowerOfFive:
			return divideByPowerOfTen(mantissa, -exponent)
		}
	}
	var buffer [stackBufferBytes]byte
	normalized := append(buffer[:0], text...)
	for i, c := range normalized {
		if c == ',' {
			normalized[i] = '.'
		}
	}
	value, _ := strconv.ParseFloat(UnsafeString(normalized), 64) // the syntax is valid, and an overflow gives +Inf
	return value
}

// divideByPowerOfTen returns mantissa / 10^k, correctly rounded, for mantissa > 0. It handles the 17 digits that Python and
// R write: the integer quotient by 5^k has at least 62 bits, and a sticky bit for the remainder makes it round correctly.
func divideByPowerOfTen(mantissa uint64, k int) float64 {
	low := min(k, maxDigits)
	powerOfFive := (powersOfTen[low] >> low) * (powersOfTen[k-low] >> (k - low))
	mantissaShift := bits.LeadingZeros64(mantissa)
	divisorShift := bits.LeadingZeros64(powerOfFive)
	mantissa <<= mantissaShift
	quotient, remainder := bits.Div64(mantissa>>2, mantissa<<62, powerOfFive<<divisorShift)
	if remainder != 0 {
		quotient |= 1
	}
	scale := math.Float64frombits(uint64(1023+divisorShift-mantissaShift-62-k) << 52)
	return float64(int64(quotient)) * scale
}

// UnsafeString returns text as a string without a copy. The string is invalid once text changes.
func UnsafeString(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// ParsePlain returns the value of text if all of it is a plain number with a decimal point.
func ParsePlain(text string) (value float64, ok bool) {
	value, end := ScanNumber(unsafe.Slice(unsafe.StringData(text), len(text)), 0, Point)
	return value, end > 0 && end == len(text)
}

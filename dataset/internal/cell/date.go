package cell

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// DateOrder is the order of day, month and year in an all-numeric date.
type DateOrder string

// The date orders.
const (
	DMY DateOrder = "dmy"
	MDY DateOrder = "mdy"
	YMD DateOrder = "ymd"
)

// DateOrders lists every DateOrder.
var DateOrders = [...]DateOrder{DMY, MDY, YMD}

const (
	// SecondsPerDay converts Unix time to days since 1970.
	SecondsPerDay = 24 * 60 * 60
	// YearsPerCentury is the number of years that two digits distinguish.
	YearsPerCentury = 100
	// DefaultFirstYear is the earliest year that a two-digit year stands for in POSIX strptime.
	DefaultFirstYear = 1969

	// maxDateLength exceeds the longest spelling of a date. Longer text is rejected without parsing.
	maxDateLength = 64
	// minAbbreviationLength is the length of the shortest abbreviation of a month or a weekday.
	minAbbreviationLength = 3
)

// Date is a parsed date whose fields are not yet assigned to day, month and year.
type Date struct {
	fields [3]string
	// fixedOrder is set if the spelling allows only one order.
	fixedOrder   DateOrder
	secondsOfDay float64
}

// ParseDate parses spellings such as 2026-03-04, 4.3.2026, 03/04/26, 4-Mar-26, "Wed, March 4th 2026" and 2026-03, each
// with an optional time of day and zone.
func ParseDate(text string) (date Date, ok bool) {
	if len(text) < len("2026-3") || len(text) > maxDateLength {
		return date, false
	}
	if colon := strings.IndexByte(text, ':'); colon >= 0 {
		dayText := strings.TrimRight(text[:colon], "0123456789")
		date.secondsOfDay, ok = parseTimeOfDay(text[len(dayText):])
		if !ok {
			return date, false
		}
		text = strings.TrimRight(strings.TrimSuffix(dayText, " at "), "T ,")
	}
	if len(text) == len("14Mar2026") && CountDigits(text) == 2 && CountDigits(text[5:]) == 4 && parseMonth(text[2:5]) != "" {
		text = text[:2] + " " + text[2:5] + " " + text[5:] // the SAS and Stata format
	}
	fieldCount, monthIndex, ok := date.splitFields(text)
	if !ok || !date.inferOrder(text, fieldCount, monthIndex) {
		return date, false
	}
	return date, date.IsValid(DMY) || date.IsValid(MDY) || date.IsValid(YMD)
}

// splitFields fills d.fields from text. monthIndex is the index of the field that was a month name, or -1.
func (d *Date) splitFields(text string) (fieldCount, monthIndex int, ok bool) {
	monthIndex = -1
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("-/., 年月日", r) }) {
		month := parseMonth(field)
		switch {
		case fieldCount == 0 && isWeekday(field):
			continue
		case fieldCount == len(d.fields):
			return 0, 0, false
		case month != "" && monthIndex < 0:
			field = month
			monthIndex = fieldCount
		default:
			field, ok = cutOrdinalSuffix(field)
			if !ok {
				return 0, 0, false
			}
		}
		d.fields[fieldCount] = field
		fieldCount++
	}
	return fieldCount, monthIndex, true
}

// inferOrder sets d.fixedOrder if the spelling of text determines it, and reports whether the fields can form a date.
func (d *Date) inferOrder(text string, fieldCount, monthIndex int) bool {
	fields := d.fields
	isYearAndMonth := fieldCount == 2 &&
		(monthIndex >= 0 || strings.ContainsAny(text, "-/年") && len(text) >= len("2026-03") && isDigit(text[0]))
	switch {
	case isYearAndMonth && len(fields[0]) == 4:
		d.fields = [3]string{fields[0], fields[1], "1"}
		d.fixedOrder = YMD
	case isYearAndMonth && len(fields[1]) == 4:
		d.fields = [3]string{fields[1], fields[0], "1"}
		d.fixedOrder = YMD
	case fieldCount < 3 || monthIndex == 2 || !isDigit(text[0]) && strings.ContainsAny(text[:1], "-.,/"):
		return false
	case len(fields[0]) == 4:
		d.fixedOrder = YMD
	case monthIndex >= 0:
		d.fixedOrder = [...]DateOrder{MDY, DMY}[monthIndex]
	case len(fields[2]) < 4 && !strings.Contains(text, "/") && len(text) < len("04.03.26"):
		return false // a version number or a score, such as 1.2.10
	}
	return true
}

// HasFixedOrder reports whether the spelling determines the order, as a leading four-digit year or a month name does.
func (d Date) HasFixedOrder() bool { return d.fixedOrder != "" }

// getField returns the value and the digit count of the field that letter ('d', 'm' or 'y') names under order.
func (d Date) getField(order DateOrder, letter byte) (value, digitCount int) {
	if d.fixedOrder != "" {
		order = d.fixedOrder
	}
	text := d.fields[strings.IndexByte(string(order), letter)]
	value, _ = strconv.Atoi(text) // ParseDate accepts only one to four digits
	return value, len(text)
}

// GetTwoDigitYear returns the year under order, from 0 to 99, if it is written with two digits.
func (d Date) GetTwoDigitYear(order DateOrder) (year int, ok bool) {
	year, digitCount := d.getField(order, 'y')
	return year, digitCount == 2
}

// ExpandYear returns the first year from firstYear on whose last two digits are twoDigitYear.
func ExpandYear(twoDigitYear, firstYear int) int {
	return firstYear + (twoDigitYear+YearsPerCentury-firstYear%YearsPerCentury)%YearsPerCentury
}

// IsValid reports whether the date exists under order.
func (d Date) IsValid(order DateOrder) bool { return !math.IsNaN(d.ToDays(order, DefaultFirstYear)) }

// ToDays returns the days since 1970 under order, or NaN if the date does not exist. A two-digit year is expanded to the
// century that starts at firstYear.
func (d Date) ToDays(order DateOrder, firstYear int) float64 {
	year, yearDigitCount := d.getField(order, 'y')
	month, _ := d.getField(order, 'm')
	day, _ := d.getField(order, 'd')
	if yearDigitCount == 2 {
		year = ExpandYear(year, firstYear)
	}
	midnight := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if yearDigitCount != 2 && yearDigitCount != 4 || midnight.Day() != day || int(midnight.Month()) != month {
		return math.NaN()
	}
	return (float64(midnight.Unix()) + d.secondsOfDay) / SecondsPerDay
}

// ParseUnambiguousDate returns the days since 1970 of text under order. If order is empty, every order under which text is
// valid must give the same day.
func ParseUnambiguousDate(text string, order DateOrder, firstYear int) (days float64, ok bool) {
	date, ok := ParseDate(text)
	if !ok {
		return 0, false
	}
	days = math.NaN()
	for _, candidate := range DateOrders {
		candidateDays := date.ToDays(candidate, firstYear)
		if order != "" && order != candidate || math.IsNaN(candidateDays) {
			continue
		}
		if !math.IsNaN(days) && candidateDays != days {
			return 0, false
		}
		days = candidateDays
	}
	return days, !math.IsNaN(days)
}

// ToTime converts days since 1970 to a UTC time, rounded to the millisecond.
func ToTime(days float64) time.Time {
	return time.UnixMilli(int64(math.Round(days * SecondsPerDay * 1000))).UTC()
}

// FormatDays formats days since 1970 as an ISO 8601 date, with the time of day unless it is midnight.
func FormatDays(days float64) string {
	return strings.TrimSuffix(ToTime(days).Format("2006-01-02 15:04:05.999"), " 00:00:00")
}

func cutOrdinalSuffix(text string) (digits string, ok bool) {
	digitCount := CountDigits(text)
	switch strings.ToLower(text[digitCount:]) {
	case "", "st", "nd", "rd", "th":
		return text[:digitCount], digitCount > 0 && digitCount <= 4
	}
	return "", false
}

func isAbbreviation(text, name string) bool {
	return len(text) >= minAbbreviationLength && len(text) <= len(name) && strings.EqualFold(text, name[:len(text)])
}

// parseMonth returns the number, in digits, of the English month that text names, or "".
func parseMonth(text string) string {
	for month := time.January; month <= time.December && !isDigit(text[0]); month++ {
		if isAbbreviation(text, month.String()) {
			return strconv.Itoa(int(month))
		}
	}
	return ""
}

func isWeekday(text string) bool {
	for day := time.Sunday; day <= time.Saturday && !isDigit(text[0]); day++ {
		if isAbbreviation(text, day.String()) {
			return true
		}
	}
	return false
}

// parseTimeOfDay parses a time with an optional zone as seconds since midnight UTC.
func parseTimeOfDay(text string) (seconds float64, ok bool) {
	text = strings.ToUpper(strings.ReplaceAll(strings.ReplaceAll(text, " ", ""), "\u202f", ""))
	text = strings.TrimSuffix(strings.TrimSuffix(text, "UTC"), "GMT")
	for _, layout := range [...]string{
		"15:04:05", "15:04:05Z07:00", "15:04", "3:04:05PM", "3:04PM", "15:04Z07:00", "15:04:05Z0700", "15:04:05Z07",
	} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)).Seconds(), true
		}
	}
	return 0, false
}

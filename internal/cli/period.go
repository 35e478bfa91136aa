package cli

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// A period is a flag's length of time, which may be in days.
type period time.Duration

func (p *period) Type() string { return "period" }

func (p *period) String() string {
	d := time.Duration(*p)
	switch {
	case d == 0:
		return "0"
	case d%day == 0:
		return strconv.Itoa(int(d/day)) + "d"
	default:
		return d.String()
	}
}

func (p *period) Set(text string) error {
	d, err := parsePeriod(text)
	if err != nil || d < 0 {
		return errors.New("write a length of time, such as 90d, 12h or 30m")
	}
	*p = period(d)
	return nil
}

func parsePeriod(text string) (time.Duration, error) {
	digits, isInDays := strings.CutSuffix(text, "d")
	if !isInDays {
		return time.ParseDuration(text)
	}
	days, err := strconv.ParseUint(digits, 10, 16) // few enough that the product cannot overflow
	return time.Duration(days) * day, err
}

package units

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// ParseCount reads a whole number from least to most.
func ParseCount(text string, least, most int) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("%q is not a whole number from %d to %s", text, least, Number(float64(most)))
	}
	return n, nil
}

// ParseAmount reads a price or a ratio: a plain number that is not negative.
func ParseAmount(text string) (float64, error) {
	const smallest, largest = 1e-9, 1e15
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	switch {
	case err == nil && (v == 0 || v >= smallest && v <= largest):
		return v, nil
	case err == nil && v < 0:
		return 0, errors.New("it cannot be negative")
	}
	return 0, errors.New("write a plain number, such as 2.40, with no currency sign or comma")
}

// ParseShare reads a part of a whole, such as 0.8 or 80%, and returns it as a number from 0 to 1.
func ParseShare(text string) (float64, error) {
	share, isPercent, ok := cutPercent(text)
	if isPercent {
		share /= 100
	}
	if !ok || share > 1 {
		return 0, fmt.Errorf("%q is not a share from 0 to 100%%; write it like 80%% or 0.8", text)
	}
	return share, nil
}

// ParsePercent reads a change such as 5 or 5%, and returns it in percent. It refuses a bare 0.05,
// which could be either a share or a percentage.
func ParsePercent(text string) (float64, error) {
	percent, isPercent, ok := cutPercent(text)
	if !ok || percent == 0 || percent >= 100 {
		return 0, errors.New("give a percentage above 0 and below 100, such as 5%")
	}
	if percent < 1 && !isPercent {
		return 0, fmt.Errorf("that may be a share or a percentage; write %.4g%% or %g%%", 100*percent, percent)
	}
	return percent, nil
}

// cutPercent reads a number that is not negative, and says whether a percent sign follows it.
func cutPercent(text string) (number float64, isPercent, ok bool) {
	digits, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	return number, isPercent, err == nil && number >= 0
}

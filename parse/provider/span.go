package provider

import (
	"strings"
	"time"
)

// goUnits respells units as Go has them. A longer name stands before one that it starts with.
var goUnits = strings.NewReplacer(" ", "", ",", "", "밀리초", "ms", "마이크로초", "us", "초", "s", "분", "m", "시간", "h",
	"milliseconds", "ms", "millis", "ms", "msec", "ms", "seconds", "s", "second", "s", "secs", "s", "sec", "s",
	"minutes", "m", "minute", "m", "mins", "m", "min", "m", "hours", "h", "hour", "h")

// ParseSpan reads a length of time with its units, in English or Korean: 48ms, 1,200 ms, 2 seconds, 1분 30초.
func ParseSpan(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err == nil || hasDecimalComma(text) {
		return d, err
	}
	return time.ParseDuration(goUnits.Replace(text))
}

// hasDecimalComma tells 1,5s from 1,500ms.
func hasDecimalComma(text string) bool {
	_, after, ok := strings.Cut(text, ",")
	return ok && (text[0] == '0' || len(after)-len(strings.TrimLeft(after, "0123456789")) != 3)
}

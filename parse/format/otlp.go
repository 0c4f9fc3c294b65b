package format

import (
	"fmt"
	"strconv"
	"strings"
)

// otlpProblem says why a line that has to do with OTLP is malformed, or returns "". Batches are taken apart before
// they come here, which leaves a mark for each that was broken. Read as one record, a batch would hide its calls.
func otlpProblem(line string) string {
	if strings.HasPrefix(line, `{"resourceSpans"`) || strings.HasPrefix(line, `{"resourceLogs"`) {
		return "an OTLP batch among other lines: give the batches a file of their own"
	}
	if rest, ok := strings.CutPrefix(line, `{"otlp_broken":`); ok {
		number, _ := strconv.Atoi(strings.TrimSuffix(rest, "}"))
		return fmt.Sprintf("the OTLP batch from line %d of the file is broken or too large", number)
	}
	return ""
}

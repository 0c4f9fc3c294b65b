package parse

import "testing"

func TestWordingGoesOnlyByWordsThatHaveNoDigit(t *testing.T) {
	const row = `{"msg":"sign-in done","id":"a1-ff","ms":12}`
	for other, same := range map[string]bool{
		`{"msg":"sign-in done","id":"ee-2b","ms":7}`:   true,
		`{"msg":"signin, done","id":"a1-ff","ms":12}`:  true,
		`{"msg":"sign-in begun","id":"a1-ff","ms":12}`: false,
		`{"msg":"done sign-in","id":"a1-ff","ms":12}`:  false,
		`{"msg":"sign-in done 완료","id":"a1","ms":12}`:  false,
	} {
		if (wordingOf(other) == wordingOf(row)) != same {
			t.Errorf("%s: want the same wording to be %v", other, same)
		}
	}
}

package secret

import (
	"strings"
	"testing"
)

func TestAFingerprintIsWhatItsOwnerCanWorkOut(t *testing.T) {
	// printf %s abc | sha256sum
	for _, credential := range []string{"abc", "Bearer abc", "AWS4-HMAC-SHA256 Credential=abc/20261225/s3, Signature=1", "tok-ba7816bf"} {
		if got := Fingerprint(Token(credential)); got != "tok-ba7816bf" {
			t.Errorf("%s: %s", credential, got)
		}
	}
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	for _, text := range []string{
		`{"key":"mall-a","url":"https://m.example/api/v2/admin/orders/20260923-0000123?limit=100","request_id":"0b1c2d3e-aaaa-4bbb-8ccc-0123456789ab"}`,
		"https://h:8443/users/a@b.example?id=0b1c2d3e-aaaa-4bbb-8ccc-0123456789ab tests pass: 12",
		"Authorization: [REDACTED] for sk-telecom, 429 tokens",
	} {
		if got := Redact(text); got != text {
			t.Error(got)
		}
	}
}

func TestOnlyAWholePlaceholderIsMasked(t *testing.T) {
	for want, values := range map[bool][]string{
		true:  {"[REDACTED]", "[Filtered", "<your token>", "{{api_key}}", "${API_KEY}", "$API_KEY", "(hidden)", "%5BFILTERED%5D", "[비공개]", "[****1234]"},
		false: {"$uperSecret99", "$aact_YTU5YTE0M2M2", "(주)한빛", "[prod] shop", "<8fK2-x91Lm", "%2Bq7Zk1"},
	} {
		for _, value := range values {
			if Masked(value) != want {
				t.Errorf("%s: masked is %v", value, !want)
			}
		}
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("GET /x?a=1", `" 429`)
	f.Fuzz(func(t *testing.T, before, after string) {
		const token = "Zq9xWv8tSr7pNm6kJh5f"
		if got := Redact(before+" Authorization: Bearer "+token+" "+after, token); strings.Contains(got, token) {
			t.Error(got)
		}
		if got := InQuery(before) + InPath(after); len(got) > len(before)+len(after) {
			t.Error(got)
		}
	})
}

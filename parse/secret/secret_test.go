package secret

import (
	"fmt"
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
		`{"usage":{"total_tokens":12345678,"prompt_tokens_details":{"cached_tokens":0}},"max_tokens":4096,"token_count":7,"token_type":"user"}`,
		"x-ratelimit-reset-tokens: 1h6m30.5s anthropic-ratelimit-tokens-reset: 2026-09-21T14:00:00Z x-ratelimit-remaining-tokens=149984",
		`Idempotency-Key: 0b1c2d3e-aaaa-4bbb-8ccc-0123456789ab api_key_name=prod-2026 key_alias="mall 7" key=mall-2026 sort_key=created_at`,
		`https://auth.example.com:8443/v1/sessions:batchGet?q=%ED%95%9C%20a\u0026monkey=1&author=kim job=session:cleanup auth_method=oauth`,
		`{"url":"/x?token=","kind":"token","password":"","user_agent":"python-requests/2.32.3","token_expires_at":"2026-09-21T14:00:00Z"}`,
	} {
		if got := Redact(text); got != text {
			t.Error(got)
		}
	}
}

func TestOnlyTheSecretIsReplaced(t *testing.T) {
	for text, value := range map[string]string{
		`/o?a=1\u0026key=%s\u0026b=2`:                      "abcdefgh",
		`/o?user[password]=%s&b=2`:                         "a%26b",
		`/o?next=https%%3A%%2F%%2F%s%%40h`:                 "bob",
		`"{\x22passphrase\x22:\x22%s\x22,\x22a\x22:1}"`:    "correct horse",
		`{"dbPassword":"%s","a":1}`:                        `a\"b`,
		`"{""client_secret"":""%s"",""a"":1}",429`:         "a b",
		`{"secrets":{"db":["%s"]},"a":"b"}`:                "abc",
		`map[Authorization:[Bearer %s] Accept:[text]]`:     "a1c",
		`[(b'x-signing-key', b'%s'), (b'a', b'b')]`:        "abcd1234",
		`\u001b[36msession\u001b[0m=%s a=1`:                "abc",
		`<ns:Password>%s</ns:Password>`:                    "abc",
		`bad API key: %s, a=1`:                             "abc",
		`/o?a=1&amp;key=%s`:                                "abcdefgh",
		`password=%s,a=1`:                                  "a(b)c,d",
		`password_reset_code=%s`:                           "abcd1234",
		`ratelimit_api_token=%s`:                           "abc",
		`curl -su %s https://h`:                            "bob:abc",
		`curl -b '%s' https://h`:                           "a=1; b=2",
		`sync --api-token %s --all`:                        "abc",
		`-----BEGIN RSA PRIVATE KEY-----%s-----END RSA PR`: " MIIE a/b+c ",
	} {
		got, want := Redact(fmt.Sprintf(text, value)), fmt.Sprintf(text, Fingerprint(value))
		if got != want || Redact(got) != got {
			t.Errorf("got %s, then %s, want %s", got, Redact(got), want)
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
		name, value, _ := NextParameter(before)
		if got := InParameter(name, value) + InPath(after); len(got) > len(before)+len(after) {
			t.Error(got)
		}
	})
}

func TestASecretIsFoundAnywhereInAListOfIDs(t *testing.T) {
	ids := strings.Repeat("1234567,89,", 4)
	for n := range len(ids) {
		for _, c := range [][2]string{{",", "sk-abcdefgh12345"}, {"&password=", "hunter2"}, {",/token/", "abcdefghijabcdefghij"}} {
			before, after := "/o?no="+ids[:n]+c[0], "&x="+ids
			if got, want := Redact(before+c[1]+after), before+Fingerprint(c[1])+after; got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
}

package capture

import (
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"testing"

	"ratetop/parse/prose"
	"ratetop/parse/provider"
	"ratetop/parse/secret"
)

//go:generate go test -run PatternsFile -update

var update = flag.Bool("update", false, "write hooks/patterns.json")

var credentialHeaders = secret.CredentialHeaders()

// hookOnlyPatterns have no counterpart in Go. They choose what the hooks may write, and what they read from a body.
var hookOnlyPatterns = map[string]string{
	"secret_parameter": `key|token|secret|pass|pw|auth|sig|code|sess|sid|cred|jwt|otp|pin|appid|access|ticket|hmac|%`,
	"plain_value":      `^(?:[a-z_.,-]{0,15}|[A-Z_]{0,15}|[\d.,:-]{0,15}|\w{0,5})$`,
	"plain_name":       `^(?!.*[A-Za-z0-9]{20})[\w.%$\[\]-]{1,40}$`,
	"opaque_segment":   `^(?=.{20})(?=.*\d)(?=.*[A-Za-z])|[A-Za-z0-9]{32}|^(?=.*\d)(?=.*[A-Za-z])[A-Za-z0-9]{16,}$|[=;]`,
	"model_folder":     `^(?:models?|deployments)$`,
	"kept_header":      `^(?!.*(?:key|token|secret|cookie)$).*(?:limit|retry|quota|usage|remain|request-?id$|trace-?id$)|^date$`,
	"aws_attempt":      `attempt=(\d{1,4})`,
	"llm_path":         `(?:/completions|/embeddings|/v1/messages|/responses|[gG]enerateContent)$`,
	"graphql_path":     `/graphql(?:\.json)?$`,
	"graphql_errors":   `^\s*\{\s*(?:"data":\s*null\s*,\s*)?"errors"([\s\S]*?)(?:"data"|$)`,
	"stream_error":     `\n(?:event: ?(?:error|response\.failed)\r?\n|data: ?\{"error":)`,
	"error_header":     `error`,
	"error_code":       `code[\\"': =]+(-?\w+)`,
	"word":             `[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[가-힣]+`,
	"model":            `"model": ?"([\w.:/@-]{1,100})"`,
	"usage":            `"((?:prompt|completion|input|output|total|cache_creation_input)_tokens|(?:prompt|candidates|total)TokenCount)": ?(\d{1,9})(?=\D)`,
}

func TestThePatternsFileIsUpToDate(t *testing.T) {
	patterns := secret.HookPatterns()
	maps.Copy(patterns, hookOnlyPatterns)
	texts, codes := provider.MarkersForHooks()
	var want bytes.Buffer
	encoder := json.NewEncoder(&want)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	check(t, encoder.Encode(struct {
		GeneratedBy string            `json:"generated_by"`
		Headers     []string          `json:"credential_headers"`
		Patterns    map[string]string `json:"patterns"`
		Texts       []string          `json:"marker_texts"`
		Codes       []string          `json:"marker_codes"`
		prose.HookPhrases
	}{"go generate ./sources/capture", credentialHeaders, patterns, texts, codes, prose.PhrasesForHooks()}))

	const path = "hooks/patterns.json"
	if *update {
		check(t, os.WriteFile(path, want.Bytes(), 0o600))
	}
	if contentOf(t, path) != want.String() {
		t.Errorf("%s is stale: run go generate ./sources/capture", path)
	}
}

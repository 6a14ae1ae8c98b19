package domain

import (
	"slices"
	"strings"
	"testing"
)

func TestSecretsInArgumentsAreHiddenAndRestored(t *testing.T) {
	for _, line := range []string{
		"--api-key|<s3cret>|--acp", "--API_KEY=<s3cret>", "-e|GITHUB_TOKEN=<s3cret>", "--env=DB_PASSWORD=<s3cret>",
		"--header|Authorization: Bearer <s3cret>", `-c|provider.api_key="<s3cret>"`, `{"apiKey": "<s3cret>"}`,
		"postgres://app:<1234>@db/app", "https://x-access-token:<s3cret>@host/repo", "https://host/mcp?key=<k1>&page=2&access_token=<k2>",
		"--token|<k1>|--token|<k2>", "--password|<swordfish>", "--sort-key|relevance", "--system|The key: understanding.",
		"--auth|oauth-personal", "--key|/home/key.pem", "--max-tokens|100000000", "--token|--acp", "-c|env_key=OPENAI_API_KEY", "key|serve",
	} {
		var shown string
		var want []string
		for part := range strings.SplitSeq(line, ">") {
			before, secret, found := strings.Cut(part, "<")
			if shown += before; found {
				shown, want = shown+Redacted, append(want, secret)
			}
		}
		args := strings.Split(strings.NewReplacer("<", "", ">", "").Replace(line), "|")
		hidden, secrets := HideSecrets(args)
		if strings.Join(hidden, "|") != shown || !slices.Equal(secrets, want) {
			t.Errorf("%s: got %q and %q", line, hidden, secrets)
		}
		if restored, err := RestoreSecrets(append([]string{"--new"}, hidden...), args); err != nil || !slices.Equal(restored[1:], args) {
			t.Errorf("%s comes back as %q, %v", line, restored, err)
		}
	}
}

func TestAHiddenSecretMovesToNoOtherArgument(t *testing.T) {
	stored := []string{"--key", "k1", "https://me:two@host"}
	for _, args := range [][]string{{"--name", Redacted}, {"https://me:" + Redacted + "@other"}} {
		if restored, err := RestoreSecrets(args, stored); CodeOf(err) != InvalidParams {
			t.Errorf("%q: got %q, %v", args, restored, err)
		}
	}
}

package process

import (
	"encoding/json/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestALauncherGetsItsArgumentsUnchanged(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "Program Files & more")
	must(os.Mkdir(dir, 0o700))
	must(os.WriteFile(filepath.Join(dir, "agent.cmd"), []byte(`@"`+self()+`" role args %*`+"\r\n"), 0o600))
	want := []string{"a b", "x & y", `say "hi"`, "", `dir\`, "%PATH%", "^!"}
	out := readAll(t, start(t, Spec{Cmd: "agent", Args: want, Env: []string{"PATH=" + dir}}))
	var got []string
	if err := json.Unmarshal([]byte(out), &got); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %s, %v", out, err)
	}
}

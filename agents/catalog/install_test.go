package catalog

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"turnlog/domain"
)

const script = "#!/bin/sh\necho ran \"$@\"\n"

// scriptInTarBz2 holds script as bin/tool. Go cannot write bzip2.
const scriptInTarBz2 = "QlpoOTFBWSZTWQvl2hcAAHVfgMqQfADNgEAAAEB6ZZ4ACAggAHUNTIgeo0A0yA9EElEDQBoA0aB9C0ahBRKhCMIvcUVMnQIYFrYdNi/V/zsnEqcEwIQYJGwZNgctnVFExvPmPxTVRJZjtqOhfRDpekg/F3JFOFCQC+XaFw=="

// member is a file of an archive, or a link of that kind to content.
type member struct {
	name, content string
	kind          byte
}

var tool = member{name: "bin/tool", content: script}

func tarGz(members ...member) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for _, m := range members {
		if m.kind != 0 {
			must(archive.WriteHeader(&tar.Header{Name: m.name, Typeflag: m.kind, Linkname: m.content}))
			continue
		}
		must(archive.WriteHeader(&tar.Header{Name: m.name, Mode: 0o644, Size: int64(len(m.content))}))
		ok(archive.Write([]byte(m.content)))
	}
	must(archive.Close())
	must(zipped.Close())
	return out.Bytes()
}

func zipOf(members ...member) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, m := range members {
		ok(ok(archive.Create(m.name)).Write([]byte(m.content)))
	}
	must(archive.Close())
	return out.Bytes()
}

func (s *site) offer(version string, download any, checksum string) {
	s.list(listing("tool", version, binary, object{
		"archive": s.put("/download", download), "sha256": checksum, "cmd": "./bin/tool", "args": []string{"acp"}, "env": object{"MODE": "acp"},
	}))
}

func run(t *testing.T, c *Catalog, profile string) string {
	launch := resolve(t, c, profile)
	return string(ok(exec.Command(launch.Cmd, launch.Args...).Output()))
}

func TestInstallABinary(t *testing.T) {
	for name, download := range map[string][]byte{
		"tar.gz":           tarGz(member{"./", "", tar.TypeDir}, tool),
		"tar.bz2":          ok(base64.StdEncoding.DecodeString(scriptInTarBz2)),
		"zip":              zipOf(tool),
		"zip from Windows": zipOf(member{name: `bin\`}, member{name: `bin\tool`, content: script}),
		"bare":             []byte(script),
		"links":            tarGz(member{"bin/tool", "../hard", tar.TypeSymlink}, member{"real", script, 0}, member{"hard", "real", tar.TypeLink}),
	} {
		t.Run(name, func(t *testing.T) {
			o := options(t)
			newSite(t, &o).offer("1.0.0", download, fmt.Sprintf("%X", sha256.Sum256(download)))
			var steps []domain.InstallProgress
			entry := ok(ok(Open(o)).Install(t.Context(), "Tool", runTool, func(p domain.InstallProgress) { steps = append(steps, p) }))
			equal(t, entry.InstallState, "installed")
			size := int64(len(download))
			equal(t, steps[len(steps)-3:], []domain.InstallProgress{
				{AgentID: "tool", Stage: "downloading", Done: size, Total: size},
				{AgentID: "tool", Stage: "extracting"},
				{AgentID: "tool", Stage: "done", Done: 1, Total: 1},
			})

			o.RegistryURL = "off"
			c := ok(Open(o))
			equal(t, run(t, c, ""), "ran acp\n")
			equal(t, resolve(t, c, "tool").Env, map[string]string{"MODE": "acp"})
			ok(c.Uninstall(t.Context(), "tool"))
			equal(t, profileIDs(c), []string{"demo"})
			equal(t, files(filepath.Join(o.Dir, "agents")), nil)
		})
	}
}

func TestAFailedInstallLeavesNothing(t *testing.T) {
	defer func(usual limits) { archiveLimits = usual }(archiveLimits)
	archiveLimits = limits{bytes: 1 << 16, files: 4}
	outside := t.TempDir()
	good := tarGz(tool)
	damaged := slices.Clone(good)
	damaged[len(damaged)-8] ^= 1
	half := strings.Repeat("x", 40_000)
	announcing := func(size int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", fmt.Sprint(size)) }
	}
	for name, c := range map[string]struct {
		download        any
		checksum, cause string
	}{
		"wrong checksum":  {good, "00", "checksum is"},
		"not found":       {nil, "", "404"},
		"cut short":       {announcing(100), "", "broke off"},
		"huge download":   {announcing(maxDownloadBytes + 1), "", "limit of 1.0 GiB"},
		"a web page":      {[]byte("<html>"), "", "not a zip"},
		"damaged":         {damaged, "", "invalid checksum"},
		"no program":      {tarGz(member{name: "readme"}), "", "no program"},
		"parent in tar":   {tarGz(tool, member{name: "../../../x"}), "", "outside"},
		"parent in zip":   {zipOf(tool, member{name: `..\x`}), "", "outside"},
		"absolute":        {tarGz(tool, member{name: outside + "/x"}), "", "outside"},
		"through a link":  {tarGz(tool, member{"out", outside, tar.TypeSymlink}, member{name: "out/x"}), "", "cannot be unpacked"},
		"link leads out":  {tarGz(tool, member{"up", "..", tar.TypeSymlink}), "", "does not stay inside"},
		"hard link":       {tarGz(tool, member{"x", "../../../registry.json", tar.TypeLink}), "", "outside"},
		"a pipe":          {tarGz(tool, member{"x", "", tar.TypeFifo}), "", "pipe"},
		"too much inside": {zipOf(tool, member{name: "a", content: half}, member{name: "b", content: half}), "", "limit of 64 KiB"},
		"too many files":  {tarGz(tool, tool, tool, tool, tool), "", "limit of 64 KiB or 4 files"},
	} {
		t.Run(name, func(t *testing.T) {
			o := options(t)
			newSite(t, &o).offer("1.0.0", c.download, c.checksum)
			_, err := ok(Open(o)).Install(t.Context(), "tool", runTool, nil)
			code := domain.AgentNotInstalled
			if strings.HasPrefix(c.cause, "limit") {
				code = domain.LimitExceeded
			}
			wantError(t, err, code, c.cause)
			equal(t, files(o.Dir), []string{"agents", "registry.json"})
			equal(t, files(outside), nil)
		})
	}
}

func TestACancelledInstallLeavesNothing(t *testing.T) {
	o := options(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	newSite(t, &o).offer("1.0.0", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}), "")
	_, err := ok(Open(o)).Install(ctx, "tool", runTool, nil)
	wantError(t, err, domain.CancelledByUser, "cancelled")
	equal(t, files(o.Dir), []string{"agents", "registry.json"})
}

func TestAnUpgradeReplacesTheOldVersionOnlyIfItWorks(t *testing.T) {
	o := options(t)
	s := newSite(t, &o)
	s.offer("1.0.0", []byte(script), "")
	c := ok(Open(o))
	var installs sync.WaitGroup
	for range 4 {
		installs.Go(func() { ok(c.Install(t.Context(), "tool", runTool, nil)) })
	}
	installs.Wait()
	ok(c.UpdateProfile("tool", domain.ProfilePatch{Env: map[string]string{"KEY": "secret"}}))

	s.offer("2.0.0", nil, "")
	entries(t, c, true)
	_, err := c.Install(t.Context(), "tool", runTool, nil)
	wantError(t, err, domain.AgentNotInstalled, "404")
	equal(t, run(t, c, "tool"), "ran acp\n")

	s.put("/download", []byte("#!/bin/sh\necho new"))
	equal(t, ok(c.Install(t.Context(), "tool", runTool, nil)).Version, "2.0.0")
	equal(t, run(t, c, "tool"), "new\n")
	equal(t, len(ok(os.ReadDir(c.agentDir("tool")))), 1)

	equal(t, ok(c.Uninstall(t.Context(), "tool")).InstallState, "not_installed")
	changed := ok(c.Profile("tool"))
	equal(t, changed.Env["KEY"], "secret")
	_, err = c.Resolve(t.Context(), changed)
	wantError(t, err, domain.AgentNotInstalled, "turnlog agents install tool")
}

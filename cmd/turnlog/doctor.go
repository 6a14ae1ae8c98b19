package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"turnlog/cmd/turnlog/internal/term"
	"turnlog/domain"
	"turnlog/gateway/client"
	"turnlog/gateway/daemon"
)

// finding is the result of one check. Unless it is fine, its message says what to do.
type finding struct {
	Check   string `json:"check"`
	Status  string `json:"status"`
	Message string `json:"message"`
}

// The statuses of a finding.
const (
	fine    = "ok"
	caution = "warning"
	broken  = "failed"
)

func found(check string, err error, format string, args ...any) finding {
	if err != nil {
		return finding{check, broken, explain(err)}
	}
	return finding{check, fine, fmt.Sprintf(format, args...)}
}

func newDoctorCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:     "doctor",
		Short:   "Check the data folder, the port, Node.js and each agent",
		Long:    "Check the data folder, the port, Node.js and each agent, and say how to fix what is wrong.\nThe exit status is 1 if a check fails; a warning does not count.",
		Example: "  turnlog doctor",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			folder, err := folderOf(cmd)
			if err != nil {
				return err
			}
			findings := examine(cmd, folder)
			err = presentValue(cmd, findings, func(out *term.Printer, findings []finding) {
				styles := map[string]term.Style{fine: term.Green, caution: term.Yellow, broken: term.Red}
				for _, f := range findings {
					out.Text(styles[f.Status], fmt.Sprintf("%-8s", f.Status))
					out.Text(term.Plain, f.Check+": "+strings.ReplaceAll(f.Message, "\n", "\n          ")+"\n")
				}
			})
			if i := slices.IndexFunc(findings, func(f finding) bool { return f.Status == broken }); err == nil && i >= 0 {
				return fmt.Errorf("the check of %q failed", findings[i].Check)
			}
			return err
		},
	})
}

func examine(cmd *cobra.Command, folder daemon.Folder) []finding {
	s, settingsErr := settingsOf(cmd)
	findings := []finding{checkFolder(folder.Dir)}
	usable := findings[0].Status == fine
	if usable {
		_, tokenErr := daemon.ReadToken(folder.Dir)
		if errors.Is(tokenErr, fs.ErrNotExist) {
			tokenErr = nil
		}
		findings = append(findings, found("settings", settingsErr, "valid"), found("token", tokenErr, "valid"))
		usable = settingsErr == nil && tokenErr == nil
	}
	if usable {
		findings = append(findings, checkServer(cmd.Context(), folder, s))
	}
	findings = append(findings, checkNode(cmd.Context()))
	if !usable {
		return findings
	}
	err := withClient(cmd, client.Handlers{}, func(ctx context.Context, c *client.Client) error {
		var info domain.ServerInfo
		if err := c.Call(ctx, "ui/server.info", params{}, &info); err != nil {
			return err
		}
		if !info.Storage.OK {
			return errors.New(info.Storage.Message)
		}
		profiles, err := readCatalog(cmd)
		if err == nil {
			findings = append(append(findings, found("log", nil, "opens; `turnlog verify` checks its content")), checkAgents(ctx, c, profiles.Profiles())...)
		}
		return err
	})
	if err != nil {
		findings = append(findings, found("log", err, ""))
	}
	return findings
}

func checkFolder(dir string) finding {
	err := os.MkdirAll(dir, 0o700)
	var probe *os.File
	if err == nil {
		probe, err = os.CreateTemp(dir, "doctor-")
	}
	if err == nil {
		_, err = probe.WriteString("probe")
		err = errors.Join(err, probe.Close(), os.Remove(probe.Name()))
	}
	if err != nil {
		err = fmt.Errorf("%w; make %s a folder that you can write to, with free space, or choose another with --data", err, dir)
	}
	return found("data folder", err, "%s", dir)
}

func checkServer(ctx context.Context, folder daemon.Folder, s settings) finding {
	folder.Notify = func(string) {}
	status, err := statusOf(ctx, folder)
	switch {
	case err != nil:
		return found("server", err, "")
	case status.Running && status.Version != version():
		return finding{"server", caution, fmt.Sprintf("it is version %s, and this command is %s; run `turnlog stop`, and the next one matches", status.Version, version())}
	case status.Running:
		return found("server", nil, "running at %s (pid %d)", status.URL, status.PID)
	}
	listener, err := net.Listen("tcp", s.listen)
	if err == nil {
		_, err := s.access(listener.Addr().(*net.TCPAddr))
		return found("port", errors.Join(err, listener.Close()), "%s is free", s.listen)
	}
	port := found("port", fmt.Errorf(`%w; stop what is using it, or set "listen" in config.json`, err), "")
	if s.listen == defaultListen {
		port.Status, port.Message = caution, port.Message+". A server started in the background takes a free port instead"
	}
	return port
}

func checkNode(ctx context.Context) finding {
	const wanted = 26
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	output, err := exec.CommandContext(ctx, "node", "--version").Output()
	var major int
	if err == nil {
		_, err = fmt.Sscanf(string(output), "v%d", &major)
	}
	switch release := term.OneLine(string(output)); {
	case err != nil:
		return finding{"Node.js", caution, fmt.Sprintf("%v; turnlog runs without it, but most agents do not, so install Node.js %d", err, wanted)}
	case major < wanted:
		return finding{"Node.js", caution, fmt.Sprintf("%s may be too old for some agents; install Node.js %d", release, wanted)}
	default:
		return found("Node.js", nil, "%s", release)
	}
}

func checkAgents(ctx context.Context, c *client.Client, profiles []domain.Profile) []finding {
	const patience = time.Minute
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	findings := make([]finding, len(profiles))
	var probes sync.WaitGroup
	for i, profile := range profiles {
		probes.Go(func() {
			var probed domain.Probed
			name := handle(profile)
			err := c.Call(ctx, "ui/agents.probe", params{"profileId": profile.ID, "env": callerEnv()}, &probed)
			if errors.Is(err, context.DeadlineExceeded) {
				err = fmt.Errorf("it gave no handshake within %v; check that its command starts it in ACP mode, with `turnlog agents profiles`", patience)
			}
			findings[i] = found("agent "+name, err, "%s", describeProbe(name, probed))
			if err == nil && probed.AuthState == domain.AuthNeeded {
				findings[i].Status, findings[i].Message = caution, fmt.Sprintf("it needs a login; run `turnlog agents login %s`", name)
			}
		})
	}
	probes.Wait()
	return findings
}

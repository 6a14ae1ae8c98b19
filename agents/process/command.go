package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// ErrNotFound means that the command does not exist.
var ErrNotFound = errors.New("command not found")

// command prepares spec for running, and returns the program's path too.
func command(spec Spec) (*exec.Cmd, string, error) {
	if spec.Dir != "" {
		// The system's error for a missing folder would blame the program.
		if info, err := os.Stat(spec.Dir); err != nil {
			return nil, "", fmt.Errorf("cannot use the working folder: %w", err)
		} else if !info.IsDir() {
			return nil, "", fmt.Errorf("the working folder %s is not a folder", spec.Dir)
		}
	}
	path, err := lookPath(spec)
	if err != nil {
		return nil, "", err
	}
	cmd := &exec.Cmd{
		Path: path,
		Args: append([]string{path}, spec.Args...),
		Env:  append([]string{}, spec.Env...), // a nil Env would inherit
		Dir:  spec.Dir,
	}
	return cmd, path, adapt(cmd)
}

func lookPath(spec Spec) (string, error) {
	if filepath.Base(spec.Cmd) != spec.Cmd && spec.Cmd != "" {
		return programAt(spec.Cmd, spec.Dir)
	}
	search := getenv(spec.Env, "PATH")
	for _, dir := range filepath.SplitList(search) {
		// A relative entry would run whatever a project put in its folder.
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, spec.Cmd)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%w: %q is not in PATH (%s)", ErrNotFound, spec.Cmd, search)
}

func programAt(path, dir string) (string, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	found, err := exec.LookPath(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("%w: %s does not exist", ErrNotFound, path)
	}
	if err != nil {
		return "", fmt.Errorf("%s is not an executable file: %w", path, errors.Unwrap(err))
	}
	return found, nil
}

// getenv returns the last value of name, which is the one that os/exec passes on.
func getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// explain words a failure to start the program at path, which is known to exist.
func explain(path string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok && e.Path == path && errors.Is(e, fs.ErrNotExist) {
		return fmt.Errorf("%s needs an interpreter that is missing; check its #! line, and that the line does not end in CRLF: %w", path, err)
	}
	return err
}

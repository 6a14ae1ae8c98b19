package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"

	"turnlog/cmd/turnlog/internal/term"
	"turnlog/domain"
)

// The exit statuses of docs/cli.md.
const (
	exitFailed     = 1
	exitUsage      = 2
	exitRefused    = 3
	exitCutShort   = 4
	exitCancelled  = 130
	exitClosedPipe = 141
)

// exitError ends the program with a status of its own. It may have no message.
type exitError struct {
	status  int
	message string
}

func (e *exitError) Error() string { return e.message }

func usageError(format string, args ...any) error {
	return &exitError{exitUsage, fmt.Sprintf(format, args...)}
}

// report writes a command's error to stderr, and returns the exit status.
func report(err error) int {
	switch {
	case err == nil:
		return 0
	case isClosedPipe(err):
		return exitClosedPipe
	case errors.Is(err, context.Canceled):
		return exitCancelled
	}
	if err.Error() != "" {
		warn("%s", explain(err))
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.status
	}
	if domain.CodeOf(err) == domain.CancelledByUser {
		return exitCancelled
	}
	return exitFailed
}

func isClosedPipe(err error) bool {
	const windowsBrokenPipe, windowsNoData = syscall.Errno(109), syscall.Errno(232)
	return errors.Is(err, syscall.EPIPE) || (runtime.GOOS == "windows" && (errors.Is(err, windowsBrokenPipe) || errors.Is(err, windowsNoData)))
}

// explain returns an error's message, with what a failed agent wrote to stderr.
func explain(err error) string {
	message := err.Error()
	stderr, _ := domain.AsError(err, "").Details["stderr"].(string)
	if stderr = strings.TrimSpace(stderr); !strings.Contains(message, stderr) {
		message += "\nThe agent's last output:\n" + stderr
	}
	return message
}

// warn writes one message to stderr.
func warn(format string, args ...any) {
	out := term.NewPrinter(os.Stderr)
	out.Line(term.Plain, "turnlog: "+format, args...)
	_ = out.Flush()
}

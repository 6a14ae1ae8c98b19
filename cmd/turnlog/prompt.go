package main

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"turnlog/cmd/turnlog/internal/term"
	"turnlog/domain"
)

// promptBytes bounds a prompt's text, and the files that go along whole. With
// base64 and escapes on top, both must fit in one frame.
const promptBytes = 8 << 20

// draft is a prompt before it is known what the agent accepts.
type draft struct {
	text  string
	files []attachment
}

type attachment struct {
	path string
	// data is nil for a folder, or a file too large to send.
	data []byte
}

// readPrompt gathers the prompt, so that a mistake in it is found before any agent starts.
func readPrompt(args, paths []string) (d draft, err error) {
	if len(args) == 0 && !term.IsTerminal(os.Stdin) {
		args = []string{"-"}
	}
	if i := slices.Index(args, "-"); i >= 0 {
		piped, err := readStdin()
		if err != nil {
			return d, err
		}
		parts := []string{strings.Join(args[:i], " "), piped, strings.Join(args[i+1:], " ")}
		d.text = strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
	} else {
		d.text = strings.Join(args, " ")
	}
	if strings.TrimSpace(d.text) == "" {
		return d, usageError("the prompt is empty; give it as an argument, as in `turnlog run \"Explain this project\"`, or on stdin")
	}
	room := int64(promptBytes)
	for _, path := range paths {
		file, err := readAttachment(path, room)
		if err != nil {
			return d, fmt.Errorf("cannot attach a file: %w; check the path after --file", err)
		}
		d.files, room = append(d.files, file), room-int64(len(file.data))
	}
	return d, nil
}

func readStdin() (string, error) {
	data, err := io.ReadAll(io.LimitReader(os.Stdin, promptBytes+1))
	if err != nil {
		return "", fmt.Errorf("cannot read the prompt from stdin: %w", err)
	}
	if len(data) > promptBytes {
		return "", fmt.Errorf("the prompt on stdin is over %d MB; save it, and attach it with --file", promptBytes>>20)
	}
	text, ok := decodeText(data)
	if !ok {
		return "", errors.New("the prompt on stdin is not text in UTF-8; convert it, or attach it with --file")
	}
	return strings.TrimRight(text, "\r\n"), nil
}

// decodeText reads UTF-8, or what a byte order mark names.
func decodeText(data []byte) (text string, ok bool) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(data), err == nil && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0
}

func readAttachment(path string, room int64) (file attachment, err error) {
	if file.path, err = filepath.Abs(path); err != nil {
		return file, err
	}
	info, err := os.Stat(file.path)
	switch {
	case err != nil || info.IsDir():
	case !info.Mode().IsRegular():
		err = fmt.Errorf("%s is a pipe or a device, whose text belongs on stdin", path)
	case info.Size() <= room:
		file.data, err = os.ReadFile(file.path)
	}
	return file, err
}

// blocks returns the prompt. A file goes whole where the agent takes its kind,
// and otherwise as a link, which every agent accepts.
func (d draft) blocks(capabilities domain.Capabilities) (prompt domain.Prompt) {
	var agent struct {
		Accepts map[string]any `json:"promptCapabilities"`
	}
	_ = json.Unmarshal(capabilities.AgentCapabilities, &agent, domain.Lenient)
	// An agent looks for a /command at the start, and Gemini CLI would join the text to a path before it.
	prompt = domain.Prompt{domain.Text(d.text)}
	for _, file := range d.files {
		uri := (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file.path), "/")}).String()
		kind, fields := "resource_link", params{"uri": uri, "name": filepath.Base(file.path)}
		mimeType := http.DetectContentType(file.data)
		family, _, _ := strings.Cut(mimeType, "/")
		if text, isText := decodeText(file.data); isText {
			if file.data != nil && agent.Accepts["embeddedContext"] == true {
				kind, fields = "resource", params{"resource": params{"uri": uri, "text": text}}
			}
		} else if (family == "image" || family == "audio") && agent.Accepts[family] == true {
			kind, fields = family, params{"mimeType": strings.Replace(mimeType, "/wave", "/wav", 1), "data": file.data}
		}
		rest, _ := json.Marshal(fields, domain.Lenient, json.Deterministic(true))
		prompt = append(prompt, domain.Block{Type: kind, Rest: rest})
	}
	return prompt
}

package main

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// applyConfigFile sets each flag that config.json names, unless it is set already.
func applyConfigFile(flags *pflag.FlagSet, path string) error {
	config, err := readConfigFile(path)
	if err != nil {
		return err
	}
	// idleTimeout and idle_timeout mean idle-timeout.
	plain := strings.NewReplacer("-", "", "_", "", " ", "")
	known := map[string]*pflag.Flag{}
	flags.VisitAll(func(f *pflag.Flag) { known[plain.Replace(f.Name)] = f })
	seen := map[*pflag.Flag]bool{}
	for _, key := range slices.Sorted(maps.Keys(config)) {
		flag := known[plain.Replace(strings.ToLower(key))]
		switch {
		case flag == nil:
			return fmt.Errorf("there is no setting %q; `turnlog serve --help` lists them", key)
		case seen[flag]:
			return fmt.Errorf("%q is set twice; remove one", flag.Name)
		}
		if seen[flag] = true; flag.Changed || config[key] == nil {
			continue
		}
		if expected := setFromConfig(flag, config[key]); expected != "" {
			given, _ := json.Marshal(config[key])
			return fmt.Errorf("%q cannot be %s; give %s", key, given, expected)
		}
	}
	return nil
}

func readConfigFile(path string) (config map[string]any, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || !isFolder(filepath.Dir(path)) {
		return config, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%w; make it a file that you can read", errors.Unwrap(err))
	}
	text, ok := decodeText(data)
	if !ok {
		return nil, errors.New("it is not text in UTF-8; save it in that encoding")
	}
	if data = []byte(text); len(bytes.TrimSpace(data)) > 0 {
		err = json.Unmarshal(data, &config)
	}
	const form = `it must be one JSON object, with no comments or trailing commas, such as {"idle-timeout": "5m"}`
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, fmt.Errorf("line %d: %w; %s", 1+bytes.Count(data[:min(syntax.ByteOffset, int64(len(data)))], []byte("\n")), syntax.Err, form)
	}
	if err != nil {
		return nil, errors.New(form)
	}
	return config, nil
}

// setFromConfig sets a flag to a JSON value. If that does not fit, it says what would.
func setFromConfig(flag *pflag.Flag, value any) (expected string) {
	kind := flag.Value.Type()
	expected = map[string]string{
		"duration": `a time with its unit, such as "90s" or "10m", or 0`, "bool": "true or false", "string": "a string", "stringSlice": "a list of strings",
	}[kind]
	values, isList := value.([]any)
	if !isList || kind != "stringSlice" {
		values = []any{value}
	}
	for _, value := range values {
		if _, isString := value.(string); !isString && strings.HasPrefix(kind, "string") {
			return expected
		}
		text := strings.TrimSpace(fmt.Sprint(value))
		// A relative folder would depend on where the server happened to start.
		if flag.Name == "workspace-root" && text != "" && !filepath.IsAbs(text) {
			return "an absolute path"
		}
		if flag.Value.Set(text) != nil {
			return expected
		}
	}
	return ""
}

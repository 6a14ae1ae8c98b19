package testbed

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"turnlog/agents/fixture"
)

var (
	schemas      = sync.OnceValues(func() (map[string]*jsonschema.Schema, error) { return schemasOf("client") })
	agentSchemas = sync.OnceValues(func() (map[string]*jsonschema.Schema, error) { return schemasOf("agent") })
)

// schemasOf returns the parts of ACP's v1 schema for what one side sends: params
// by method, and results by "answer to " and method.
func schemasOf(side string) (map[string]*jsonschema.Schema, error) {
	path := Repo("gateway/panel/node_modules/@agentclientprotocol/sdk/schema/v1/schema.json")
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var document struct {
		Definitions map[string]struct {
			Method string `json:"x-method"`
			Side   string `json:"x-side"`
		} `json:"$defs"`
	}
	if err := json.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	compiler, compiled := jsonschema.NewCompiler(), map[string]*jsonschema.Schema{}
	for name, definition := range document.Definitions {
		key, isResponse := definition.Method, strings.HasSuffix(name, "Response")
		switch {
		case name == "Error":
			key = "error"
		case key == "" || isResponse != (definition.Side == side):
			continue
		case isResponse:
			key = "answer to " + key
		}
		if compiled[key], err = compiler.Compile(path + "#/$defs/" + name); err != nil {
			return nil, err
		}
	}
	return compiled, nil
}

// CheckFromAgent validates a frame that an agent sent; answers names the method
// that a response is for. A method that ACP lacks passes. The error is
// fs.ErrNotExist where the schema is not installed.
func CheckFromAgent(m fixture.Message, answers string) error {
	known, err := agentSchemas()
	key, value := m.Method, m.Params
	if m.Error != nil {
		key, value = "error", m.Error
	} else if m.Method == "" {
		key, value = "answer to "+answers, m.Result
	}
	if err != nil || known[key] == nil {
		return err
	}
	return validate(known[key], value)
}

func (a *Agent) checkFrames() {
	t := a.bed.T
	known, err := schemas()
	if errors.Is(err, fs.ErrNotExist) {
		t.Log("frames are not validated, since ACP's schema is not installed; run `npm ci` in gateway/panel")
		return
	}
	a.bed.Must(err)
	record := a.Record()
	for _, entry := range record {
		if entry.Kind == fixture.KindGarbage {
			t.Errorf("the agent got a line that is not JSON: %.300q", entry.Garbage)
		}
	}
	for _, message := range record.Messages() {
		if err := a.checkFrame(known, message); err != nil {
			t.Errorf("the frame %s %.500s%.500s%.500s does not fit ACP: %v", message.Method, message.Params, message.Result, message.Error, err)
		}
	}
}

func (a *Agent) checkFrame(known map[string]*jsonschema.Schema, m fixture.Message) error {
	switch {
	case m.JSONRPC != "2.0":
		return errors.New("it is not JSON-RPC 2.0")
	case m.Error != nil:
		return validate(known["error"], m.Error)
	case m.Method == "":
		// The host answers only these two with a result, and their shapes differ.
		if bytes.HasPrefix(m.Result, []byte(`{"outcome"`)) {
			return validate(known["answer to session/request_permission"], m.Result)
		}
		return validate(known["answer to elicitation/create"], m.Result)
	case m.Method == "session/set_model" && a.listsModels():
		return nil // ACP has dropped it, along with `models`.
	case known[m.Method] == nil:
		return errors.New("there is no such method")
	}
	return validate(known[m.Method], m.Params)
}

// listsModels reports whether the agent's sessions come with the older `models`.
func (a *Agent) listsModels() bool {
	trace, _ := os.ReadFile(a.script.Trace)
	return strings.Contains(a.script.JSON()+string(trace), `"availableModels"`)
}

func validate(schema *jsonschema.Schema, value jsontext.Value) error {
	instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(value))
	if err != nil {
		return fmt.Errorf("it is unreadable: %w", err)
	}
	return schema.Validate(instance)
}

package domain

import (
	"reflect"
	"testing"
)

func TestDecodeChunkKnowsWhatNewRecordWrites(t *testing.T) {
	want := Message{Role: Assistant, MessageID: "msg@4", Content: []Block{Text("a \"line\"\n, é")}, Mode: Append}
	record, err := NewRecord(1, 0, want)
	if got, ok := record.DecodeChunk(); err != nil || !ok || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v, %v", got, ok, err)
	}
}

func FuzzDecodeChunkAgreesWithReflection(f *testing.F) {
	f.Add("user", "m", `"plain"`)
	f.Add("user", "m", `"one"},{"type":"text","text":"two"`)
	f.Add("user", "m", `"text","annotations":"x"`)
	f.Add("user", "m", `"\ud83d"`)
	f.Add("user", `m\u0031`, `""`)
	f.Add(`user","key":"k`, "m", `"text"`)
	f.Fuzz(func(t *testing.T, role, id, text string) {
		record := Record{Type: "message", Event: []byte(`{"type":"message","role":"` + role + `","messageId":"` + id + `","content":[{"type":"text","text":` + text + `}],"mode":"append"}`)}
		want, err := decoders["message"](record.Event)
		if got, ok := record.DecodeChunk(); ok && (err != nil || !reflect.DeepEqual(got, want)) {
			t.Errorf("got %+v, want %+v, %v", got, want, err)
		}
	})
}

package source

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"turnlog/domain"
)

// Line is a line of a file of JSON records. Text lasts until the next line is read.
type Line struct {
	Number int
	Text   []byte
	// Unended is true if the file ends before the line does.
	Unended bool
}

// Damage returns why the line is no JSON object, or nil if it is one. A line
// that is torn is the start of one, and may be completed later.
func (l Line) Damage() (torn bool, cause error) {
	if !bytes.HasPrefix(l.Text, []byte("{")) {
		return false, errors.New("it is not a JSON object")
	}
	var record jsontext.Value
	cause = Decode(l.Text, &record)
	return l.Unended && errors.Is(cause, io.ErrUnexpectedEOF), cause
}

func asText(in io.Reader) io.Reader {
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop))
}

// ReadFile returns the text of a file that holds one record.
func ReadFile(path string) ([]byte, error) {
	return ReadIn(os.DirFS(filepath.Dir(path)), filepath.Base(path))
}

// ReadIn is ReadFile for a name inside a folder.
func ReadIn(folder fs.FS, name string) ([]byte, error) {
	data, err := fs.ReadFile(folder, name)
	if err != nil {
		return nil, err
	}
	data, err = io.ReadAll(asText(bytes.NewReader(data)))
	return withoutNUL(data), err
}

// Companion is ReadFile for a file that says more about a history, and so may be absent.
func Companion(path string) ([]byte, error) {
	text, err := ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

// withoutNUL drops the zeros that a crash leaves around a record, and escapes
// those inside it.
func withoutNUL(text []byte) []byte {
	text = bytes.Trim(text, "\x00 \t\r\n\ufeff")
	if bytes.IndexByte(text, 0) < 0 {
		return text
	}
	return bytes.ReplaceAll(text, []byte{0}, []byte(`\u0000`))
}

// longestLine has room for the largest event of an export. Tests lower it.
var longestLine = domain.MaxEventBytes + 1<<10

var buffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 64<<10) }}

// Lines calls each for every line that is not blank, until it fails. A file
// whose name ends in .zst is decompressed.
func Lines(path string, each func(Line) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	raw, lines := buffers.Get().(*bufio.Reader), buffers.Get().(*bufio.Reader)
	defer buffers.Put(raw)
	defer buffers.Put(lines)
	raw.Reset(file)
	var in io.Reader = raw
	if strings.HasSuffix(path, ".zst") {
		unpacked, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		defer unpacked.Close()
		in = unpacked
	}
	lines.Reset(asText(in))
	// A Scanner would search a long line again from its start after every read.
	var long []byte
	for number := 1; ; {
		text, err := lines.ReadSlice('\n')
		if long != nil || errors.Is(err, bufio.ErrBufferFull) {
			long = append(long, text...)
			text = long
		}
		if len(text) > longestLine {
			return domain.Errorf(domain.LimitExceeded, "line %d is longer than the limit of %d MiB; import a copy of the file without it", number, longestLine>>20)
		}
		ended := errors.Is(err, io.EOF)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		} else if err != nil && !ended {
			return err
		}
		if text = withoutNUL(text); len(text) > 0 {
			if err := each(Line{Number: number, Text: text, Unended: ended}); err != nil {
				return err
			}
		}
		if ended {
			return nil
		}
		number, long = number+1, nil
	}
}

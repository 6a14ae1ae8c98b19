package source

import "fmt"

// Records decodes every line of a program's history and calls read with it. A
// torn last line is left, and any other that is no JSON object is skipped as
// damaged. A file that has records but gave the session no ID is foreign.
func Records[T any](b *Builder, path, program string, read func(record *T, text []byte)) error {
	records := 0
	err := Lines(path, func(line Line) error {
		b.Consumed(len(line.Text))
		switch torn, cause := Record(b, line, read); {
		case torn:
			b.Torn = true
			return nil
		case cause != nil:
			b.Skip(fmt.Sprintf("line %d", line.Number), cause)
		}
		if records++; b.ID == "" && b.bytes > PartBytes && records > 100 {
			return Foreign(program)
		}
		return b.err
	})
	switch {
	case err != nil || b.ID != "" || records == 0:
		return err
	case b.Damaged > 0:
		return fmt.Errorf("%s, or else %w", b.Problem, Foreign(program))
	}
	return Foreign(program)
}

// Record decodes one record and calls read with it, or returns its damage. A
// record in which some field has an unexpected type is read as far as it fits,
// and also kept whole.
func Record[T any](b *Builder, line Line, read func(record *T, text []byte)) (torn bool, damage error) {
	record := new(T)
	if len(line.Text) > 0 && line.Text[0] == '{' && Decode(line.Text, record) == nil {
		read(record, line.Text)
		return false, nil
	}
	if torn, damage = line.Damage(); damage != nil {
		return torn, damage
	}
	record, kept := new(T), b.kept
	DecodeFitting(line.Text, record)
	if read(record, line.Text); b.kept == kept {
		b.KeepTyped(line.Text)
	}
	return false, nil
}

// KeepTyped keeps a record as unknown, under the name in its `type`.
func (b *Builder) KeepTyped(record []byte) {
	var head struct {
		Type string `json:"type"`
	}
	DecodeFitting(record, &head)
	b.Keep(head.Type, record)
}

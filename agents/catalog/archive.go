package catalog

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"turnlog/domain"
)

type limits struct{ bytes, files int64 }

var archiveLimits = limits{bytes: 4 << 30, files: 200_000}

// unpacker writes an archive's files under root, and nowhere else.
type unpacker struct {
	root         *os.Root
	limits, used limits
	links        []string
}

// unpack goes by content, since addresses need not end in an extension. A bare
// executable is saved as program.
func (u *unpacker) unpack(ctx context.Context, file *os.File, program string) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	content := io.NewSectionReader(cancellable{ctx, file}, 0, info.Size())
	head := make([]byte, 512)
	_, _ = content.ReadAt(head, 0) // a short file leaves zeros
	begins := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case begins("PK\x03\x04"):
		err = u.unzip(content)
	case begins("\x1f\x8b"):
		var unzipped io.Reader
		if unzipped, err = gzip.NewReader(content); err == nil {
			err = u.untar(unzipped)
		}
	case begins("BZh"):
		err = u.untar(bzip2.NewReader(content))
	case bytes.HasPrefix(head[257:], []byte("ustar")):
		err = u.untar(content)
	case begins("\x7fELF"), begins("MZ"), begins("\xcf\xfa\xed\xfe"), begins("\xca\xfe\xba\xbe"), begins("#!"):
		err = u.add(program, 0o700, content)
	default:
		return errors.New("the download is not a zip, tar, tar.gz or tar.bz2 archive, nor a program")
	}
	if errors.Is(err, errTooLarge) {
		return domain.Errorf(domain.LimitExceeded, "the archive unpacks to more than the limit of %s or %d files",
			humanize.IBytes(uint64(u.limits.bytes)), u.limits.files)
	}
	if err != nil {
		return fmt.Errorf("the archive cannot be unpacked: %w", err)
	}
	// Where a link leads is known only once the links on its way exist.
	for _, link := range u.links {
		if _, err := u.root.Stat(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("the archive's link %q does not stay inside its folder", link)
		}
	}
	return nil
}

func (u *unpacker) unzip(content *io.SectionReader) error {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return err
	}
	for _, entry := range archive.File {
		data, err := entry.Open()
		if err != nil {
			return err
		}
		mode := entry.Mode()
		if strings.HasSuffix(entry.Name, `\`) {
			mode |= fs.ModeDir
		}
		if err := errors.Join(u.add(entry.Name, mode, data), data.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) untar(content io.Reader) error {
	archive := tar.NewReader(content)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// The compression's own checksum comes after the last file.
			_, err = copyAtMost(io.Discard, content, u.limits.bytes-u.used.bytes)
			return err
		}
		if err != nil {
			return err
		}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader:
		case tar.TypeLink:
			err = u.addHardLink(header.Name, header.Linkname)
		case tar.TypeSymlink:
			err = u.add(header.Name, fs.ModeSymlink, strings.NewReader(header.Linkname))
		default:
			err = u.add(header.Name, header.FileInfo().Mode(), archive)
		}
		if err != nil {
			return err
		}
	}
}

// add makes a folder, a file, or a symbolic link whose target is content.
func (u *unpacker) add(name string, mode fs.FileMode, content io.Reader) error {
	name, err := u.prepare(name)
	if err != nil {
		return err
	}
	switch mode.Type() {
	case fs.ModeDir:
		return u.root.MkdirAll(name, 0o700)
	case fs.ModeSymlink:
		var target strings.Builder
		if _, err := copyAtMost(&target, content, 4096); err != nil {
			return err
		}
		u.links = append(u.links, name)
		return u.root.Symlink(target.String(), name)
	case 0:
		file, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600|mode&0o100)
		if err != nil {
			return err
		}
		n, err := copyAtMost(file, content, u.limits.bytes-u.used.bytes)
		u.used.bytes += n
		return errors.Join(err, file.Close())
	default:
		return fmt.Errorf("%q is a device, pipe or socket", name)
	}
}

func (u *unpacker) addHardLink(name, target string) error {
	name, err := u.prepare(name)
	if err != nil {
		return err
	}
	if target, err = localName(target); err != nil {
		return err
	}
	u.links = append(u.links, name) // its target may be a symbolic link
	return u.root.Link(target, name)
}

// prepare counts an entry, makes its folder and returns its name on this system.
func (u *unpacker) prepare(name string) (string, error) {
	if u.used.files++; u.used.files > u.limits.files {
		return "", errTooLarge
	}
	name, err := localName(name)
	if err != nil {
		return "", err
	}
	return name, u.root.MkdirAll(filepath.Dir(name), 0o700)
}

// localName takes either kind of slash, as archives from Windows need.
func localName(name string) (string, error) {
	local, err := filepath.Localize(path.Clean(strings.ReplaceAll(name, `\`, "/")))
	if err != nil {
		return "", fmt.Errorf("%q is outside the agent's folder", name)
	}
	return local, nil
}

// cancellable fails to read once ctx is done.
type cancellable struct {
	ctx  context.Context
	file io.ReaderAt
}

func (c cancellable) ReadAt(p []byte, offset int64) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.file.ReadAt(p, offset)
}

package catalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/dustin/go-humanize"

	"turnlog/domain"
)

const (
	// stallTimeout ends a download that receives nothing. A slow one goes on.
	stallTimeout     = time.Minute
	progressInterval = 100 * time.Millisecond
)

var client = &http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
	if via[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return errors.New("it redirects from https to an unencrypted address")
	}
	if len(via) >= 10 {
		return errors.New("it redirects too often")
	}
	return nil
}}

// download copies at most limit bytes from address to dst.
func download(ctx context.Context, address string, dst io.Writer, limit int64, progress func(done, total int64)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("the server sent nothing for %s", stallTimeout)) })
	defer stall.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	// Otherwise a .tar.gz sent with a Content-Encoding arrives unpacked, and
	// fails its checksum.
	request.Header.Set("Accept-Encoding", "identity")
	request.Close = true
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %d %s", request.URL.Redacted(), response.StatusCode, http.StatusText(response.StatusCode))
	}
	tooLarge := domain.Errorf(domain.LimitExceeded, "the download is larger than the limit of %s", humanize.IBytes(uint64(limit)))
	if response.ContentLength > limit {
		return tooLarge
	}

	total := max(0, response.ContentLength)
	var done int64
	progress(0, total)
	reported := time.Now()
	_, err = copyAtMost(io.MultiWriter(dst, observer(func(n int) {
		stall.Reset(stallTimeout)
		done += int64(n)
		if time.Since(reported) >= progressInterval {
			progress(done, total)
			reported = time.Now()
		}
	})), response.Body, limit)
	if errors.Is(err, errTooLarge) {
		return tooLarge
	}
	if err != nil {
		return fmt.Errorf("the download broke off: %w", err)
	}
	progress(done, total)
	return nil
}

// observer is a Writer that is told only how much was written.
type observer func(n int)

func (o observer) Write(p []byte) (int, error) {
	o(len(p))
	return len(p), nil
}

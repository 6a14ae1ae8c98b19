package panel

import (
	"embed"
	"io/fs"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzhttp"
)

//go:embed dist
var embedded embed.FS

// build is the root of the built app. Sub fails only on a malformed name.
var build, _ = fs.Sub(embedded, "dist")

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; " +
	"img-src 'self' data:; media-src data:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// Handler serves the panel's files, compressed. Those under /assets/ carry a
// hash in their names and may be cached for good; the others are fetched anew.
func Handler() http.Handler {
	files := http.FileServerFS(build)
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentSecurityPolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("X-DNS-Prefetch-Control", "off")

		switch path := r.URL.Path; {
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			header.Set("Allow", "GET, HEAD")
			http.Error(w, "The panel's files are read-only.", http.StatusMethodNotAllowed)
			return
		case path != "/" && strings.HasSuffix(path, "/"):
			http.NotFound(w, r)
			return
		case strings.HasPrefix(path, "/assets/"):
			header.Set("Cache-Control", "public, max-age=31536000, immutable")
		default:
			header.Set("Cache-Control", "no-cache")
		}
		files.ServeHTTP(w, r)
	}))
}

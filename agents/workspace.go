package agents

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"turnlog/domain"
)

func (h *Host) defaultFolder(profile domain.Profile) string {
	if profile.DefaultCwd != "" {
		return profile.DefaultCwd
	}
	if _, err := h.checkFolder(h.config.Cwd); err != nil && h.config.WorkspaceRoot != "" {
		return h.config.WorkspaceRoot
	}
	return h.config.Cwd
}

// standIn returns the folder for a session whose own is not on this machine.
// A background server's folder is nowhere that the user expects an agent to work.
func (h *Host) standIn(profile domain.Profile, brought *environment) string {
	if brought != nil {
		if folder, err := h.checkFolder(brought.folder); err == nil {
			return folder
		}
	}
	return h.defaultFolder(profile)
}

// checkFolder returns a folder's clean path, if it exists and may be used.
func (h *Host) checkFolder(folder string) (string, error) {
	if !filepath.IsAbs(folder) {
		return "", domain.Errorf(domain.InvalidParams, "the folder %q must be given as an absolute path", folder)
	}
	// What is checked is what the agent gets: the clean path, in which no ".." follows a link.
	folder = filepath.Clean(folder)
	resolved, err := filepath.EvalSymlinks(folder)
	if root := h.config.WorkspaceRoot; root != "" {
		realRoot, rootErr := filepath.EvalSymlinks(root)
		if rootErr != nil || (err == nil && !within(realRoot, resolved)) || (err != nil && !within(root, folder)) {
			return "", domain.Errorf(domain.PermissionDenied, "%s is outside the workspace root %s; choose a folder inside it", folder, root)
		}
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return "", domain.Errorf(domain.InvalidParams, "there is no folder %s; create it, or choose another", folder)
	}
	return folder, nil
}

func within(root, folder string) bool {
	relative, err := filepath.Rel(root, folder)
	return err == nil && filepath.IsLocal(relative)
}

// Folders lists the folders inside one, by default the folder for new sessions.
func (h *Host) Folders(folder string) (domain.Folders, error) {
	folder, err := h.checkFolder(cmp.Or(folder, h.defaultFolder(domain.Profile{})))
	if err != nil {
		return domain.Folders{}, err
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return domain.Folders{}, domain.Errorf(domain.PermissionDenied, "cannot list the folder: %v; choose another", err)
	}
	listing := domain.Folders{Path: folder}
	if parent, err := h.checkFolder(filepath.Dir(folder)); err == nil && parent != folder {
		listing.Parent = parent
	}
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 {
			if _, err := h.checkFolder(filepath.Join(folder, entry.Name())); err != nil {
				continue
			}
		} else if !entry.IsDir() {
			continue
		}
		listing.Folders = append(listing.Folders, entry.Name())
	}
	return listing, nil
}

// Files finds files under a session's folder whose path holds the query's
// characters in order. Matches in a file's name come first.
func (h *Host) Files(ctx context.Context, sessionID, query string, limit int) (files []domain.WorkspaceFile, err error) {
	var folder string
	if err := h.locked(ctx, sessionID, func(s *session) error { folder = s.state.Cwd; return nil }); err != nil {
		return nil, err
	}
	if folder, err = h.checkFolder(cmp.Or(folder, h.defaultFolder(domain.Profile{}))); err != nil {
		return nil, err
	}
	type match struct {
		rank int
		name string
	}
	var matches []match
	query = strings.ToLower(query)
	for _, name := range filesIn(ctx, folder) {
		if rank := matchRank(strings.ToLower(name), query); rank >= 0 {
			matches = append(matches, match{rank, name})
		}
	}
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(a.rank-b.rank, len(a.name)-len(b.name), strings.Compare(a.name, b.name))
	})
	const defaultLimit = 20
	for _, m := range matches[:min(len(matches), cmp.Or(max(limit, 0), defaultLimit))] {
		uri := url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(folder), m.name)}
		files = append(files, domain.WorkspaceFile{Path: m.name, URI: uri.String()})
	}
	return files, nil
}

// matchRank is lower for a better match, and negative for none.
func matchRank(name, query string) int {
	switch base := path.Base(name); {
	case strings.HasPrefix(base, query):
		return 0
	case strings.Contains(base, query):
		return 1
	case strings.Contains(name, query):
		return 2
	}
	for _, character := range query {
		var found bool
		if _, name, found = strings.Cut(name, string(character)); !found {
			return -1
		}
	}
	return 3
}

// mostEntries bounds the walk of a folder that is no repository, such as a home folder.
const mostEntries = 50_000

// filesIn lists a folder's files with slashes: those that git does not ignore,
// or outside a repository, the nearest that are not hidden or dependencies.
func filesIn(ctx context.Context, folder string) (names []string) {
	// A repository's own config could name a program as its fsmonitor.
	git := exec.CommandContext(ctx, "git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate")
	git.Dir = folder
	if listed, err := git.Output(); err == nil && len(listed) > 0 {
		return strings.Split(string(bytes.TrimSuffix(listed, []byte{0})), "\x00")
	}
	for queue := []string{"."}; len(queue) > 0 && len(names)+len(queue) < mostEntries && ctx.Err() == nil; queue = queue[1:] {
		// A folder that cannot be read has nothing to offer.
		entries, _ := os.ReadDir(filepath.Join(folder, queue[0]))
		for _, entry := range entries {
			if name := path.Join(queue[0], entry.Name()); !entry.IsDir() {
				names = append(names, name)
			} else if !strings.HasPrefix(entry.Name(), ".") && entry.Name() != "node_modules" {
				queue = append(queue, name)
			}
		}
	}
	return names
}

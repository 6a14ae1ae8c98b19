package domain

// ImportRequest says which histories to import. With no Kind, it means every
// program's usual folder.
type ImportRequest struct {
	Kind string `json:"kind,omitzero"`
	// Path is that program's data folder, or one file in it.
	Path string `json:"path,omitzero"`
	// Since keeps the sessions that were active then or later. They are imported whole.
	Since Time `json:"since,omitzero"`
	// Cwd keeps the sessions of that folder and those under it.
	Cwd    string `json:"cwd,omitzero"`
	DryRun bool   `json:"dryRun,omitzero"`
}

// ImportReport is what an import did, or in a dry run would do.
type ImportReport struct {
	Sources []ImportedSource `json:"sources"`
}

// ImportedSource is the part of a report that is about one program's folder.
type ImportedSource struct {
	Kind string `json:"kind"`
	Path string `json:"path"`
	// Sessions counts those that were created or extended.
	Sessions  int `json:"sessions"`
	Turns     int `json:"turns"`
	Events    int `json:"events"`
	Unchanged int `json:"unchanged"`
	Deleted   int `json:"deleted"`
	// Waiting counts the sessions with a turn that may still be running, which
	// a later import adds.
	Waiting  int             `json:"waiting"`
	Problems []ImportProblem `json:"problems"`
}

// ImportProblem names a file that could not be read, wholly or in part.
type ImportProblem struct {
	Path    string `json:"path"`
	Message string `json:"message"`
}

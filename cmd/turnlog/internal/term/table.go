package term

import (
	"strings"

	"github.com/rivo/uniseg"
)

// Table writes rows in aligned columns, with the last cut to the terminal's
// width. In a pipe the cells are whole and separated by tabs, with no header.
func (p *Printer) Table(header []string, rows [][]string) {
	for _, row := range rows {
		for i, cell := range row {
			row[i] = OneLine(cell)
		}
	}
	if !p.IsTerminal() {
		for _, row := range rows {
			p.Line(Plain, "%s", strings.Join(row, "\t"))
		}
		return
	}
	if len(rows) == 0 {
		return
	}
	rows = append([][]string{header}, rows...)
	last := len(header) - 1
	widths := make([]int, last)
	for _, row := range rows {
		for i, cell := range row[:last] {
			widths[i] = max(widths[i], uniseg.StringWidth(cell))
		}
	}
	style := Dim
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row[:last] {
			line.WriteString(cell + strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell)+2))
		}
		const narrowest = 20
		line.WriteString(fit(row[last], max(narrowest, p.width-uniseg.StringWidth(line.String()))))
		p.Line(style, "%s", strings.TrimRight(line.String(), " "))
		style = Plain
	}
}

// fit cuts text to a number of columns.
func fit(text string, columns int) string {
	used, keep := 0, 0
	for clusters := uniseg.NewGraphemes(text); clusters.Next(); {
		if used += clusters.Width(); used > columns {
			return text[:keep] + "…"
		} else if used < columns {
			_, keep = clusters.Positions()
		}
	}
	return text
}

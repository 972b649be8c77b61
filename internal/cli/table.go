package cli

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// maxCellWidth keeps one long name from pushing every row's last column away.
const maxCellWidth = 48

// printTable writes rows in aligned columns under an indent. On a terminal
// each row is cut to fit one line.
func (a *app) printTable(indent string, rows [][]string) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row[:len(row)-1] {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], min(ansi.StringWidth(cell), maxCellWidth))
		}
	}

	var out strings.Builder
	columns := a.width()
	for _, row := range rows {
		var line strings.Builder
		line.WriteString(indent)
		for i, cell := range row[:len(row)-1] {
			line.WriteString(cell + strings.Repeat(" ", 2+max(0, widths[i]-ansi.StringWidth(cell))))
		}
		text := strings.TrimRight(line.String()+row[len(row)-1], " ")
		if columns > 0 {
			text = ansi.Truncate(text, columns, "…")
		}
		out.WriteString(text + "\n")
	}
	a.printf("%s", out.String())
}

// cell makes someone else's text fit for one cell of a table.
func cell(text string) string { return strings.Join(strings.Fields(printable(text)), " ") }

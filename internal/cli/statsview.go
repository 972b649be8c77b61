package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/skillgate/skillgate/internal/core/usage"
	"github.com/skillgate/skillgate/internal/format/plain"
)

const statsColumns = 80

// A statsView prints a report.
type statsView struct {
	*app
	usage.Report
	colors  palette
	columns int
}

func (a *app) printStats(report usage.Report) {
	v := statsView{a, report, paletteFor(a.stdout), min(cmp.Or(a.width(), statsColumns), statsColumns)}
	period := "the last " + plain.Count(v.Days, "day")
	if v.ActiveDays == 0 {
		v.paragraph("", "Nothing was used in "+period+". The record fills as your agent works through the gateway; `skillgate status` shows whether it is set up.")
		return
	}
	v.printf("%s\n", v.colors.bold("Used in "+period))
	v.printUses()
	v.printUnused()
	v.printDeadEnds()
	v.printSaving()
	v.printAdvice()
}

func (v statsView) heading(title string) { v.printf("\n%s\n", v.colors.bold(title)) }

// paragraph prints text under an indent, wrapped to fit.
func (v statsView) paragraph(indent, text string) {
	v.printf("%s%s\n", indent, wrapWords(printable(text), v.columns-len(indent), indent))
}

func (v statsView) printUses() {
	if len(v.Used) == 0 {
		v.paragraph("  ", "No tool or skill.")
		return
	}
	const figures = "%7s %6s %7s %7s %7s"
	const figuresWidth, barWidth = 38, 8
	nameWidth := 0
	for _, use := range v.Used {
		nameWidth = max(nameWidth, ansi.StringWidth(useLabel(use)))
	}
	hasBars := isTerminal(v.stdout)
	if hasBars {
		nameWidth = min(nameWidth, max(barWidth, v.columns-len("  ")-figuresWidth-barWidth-1))
	}

	v.printf("  %*s%s\n", nameWidth, "", v.colors.dim(fmt.Sprintf(figures, "uses", "errors", "time", "size", "largest")))
	for _, use := range v.Used {
		name := shortenMiddle(useLabel(use), nameWidth)
		uses := int64(max(1, use.Uses))
		row := name + strings.Repeat(" ", nameWidth-ansi.StringWidth(name)) + fmt.Sprintf(figures,
			strconv.Itoa(use.Uses), strconv.Itoa(use.Errors), roughTime(use.Milliseconds/uses), roughSize(use.Bytes/uses), roughSize(use.Largest))
		if hasBars {
			row += " " + v.colors.good(bar(use.Uses, v.Used[0].Uses, barWidth))
		}
		v.printf("  %s\n", row)
	}
	v.printf("  %s\n", v.colors.dim("Time and size are means."))
}

func useLabel(use usage.Use) string {
	if use.Kind == usage.Skill {
		return "/" + cell(use.Name)
	}
	return cell(use.Name)
}

// shortenMiddle keeps a name's end, which tells a server's tools apart.
func shortenMiddle(name string, width int) string {
	over := ansi.StringWidth(name) - width
	if over <= 0 {
		return name
	}
	start := ansi.Truncate(name, width/4, "")
	return ansi.Truncate(start+ansi.TruncateLeft(name, ansi.StringWidth(start)+over+1, "…"), width, "")
}

// bar draws a share of the whole in eighths of a column.
func bar(part, whole, width int) string {
	eighths := max(1, 8*width*part/max(1, whole))
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

func roughTime(milliseconds int64) string {
	if milliseconds < 1000 {
		return fmt.Sprintf("%d ms", milliseconds)
	}
	return fmt.Sprintf("%.3g s", min(999, float64(milliseconds)/1000))
}

func roughSize(bytes int64) string {
	size := float64(bytes)
	for _, unit := range []string{"B", "kB", "MB"} {
		if max(size, -size) < 999.5 {
			return fmt.Sprintf("%.3g %s", size, unit)
		}
		size /= 1000
	}
	return fmt.Sprintf("%.1f GB", size)
}

func (v statsView) printUnused() {
	if len(v.Unused) == 0 {
		return
	}
	v.heading("Never used")
	for _, server := range slices.Sorted(maps.Keys(v.UnusedGroups)) {
		group := v.UnusedGroups[server]
		if len(group.Unused) == 0 {
			continue
		}
		var names []string
		for _, name := range group.Unused {
			names = append(names, strings.TrimPrefix(name, server+"__"))
		}
		line := fmt.Sprintf("%s, %d of %d: %s", cmp.Or(server, "skills"), len(group.Unused), group.Offered, strings.Join(names, ", "))
		v.printf("  %s\n", ansi.Truncate(cell(line), v.columns-len("  "), "…"))
	}
}

func (v statsView) printDeadEnds() {
	const shown = 8
	if len(v.DeadEnds) > 0 {
		v.heading("Searches that led nowhere")
	}
	for _, query := range v.DeadEnds[:min(len(v.DeadEnds), shown)] {
		v.paragraph("  ", query)
	}
	if more := len(v.DeadEnds) - shown; more > 0 {
		v.paragraph("  ", fmt.Sprintf("and %d more, which --json lists", more))
	}
}

func (v statsView) printSaving() {
	if v.Hints.Shown > 0 {
		v.heading("Hints")
		v.paragraph("  ", fmt.Sprintf("%s got one, and the model took %d (%d%%).",
			plain.Count(v.Hints.Shown, "prompt"), v.Hints.Taken, 100*v.Hints.Taken/v.Hints.Shown))
	}
	if v.Saved == (usage.Saving{}) {
		return
	}
	v.heading("Context saved: " + roughSize(v.Saved.Total))
	v.printf("  %8s  of tools and skills, hidden in %s\n", roughSize(v.Saved.AtRest), plain.Count(v.Saved.Conversations, "conversation"))
	v.printf("  %8s  of large results, kept aside\n", roughSize(v.Saved.Results))
	v.printf("  %8s  for hints, searches and schemas\n", roughSize(v.Saved.Lookups))
}

func (v statsView) printAdvice() {
	v.heading("What to do")
	if len(v.Advice) == 0 {
		v.paragraph("  ", "Nothing so far.")
	}
	for _, advice := range v.Advice {
		v.paragraph("  ", advice.Why)
		v.paragraph("    ", advice.Do)
	}
}

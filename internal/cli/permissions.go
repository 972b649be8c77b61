package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/hosts"
)

// verdicts are the lists of rules, the one that wins first.
var verdicts = []policy.Verdict{policy.Deny, policy.Ask, policy.Allow}

func permissionsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "permissions",
		Short: "Show and edit the rules, or see which one decides",
		Long: "Show and edit Skillgate's rules. Deny beats ask, which beats allow. A host's own\n" +
			"rules hold as well, and the stricter verdict wins. Running gateways follow each change.\n\n" +
			"A pattern is a tool's name from `skillgate list`, where * is any text.",
		Example: `  skillgate permissions
  skillgate permissions deny 'files__move_*'
  skillgate permissions why files__move_file
  skillgate permissions remove 'files__move_*'`,
		Args: cobra.NoArgs,
	}
	m := newManager(a, cmd)
	cmd.RunE = func(*cobra.Command, []string) error { return m.showRules() }
	cmd.AddCommand(
		m.ruleCommand(policy.Allow, "Let tools run unasked"),
		m.ruleCommand(policy.Ask, "Ask before tools run"),
		m.ruleCommand(policy.Deny, "Refuse tools, and hide them"),
		&cobra.Command{
			Use:     "remove PATTERN...",
			Aliases: []string{"rm"},
			Short:   "Delete rules",
			Example: "  skillgate permissions remove 'files__move_*'",
			Args:    cobra.MinimumNArgs(1),
			RunE:    func(cmd *cobra.Command, args []string) error { return m.removeRules(cmd.Context(), args) },
		},
		whyCommand(m),
	)
	return cmd
}

func (m *manager) ruleCommand(verdict policy.Verdict, short string) *cobra.Command {
	return &cobra.Command{
		Use:   string(verdict) + " PATTERN...",
		Short: short,
		Example: fmt.Sprintf(`  skillgate permissions %s files__write_file
  skillgate permissions %[1]s 'files__*' --project`, verdict),
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: m.completeNames("tool"),
		RunE: func(cmd *cobra.Command, patterns []string) error {
			for _, pattern := range patterns {
				if _, err := policy.ToolOf(pattern); err != nil {
					return usageError{err}
				}
			}
			return m.addRules(cmd.Context(), verdict, patterns)
		},
	}
}

// addRules puts patterns into one list, and takes them out of the scope's others.
func (m *manager) addRules(ctx context.Context, verdict policy.Verdict, patterns []string) error {
	c, err := hosts.Load(m.view())
	if err != nil {
		return err
	}
	target, err := m.target(c)
	if err != nil {
		return err
	}
	effects := make([]ruleEffect, len(patterns))
	var changes []change
	for i, pattern := range patterns {
		isNew := !slices.ContainsFunc(c.Rules, func(rule config.Rule) bool { return rule.Pattern == pattern })
		effects[i] = ruleEffect{verdict: verdict, pattern: pattern, isNew: isNew, tools: map[string]bool{}}
		changes = append(changes, changeAt(target, string(verdict), pattern))
	}

	// A rule can hide tools or bring them back, so they are looked for before and after.
	if err := m.survey(ctx, effects); err != nil {
		return err
	}
	err = c.Edit(ctx, target.File, func(e *config.Editor) error {
		for _, pattern := range patterns {
			e.SetRule(target.Scope, verdict, pattern)
		}
		return nil
	})
	if err != nil {
		return err
	}
	m.notef("Added to %q in %s.", verdict, placeOf(target))
	for _, rule := range c.Rules {
		here := rule.File == target.File && slices.Equal(rule.Scope, target.Scope)
		if here && rule.Verdict != verdict && slices.Contains(patterns, rule.Pattern) {
			m.notef("%s is no longer under %q there.", rule.Pattern, rule.Verdict)
		}
	}
	if isUser := func(name string) bool { return strings.EqualFold(name, c.User) }; c.User != "" && !slices.ContainsFunc(c.Users, isUser) {
		m.notef("That is the first setting for %s. It applies to a token of just that name; see `skillgate token list`.", c.User)
	}

	_, counts, err := m.reload(target.File)
	if err == nil && counts {
		err = m.noteEffects(ctx, effects)
	}
	if err != nil {
		return err
	}
	return m.printChanges(changes)
}

// rulesIn returns the rules of every view, each once.
func rulesIn(configs []*config.Config) []config.Rule {
	var rules []config.Rule
	seen := map[string]bool{}
	for _, c := range configs {
		for _, rule := range c.Rules {
			identity := fmt.Sprint(rule.File, rule.Scope, rule.Verdict, rule.Pattern)
			if !seen[identity] {
				seen[identity] = true
				rules = append(rules, rule)
			}
		}
	}
	slices.SortStableFunc(rules, func(a, b config.Rule) int {
		return slices.Index(verdicts, a.Verdict) - slices.Index(verdicts, b.Verdict)
	})
	return rules
}

func (m *manager) removeRules(ctx context.Context, patterns []string) error {
	configs, err := m.configs()
	if err != nil {
		return err
	}
	c := configs[0]
	rules := slices.DeleteFunc(rulesIn(configs), func(rule config.Rule) bool {
		return !slices.Contains(patterns, rule.Pattern) || !m.means(c, rule.Origin)
	})
	for _, pattern := range patterns {
		if !slices.ContainsFunc(rules, func(rule config.Rule) bool { return rule.Pattern == pattern }) {
			return fmt.Errorf("there is no rule %q here; `skillgate permissions` shows each with its scope", pattern)
		}
	}

	var changes []change
	for _, rule := range rules {
		if rule.Line == 0 {
			return fmt.Errorf("%q is from an earlier version of %s, and holds until `skillgate trust`", rule.Pattern, rule.Origin)
		}
		if err := c.Edit(ctx, rule.File, func(e *config.Editor) error { return e.RemoveRule(rule.Scope, rule.Verdict, rule.Pattern) }); err != nil {
			return err
		}
		changes = append(changes, changeAt(rule.Origin, "remove", rule.Pattern))
		m.notef("%s is removed from %q in %s.", rule.Pattern, rule.Verdict, placeOf(rule.Origin))
	}
	return m.printChanges(changes)
}

type listedRule struct {
	policy.Ruling
	Scope string `json:"scope"`
}

func (m *manager) showRules() error {
	configs, err := m.configs()
	if err != nil {
		return err
	}
	m.noteUntrusted(configs[0])
	colors := paletteFor(m.stdout)
	var rules []listedRule
	var rows [][]string
	for _, rule := range rulesIn(configs) {
		scope := scopeLabel(rule.Origin)
		rules = append(rules, listedRule{policy.Ruling{Verdict: rule.Verdict, Rule: rule.Pattern, File: rule.File, Line: rule.Line}, scope})
		rows = append(rows, []string{colors.verdict(rule.Verdict), cell(rule.Pattern), scope, colors.dim(cell(rule.String()))})
	}
	var hostNames []string
	for _, c := range configs {
		row := []string{colors.verdict(c.DefaultRuling().Verdict), "(any other tool)", "", ""}
		if origin := c.DefaultRule.Origin; origin.File != "" {
			row[2], row[3] = scopeLabel(origin), colors.dim(cell(origin.String()))
		}
		if !slices.ContainsFunc(rows, func(other []string) bool { return slices.Equal(row, other) }) {
			rows = append(rows, row)
		}
		hostNames = append(hostNames, c.Host)
	}
	if m.json {
		return m.printJSON(map[string]any{"rules": orEmpty(rules), "default": configs[0].DefaultRuling().Verdict})
	}
	m.printTable("", rows)
	if names := strings.Join(hostNames, " and "); names != "" {
		m.notef("The rules of %s hold as well; `skillgate permissions why NAME` reads them too.", names)
	}
	return nil
}

func (p palette) verdict(v policy.Verdict) string {
	switch v {
	case policy.Deny:
		return p.bad(string(v))
	case policy.Ask:
		return p.warn(string(v))
	}
	return p.good(string(v))
}

package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/skillgate/skillgate/internal/core/policy"
)

// A Rule is one pattern of "permissions", and where it stands.
type Rule struct {
	Origin
	Verdict policy.Verdict
	Pattern string
}

// alone returns permissions that hold nothing but the rule.
func (r Rule) alone() policy.Rules {
	patterns := []string{r.Pattern}
	switch r.Verdict {
	case policy.Deny:
		return policy.Rules{Deny: patterns}
	case policy.Ask:
		return policy.Rules{Ask: patterns}
	}
	return policy.Rules{Allow: patterns}
}

// Ruling is Permissions.Decide with the rule that decides. Its verdict is empty
// if no rule names the use; see [Config.DefaultRuling].
func (c *Config) Ruling(use policy.Use) policy.Ruling {
	verdict := c.Permissions.Decide(use)
	if verdict == "" {
		return policy.Ruling{}
	}
	for _, rule := range c.Rules {
		if rule.Verdict == verdict && rule.alone().Decide(use) == verdict {
			return policy.Ruling{Verdict: verdict, Rule: rule.Pattern, File: rule.File, Line: rule.Line}
		}
	}
	return policy.Ruling{Verdict: verdict, Rule: "several rules together"}
}

// DefaultRuleName is the rule in a ruling by Skillgate's own default.
const DefaultRuleName = "the default"

// DefaultRuling returns the ruling on a server's tool that no rule names.
func (c *Config) DefaultRuling() policy.Ruling {
	return policy.Ruling{
		Verdict: cmp.Or(c.Permissions.Default, policy.Allow), Rule: DefaultRuleName,
		File: c.DefaultRule.File, Line: c.DefaultRule.Line, ByDefault: true,
	}
}

func (r scope) permissions(v hujson.Value) error {
	return r.object(v, r.permissionSettings(), func(string, hujson.Value) error {
		// A misspelt "deny" must not allow what it names.
		return errors.New("is not one of allow, ask, deny, default, native and trustHints")
	})
}

func (r scope) permissionSettings() fields {
	c := r.config
	return fields{
		"allow":      r.rules(policy.Allow, &c.Permissions.Allow),
		"ask":        r.rules(policy.Ask, &c.Permissions.Ask),
		"deny":       r.rules(policy.Deny, &c.Permissions.Deny),
		"default":    r.defaultRule,
		"native":     list(&c.NativeOnly),
		"trustHints": boolean(&c.TrustHints),
	}
}

// rules adds to one of the lists of patterns.
func (r scope) rules(verdict policy.Verdict, all *[]string) setter {
	return func(v hujson.Value) error {
		var patterns []string
		if err := list(&patterns)(v); err != nil {
			return err
		}
		for i, pattern := range patterns {
			element := v.Value.(*hujson.Array).Elements[i]
			if _, err := policy.ToolOf(pattern); err != nil {
				return &lineError{r.path, r.line(element), err}
			}
			r.config.Rules = append(r.config.Rules, Rule{r.origin(element), verdict, pattern})
		}
		*all = append(*all, patterns...)
		return nil
	}
}

// defaultRule keeps the strictest default of all scopes.
func (r scope) defaultRule(v hujson.Value) error {
	var typed string
	if err := text(&typed)(v); err != nil {
		return err
	}
	verdict := policy.Verdict(strings.ToLower(strings.TrimSpace(typed)))
	if (policy.Rules{Default: verdict}).Validate() != nil {
		return fmt.Errorf("is %q; use allow, ask or deny", typed)
	}
	if c := r.config; policy.Stricter(c.Permissions.Default, verdict) != c.Permissions.Default {
		c.Permissions.Default = verdict
		c.DefaultRule = Rule{Origin: r.origin(v), Verdict: verdict}
	}
	return nil
}

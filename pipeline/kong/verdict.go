package kong

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kicdump/kicdump/pipeline/kong/internal/syntax"
)

// The router flavours of Kong.
const (
	Traditional           = "traditional"
	TraditionalCompatible = "traditional_compatible"
	Expressions           = "expressions"
)

// A Gateway stands in for a Kong, to give its verdict on entities.
type Gateway struct {
	Schemas      Schemas
	RouterFlavor string
	Now          time.Time
	HasDatabase  bool
	// SharedDicts are those that it declares besides its own. It is nil if they are not known.
	SharedDicts []string

	screen *screen
}

// ForMany returns the same gateway, made faster for many entities and no longer safe for concurrent use.
func (g Gateway) ForMany() Gateway {
	g.screen = &screen{plans: map[*Field][]screenedField{}, passed: map[shape]bool{}}
	return g
}

// Problems lists what Kong has against an entity, seen alone. An entity without a schema has none.
func (g Gateway) Problems(e *Entity) []Problem {
	schema := g.Schemas.Entity(e.Type)
	if schema == nil {
		return nil
	}
	var problems []Problem
	switch value := e.Value.(type) {
	case *Route:
		// The built-in schema is of the router that has neither of these.
		problems = g.screen.problems(schema, e, "expression", "priority")
		return append(problems, g.routeProblems(value, problems)...)
	case *Plugin:
		if g.Schemas.enterprise.minor != 0 && g.Schemas.Plugins[value.Name] == nil {
			return g.enterprisePluginProblems(value, e)
		}
		return g.pluginProblems(value, schema, e.Fields(), e.Parent)
	case *Vault:
		problems = g.screen.problems(schema, e, "config")
		if g.Schemas.enterprise.minor != 0 {
			return problems // The schemas of its vaults are not published, and even env has more fields.
		}
		return append(problems, vaultProblems(value)...)
	case *Credential:
		// ttl is an option, and not in the schema.
		return append(g.screen.problems(schema, e, "ttl"), credentialProblems(value)...)
	case *Certificate:
		problems = certificateProblems(value)
	case *CACertificate:
		problems = caProblems(value, g.Now)
	}
	return append(g.screen.problems(schema, e), problems...)
}

func (f *Field) problems(record map[string]any) []Problem {
	var problems []Problem
	loaded := f.loadRecord(record, "", &problems)
	return append(problems, f.checkRecord(loaded, "")...)
}

func without(fields map[string]any, names ...string) map[string]any {
	rest := maps.Clone(fields)
	for _, name := range names {
		delete(rest, name)
	}
	return rest
}

func (g Gateway) pluginProblems(p *Plugin, common *Field, fields map[string]any, parent *Entity) []Problem {
	own := g.Schemas.Plugin(p.Name)
	if own == nil {
		return common.problems(without(fields, "config", "protocols"))
	}
	if parent != nil {
		fields[Singular(parent.Type)] = parent.Name
	}
	// A plugin's own fields replace the common ones of the same name.
	merged := Field{Fields: slices.Clone(own.Fields)}
	merged.EntityChecks = own.EntityChecks
	for _, member := range common.Fields {
		if own.Fields.Named(member.Name) == nil {
			merged.Fields = append(merged.Fields, member)
		}
	}
	if _, given := fields["config"]; !given {
		fields["config"] = map[string]any{}
	}

	var problems []Problem
	loaded := merged.loadRecord(fields, "", &problems)
	problems = append(problems, merged.checkRecord(loaded, "")...)
	for i, problem := range problems {
		isScope := slices.Contains([]string{"consumer", "route", "service", "consumer_group"}, problem.Field)
		if isScope && problem.Choices == nil {
			problems[i].Message = "must not be set: this plugin cannot be applied to a " + problem.Field
		}
	}
	isPublished := g.Schemas.enterprise.minor != 0 && g.Schemas.Plugins[p.Name] == nil
	config, _ := loaded["config"].(map[string]any)
	if !isPublished {
		inLua := g.settingsProblems(p.Name, config)
		if rule := pluginRules[p.Name]; rule != nil {
			inLua = append(rule(config), inLua...)
		}
		for _, problem := range inLua {
			problems = append(problems, problem.below("config"))
		}
	}
	// The built-in schemas are those of a Kong without a database.
	return slices.DeleteFunc(problems, func(problem Problem) bool {
		return g.HasDatabase && problem.Field == "config.policy" && problem.Value == "cluster"
	})
}

// enterprisePluginProblems goes by the published schema. That shows no rule across fields and no pattern, so
// for a plugin that both editions have it goes on to those of open-source Kong, which are likely and not certain.
func (g Gateway) enterprisePluginProblems(p *Plugin, e *Entity) []Problem {
	problems := g.pluginProblems(p, g.Schemas.Entity("plugins"), e.Fields(), e.Parent)
	for i, problem := range problems {
		problems[i].Published = !problem.Later && !g.Schemas.enterprise.newer
		if g.Schemas.enterprise.newer {
			problems[i].Basis = fmt.Sprint("Kong Enterprise 3.", NewestEnterprise)
		}
	}
	hasGoneItsOwnWay := strings.HasPrefix(p.Name, "ai-") || p.Name == "opentelemetry"
	if len(problems) > 0 || g.Schemas.Plugin(p.Name) == nil || hasGoneItsOwnWay {
		return problems
	}
	openSource := Gateway{HasDatabase: g.HasDatabase, SharedDicts: g.SharedDicts}.
		pluginProblems(p, builtIn("entities/plugins"), e.Fields(), nil)
	return slices.DeleteFunc(openSource, func(problem Problem) bool {
		text, _ := problem.Value.(string)
		isOfShape := problem.Choices != nil || problem.Message == "is required" || isVaultReference(text)
		return isOfShape || problem.Field != "" && !strings.HasPrefix(problem.Field, "config")
	})
}

var envVault = Field{Fields: Fields{{Name: "config", Type: "record", Fields: Fields{
	{Name: "prefix", Type: "string", constraints: constraints{Match: "^[A-Za-z_-][A-Za-z0-9_-]*$"}},
}}}}

func vaultProblems(v *Vault) []Problem {
	if v.Name != "env" {
		return []Problem{{Field: "name", Message: "must be env, the only vault of open-source Kong", Value: v.Name}}
	}
	return envVault.problems(map[string]any{"config": v.Config})
}

func credentialProblems(c *Credential) []Problem {
	if c.TTL != nil && (*c.TTL < 0 || *c.TTL > maxTTL) {
		return []Problem{{Field: "ttl", Message: fmt.Sprint("must be from 0 to ", maxTTL), Value: float64(*c.TTL)}}
	}
	if c.Algorithm == nil || c.RSAPublicKey == nil || !needsPublicKey.MatchString(*c.Algorithm) {
		return nil
	}
	return lasting("rsa_public_key", PublicKey.Check(*c.RSAPublicKey))
}

const maxTTL = 100_000_000

var needsPublicKey = regexp.MustCompile(`^([RP]S(256|384|512)|EdDSA)$`)

func certificateProblems(c *Certificate) []Problem {
	if isVaultReference(c.Cert) || isVaultReference(c.Key) {
		return nil
	}
	return lasting("cert", syntax.KeyPair(c.Cert, c.Key))
}

func caProblems(c *CACertificate, now time.Time) []Problem {
	return lasting("cert", syntax.Authority(c.Cert, now))
}

// lasting is a problem that every Kong has, or none if there is no message.
func lasting(field, message string) []Problem {
	if message == "" {
		return nil
	}
	return []Problem{{Field: field, Message: message, Lasting: true}}
}

package kong

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/kicdump/kicdump/pipeline/internal/handler"
)

var traitsByName = sync.OnceValue(func() map[string]pluginTraits {
	byName := make(map[string]pluginTraits, len(pluginTable))
	for _, row := range pluginTable {
		byName[row.name] = row
	}
	return byName
})

func (p *Plugin) role() role { return traitsByName()[p.Name].role }

func (p *Plugin) isInTable() bool { return traitsByName()[p.Name].name != "" }

// Priority gives the plugin's place in the order, highest first, in the Kong for which atLeast holds.
func (p *Plugin) Priority(inEnterprise bool, atLeast func(major, minor int) bool) (priority int, known bool) {
	if inEnterprise {
		if priority, known := EnterprisePriority(p.Name, atLeast); known {
			return priority, true
		}
	}
	row := traitsByName()[p.Name]
	if row.changedIn != 0 && !atLeast(3, row.changedIn) {
		return row.earlier, true
	}
	return row.priority, row.priority != 0
}

// MayBeGenerated reports whether the controller makes plugins of this name.
func (p *Plugin) MayBeGenerated() bool { return traitsByName()[p.Name].generated }

// Answers reports whether the plugin answers requests itself, or sends them somewhere other than the route's backend.
func (p *Plugin) Answers() bool { return p.role() == answers }

// Handler returns what does the plugin's work on a request, or nil if that is not modelled.
func (p *Plugin) Handler() handler.Handler {
	run := traitsByName()[p.Name].run
	if run == nil {
		return nil
	}
	configured := run()
	text, _ := json.Marshal(p.Config)
	_ = json.Unmarshal(text, configured) // Kong refuses a plugin with a field of the wrong type.
	return configured
}

// IsModelled reports whether the plugin has a handler.
func (p *Plugin) IsModelled() bool { return traitsByName()[p.Name].run != nil }

// MayDo says in words what a plugin of this name may do, and whether that can change what becomes of a request.
func (p *Plugin) MayDo() (words string, matters bool) { return mayDo[p.role()], p.role() < limitsRate }

// MayKeepOut reports whether the plugin may refuse some clients and let others in, by a rule that is not known.
func (p *Plugin) MayKeepOut() bool {
	return !p.IsModelled() && (p.role() == 0 || p.role() == authorizes || p.role() == runsCode)
}

// UnmodelledFields lists the fields of the config that are set, and that only Kong Enterprise's plugin has.
func (p *Plugin) UnmodelledFields(schemas Schemas) (names []string) {
	known := builtIn("plugins/" + p.Name).Child("config")
	chosen := schemas.Plugin(p.Name).Child("config").WithoutDefaults(p.Config)
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		isSet := !isEmpty(chosen[name]) && chosen[name] != false
		if isSet && known != nil && known.Child(name) == nil {
			names = append(names, name)
		}
	}
	return names
}

// IsOpaque reports whether the plugin may do anything: it runs the user's code, or open-source Kong does not have it.
func (p *Plugin) IsOpaque() bool { return p.role() == runsCode || builtIns()["plugins/"+p.Name] == nil }

// Authenticates reports whether the plugin is known to ask for credentials.
func (p *Plugin) Authenticates() bool { return p.role() == authenticates }

var authenticationWord = regexp.MustCompile(`(^|-)(auth|jwt|oauth2|oidc|openid|saml)(-|$)`)

// MayAuthenticate is like [Plugin.Authenticates], but guesses from the name of a plugin that is not known.
func (p *Plugin) MayAuthenticate() bool {
	return p.Authenticates() || !p.isInTable() && authenticationWord.MatchString(p.Name)
}

// MayIdentify reports whether the plugin may tell later ones who the consumer is.
func (p *Plugin) MayIdentify() bool {
	return p.role() == identifies || p.MayAuthenticate() || p.IsOpaque()
}

// Authorizes reports whether the plugin refuses requests by their consumer, or by a policy.
func (p *Plugin) Authorizes() bool { return p.role() == authorizes }

// LimitsAddresses reports whether the plugin refuses requests by the client's address.
func (p *Plugin) LimitsAddresses() bool { return p.role() == limitsAddresses }

// Restricts reports whether the plugin, as it is configured, lets only some clients in, other than by authentication.
// A list of addresses to deny does not count, since anyone else gets in.
func (p *Plugin) Restricts() bool {
	allowed, _ := p.Config["allow"].([]any)
	return p.Authorizes() || p.LimitsAddresses() && len(allowed) > 0
}

// Guards reports whether the plugin is for authentication or access control, whatever its config.
func (p *Plugin) Guards() bool { return p.MayAuthenticate() || p.Authorizes() || p.LimitsAddresses() }

var guardHint = regexp.MustCompile(
	`(?i)auth|jwt|oidc|openid|saml|sso|login|acl|mtls|ldap|opa\b|key|token|ip-restrict|allowlist|whitelist|rbac`)

// MayGuard is like [Plugin.Guards], but guesses more freely from a name that is not known. That name may be a missing
// KongPlugin's, where a false alarm costs less than an open route.
func (p *Plugin) MayGuard() bool {
	return p.Guards() || !p.isInTable() && guardHint.MatchString(p.Name)
}

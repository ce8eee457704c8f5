package kong

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kicdump/kicdump/pipeline/kong/internal/syntax"
)

// pluginRules are the checks that bundled plugins make in Lua, on their config as Kong loads it.
var pluginRules = map[string]func(config record) []Problem{
	"acme":                    acmeRules,
	"ai-proxy":                func(c record) []Problem { return llmRules(c, "") },
	"ai-request-transformer":  func(c record) []Problem { return llmRules(c, "llm.") },
	"ai-response-transformer": func(c record) []Problem { return llmRules(c, "llm.") },
	"aws-lambda":              lambdaRules,
	"http-log":                httpLogRules,
	"oauth2":                  oauth2Rules,
	"rate-limiting":           rateLimitRules,
	"request-termination":     terminationRules,
	"response-ratelimiting":   responseLimitRules,
	"zipkin":                  zipkinRules,
}

type record map[string]any

func (r record) get(path string) any { return valueAt(map[string]any(r), strings.Split(path, ".")) }

func (r record) text(path string) string {
	text, _ := r.get(path).(string)
	return text
}

func when(broken bool, field, message string, others ...string) []Problem {
	if !broken {
		return nil
	}
	return []Problem{{Field: field, Message: message, Others: others}}
}

var defaultDicts = []string{
	"kong", "prometheus_metrics", "kong_locks", "kong_healthchecks", "kong_cluster_events", "kong_secrets",
	"kong_rate_limiting_counters", "kong_core_db_cache", "kong_core_db_cache_miss", "kong_db_cache",
	"kong_db_cache_miss",
}

// settingsProblems lists what a plugin's config needs, and the gateway's own settings do not give.
func (g Gateway) settingsProblems(plugin string, config record) []Problem {
	switch {
	case plugin == "acme":
		return slices.Concat(g.sharedDict(config, "storage_config.shm.shm_name"),
			when(config["storage"] == "kong" && !g.HasDatabase, "storage", "must not be kong without a database"))
	case plugin == "oauth2": // The controller's sync fails without one, though a DB-less Kong makes one up.
		return when(g.HasDatabase && config["provision_key"] == nil, "provision_key",
			"must be given, since Kong has a database")
	case plugin == "proxy-cache" && config["strategy"] == "memory":
		return g.sharedDict(config, "memory.dictionary_name")
	}
	return nil
}

func (g Gateway) sharedDict(config record, field string) []Problem {
	switch name := config.text(field); {
	case name == "" || slices.Contains(defaultDicts, name) || slices.Contains(g.SharedDicts, name):
		return nil
	case g.SharedDicts == nil:
		return []Problem{{Field: field, Message: "is not a shared dict that Kong declares by default", Unsure: true}}
	}
	// An included nginx file may declare it too.
	return []Problem{{Field: field, Message: "is not a shared dict that Kong's settings declare", Unsure: true}}
}

func acmeRules(config record) []Problem {
	const namespace = "storage_config.redis.extra_options.namespace"
	reserved := slices.ContainsFunc([]string{"renew_config:", "renew_last_run", "cert_key:"}, func(key string) bool {
		return strings.HasPrefix(config.text(namespace), "kong_acme:"+key)
	})
	return when(reserved, namespace, "starts with a prefix that the plugin keeps for itself")
}

func llmRules(config record, at string) []Problem {
	statistics := at + "logging.log_statistics"
	completes := config.text(at+"model.provider") == "anthropic" && config.text(at+"route_type") == "llm/v1/completions"
	return when(completes && config.get(statistics) == true, statistics, "is not supported for Anthropic's completions")
}

func lambdaRules(config record) []Problem {
	proxy := syntax.SplitURL(config.text("proxy_url"))
	return when(proxy.Scheme != "" && proxy.Scheme != "http", "proxy_url", "must have the scheme http")
}

func httpLogRules(config record) []Problem {
	headers, _ := config["headers"].(map[string]any)
	authorized := false
	for name := range headers {
		authorized = authorized || strings.EqualFold(name, "authorization")
	}
	return when(authorized && syntax.SplitURL(config.text("http_endpoint")).HasUser,
		"headers", "must not have Authorization when http_endpoint has a user", "http_endpoint")
}

func oauth2Rules(config record) []Problem {
	flows := []string{
		"enable_authorization_code", "enable_implicit_grant", "enable_client_credentials", "enable_password_grant",
	}
	return when(!slices.ContainsFunc(flows, func(flow string) bool { return config[flow] == true }),
		"", "needs one of these to be true: "+strings.Join(flows, ", "))
}

func rateLimitRules(config record) []Problem {
	rate, _ := config["sync_rate"].(float64)
	synced := config["sync_rate"] != nil && rate != -1
	return slices.Concat(
		periodRules(config, ""),
		when(synced && config["policy"] != "redis", "sync_rate", "can only be set with the policy redis", "policy"),
		when(synced && config["policy"] == "redis" && rate < 0.02, "sync_rate", "must be -1, or at least 0.02"))
}

func responseLimitRules(config record) (problems []Problem) {
	limits, _ := config["limits"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		limit, _ := limits[name].(map[string]any)
		problems = append(problems, periodRules(limit, "limits."+name+".")...)
	}
	return problems
}

func periodRules(limits record, at string) []Problem {
	periods := []string{"second", "minute", "hour", "day", "month", "year"}
	for i, shorter := range periods {
		for _, longer := range periods[i+1:] {
			a, hasShorter := limits[shorter].(float64)
			b, hasLonger := limits[longer].(float64)
			if hasShorter && hasLonger && b < a {
				return when(true, at+longer, fmt.Sprintf("must not be lower than the limit per %s",
					shorter), at+shorter)
			}
		}
	}
	return nil
}

func terminationRules(config record) []Problem {
	custom := config["body"] != nil || config["content_type"] != nil
	bodiless := config["body"] == nil && config["message"] == nil
	return slices.Concat(
		when(custom && config["message"] != nil, "message", "cannot be used with body or content_type"),
		when(custom && config["echo"] == true, "echo", "cannot be used with body or content_type"),
		when(config["content_type"] != nil && bodiless, "content_type", "needs a body"))
}

func zipkinRules(config record) []Problem {
	tags, _ := config["static_tags"].([]any)
	seen := map[string]bool{}
	for i, tag := range tags {
		name, _ := valueAt(tag, []string{"name"}).(string)
		if seen[name] {
			return when(true, indexed("static_tags", i)+".name", "repeats the name of an earlier tag")
		}
		seen[name] = true
	}
	return nil
}

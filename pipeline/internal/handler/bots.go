package handler

import "regexp"

type botDetection struct {
	onRequest
	Allow []string `json:"allow"`
	Deny  []string `json:"deny"`
}

// BotDetection refuses a client by its User-Agent.
func BotDetection() Handler { return &botDetection{} }

// Kong has a long list of bots of its own. These are user agents that are sure to be on it, and sure not to be.
var (
	knownBot = regexp.MustCompile(`(?i:spider|crawl)|[Ss]crape|[Bb]ot[/ ]\d|Googlebot|` +
		`Go-http-client|Apache-HttpClient|Python-urllib|okhttp|axios|reqwest|\b(aws-cli|Boto3)/\d+\.\d`)
	knownClient = regexp.MustCompile(
		`^((curl|Wget|HTTPie|PostmanRuntime|insomnia|python-requests|kube-probe|grpc-go)/[\d.]+|` +
			`Mozilla/5\.0 \((Windows NT|Macintosh|X11|iPhone|iPad|Linux)[\d;:., _]*` +
			`((Win64|x64|x86_64|Linux|Ubuntu|Android|K|Intel|CPU|iPhone|Mac|OS|X|like|rv)[\d;:., _]*)*\)` +
			`( \(KHTML, like Gecko\)| Mobile(/\w+)?| (AppleWebKit|Gecko|Chrome|Safari|Firefox|Edg|Version)/[\d.]+)+)$`)
)

func (b *botDetection) Access(x *Exchange) {
	agents := x.Headers.All("user-agent")
	if len(agents) > 1 {
		x.answer(400, "the request has more than one User-Agent")
	}
	if len(agents) != 1 {
		return
	}
	allowed, isAllowKnown := matchesAny(x, b.Allow, agents[0])
	denied, isDenyKnown := matchesAny(x, b.Deny, agents[0])
	switch {
	case allowed:
		x.remark("the User-Agent is on the allow list")
	case !isAllowKnown || !isDenyKnown && !knownBot.MatchString(agents[0]):
		x.doubt("its lists of user agents are redacted, or have syntax that is not modelled")
	case denied:
		x.answer(403, "the User-Agent is on the deny list")
	case knownBot.MatchString(agents[0]):
		x.answer(403, "the User-Agent is on Kong's own list of bots, which has many HTTP libraries")
	case !knownClient.MatchString(agents[0]):
		x.doubt("the User-Agent may be on Kong's own list of bots")
	}
}

func matchesAny(x *Exchange, patterns []string, subject string) (matches, known bool) {
	known = true
	for _, pattern := range patterns {
		matches, isKnown := x.Matches(pattern, subject)
		if isKnown = isKnown && !x.hides(pattern); matches && isKnown {
			return true, true
		}
		known = known && isKnown
	}
	return false, known
}

package pasted

import (
	"cmp"
	"encoding/base64"
	"errors"
	"io"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/kicdump/kicdump/pipeline/router"
)

// curlStart allows a prompt, and variables for the environment.
var curlStart = regexp.MustCompile(`^(\$\s*)?(\w+=('[^']*'|"[^"]*"|\S*)\s+)*curl(\.exe)?\s`)

// wordsOf gives the arguments of the first command, as a shell would split them.
func wordsOf(command string) ([]string, error) {
	if strings.Contains(command, ` ^"`) {
		return nil, errors.New(`this curl command is for Windows' cmd; choose "Copy as cURL (bash)"`)
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(strings.ReplaceAll(command, "\r\n", "\n")), "")
	if err != nil {
		return nil, errors.New("the curl command does not parse; check its quotes")
	}
	var call *syntax.CallExpr
	for node := range syntax.Preorder(file) {
		if found, isCall := node.(*syntax.CallExpr); isCall && call == nil {
			call = found
		}
	}
	if call == nil {
		return nil, errors.New("the text is not a curl command")
	}
	for node := range syntax.Preorder(call) {
		switch node.(type) {
		case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ArithmExp, *syntax.ProcSubst:
			return nil, errors.New("the curl command has a $VARIABLE or a $(command), and kicdump runs nothing; " +
				"put its value in, or leave it out and ask with --consumer")
		}
	}
	return expand.Fields(nil, call.Args[1:]...)
}

// The flags that do not change the request, with their short names.
const (
	otherSwitches = `silent:s show-error:S insecure:k verbose:v include:i location:L fail:f no-buffer:N ipv4:4 ipv6:6
		globoff:g remote-name:O progress-bar:# http1.0:0 compressed path-as-is fail-with-body no-progress-meter raw
		basic http1.1 http2 http2-prior-knowledge http3 tlsv1.2 tlsv1.3 location-trusted no-keepalive`
	otherValues = `output:o write-out:w max-time:m dump-header:D cookie-jar:c proxy:x cert:E resolve connect-to cacert
		capath key connect-timeout retry retry-delay max-redirs noproxy limit-rate interface trace trace-ascii`
	bodyFlags = `data:d data-raw data-binary data-ascii data-urlencode json form:F form-string upload-file:T`
)

// A curl is what the flags of a command ask for.
type curl struct {
	method, url, user, bearer, agent, referer string
	headers, cookies, body                    []string
	isHead, isGet                             bool
	// bodyFlag is the last that has given a part of the body.
	bodyFlag string
}

func (c *curl) parse(words []string) (addresses []string, _ error) {
	flags := pflag.NewFlagSet("curl", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVarP(&c.method, "request", "X", "", "")
	flags.StringVar(&c.url, "url", "", "")
	flags.StringVarP(&c.user, "user", "u", "", "")
	flags.StringVar(&c.bearer, "oauth2-bearer", "", "")
	flags.StringVarP(&c.agent, "user-agent", "A", "curl/8.5.0", "")
	flags.StringVarP(&c.referer, "referer", "e", "", "")
	flags.StringArrayVarP(&c.headers, "header", "H", nil, "")
	flags.StringArrayVarP(&c.cookies, "cookie", "b", nil, "")
	flags.BoolVarP(&c.isHead, "head", "I", false, "")
	flags.BoolVarP(&c.isGet, "get", "G", false, "")
	each := func(list string, declare func(name, short string)) {
		for names := range strings.FieldsSeq(list) {
			name, short, _ := strings.Cut(names, ":")
			declare(name, short)
		}
	}
	each(otherSwitches, func(name, short string) { flags.BoolP(name, short, false, "") })
	each(otherValues, func(name, short string) { flags.StringP(name, short, "", "") })
	each(bodyFlags, func(name, short string) {
		flags.FuncP(name, short, "", func(value string) error {
			c.body, c.bodyFlag = append(c.body, value), name
			return nil
		})
	})
	if flags.Parse(words) != nil {
		return nil, errors.New("the curl command has a flag that kicdump does not know, or one that lacks its value; " +
			"keep only the URL, -X, -H, -u, -b and -d")
	}
	return slices.DeleteFunc(append(flags.Args(), c.url), func(address string) bool { return address == "" }), nil
}

func fromCurl(method, command string) (router.Request, error) {
	words, err := wordsOf(command)
	if err != nil {
		return router.Request{}, err
	}
	var c curl
	addresses, err := c.parse(words)
	if err != nil || len(addresses) != 1 {
		return router.Request{}, cmp.Or(err, errors.New("the curl command must have exactly one URL"))
	}
	address := addresses[0]
	if c.isGet && c.body != nil {
		separator := map[bool]string{false: "?", true: "&"}[strings.Contains(address, "?")]
		address, c.body = address+separator+strings.Join(c.body, "&"), nil
	}
	if u, err := url.Parse(address); err == nil && u.User != nil {
		password, _ := u.User.Password()
		c.user = cmp.Or(c.user, u.User.Username()+":"+password)
	}
	request, err := router.ParseRequest(cmp.Or(method, c.method, c.impliedMethod()), address)
	for _, header := range c.allHeaders() {
		err = cmp.Or(err, request.AddHeader(header))
	}
	return request, err
}

func (c *curl) impliedMethod() string {
	switch {
	case c.isHead:
		return "HEAD"
	case c.bodyFlag == "upload-file":
		return "PUT"
	case c.body != nil:
		return "POST"
	}
	return ""
}

// allHeaders adds those that curl sends unless -H names them. One that -H gives no value is not sent.
func (c *curl) allHeaders() (all []string) {
	implied := map[string]string{
		"user-agent": c.agent, "accept": "*/*", "referer": c.referer, "cookie": strings.Join(c.cookies, "; "),
	}
	if c.bearer != "" {
		implied["authorization"] = "Bearer " + c.bearer
	}
	if c.user != "" {
		implied["authorization"] = "Basic " + base64.StdEncoding.EncodeToString([]byte(c.user))
	}
	if c.body != nil {
		c.describeBody(implied)
	}
	for _, header := range c.headers {
		name, value, _ := strings.Cut(header, ":")
		delete(implied, strings.ToLower(strings.TrimSuffix(name, ";")))
		if name, isEmpty := strings.CutSuffix(header, ";"); isEmpty && !strings.Contains(header, ":") {
			all = append(all, name+":")
		} else if strings.TrimSpace(value) != "" {
			all = append(all, header)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(implied)) {
		if implied[name] != "" {
			all = append(all, name+": "+implied[name])
		}
	}
	return all
}

// describeBody sends a body whose size is not known, such as a file, as if in chunks.
func (c *curl) describeBody(headers map[string]string) {
	headers["content-type"] = "application/x-www-form-urlencoded"
	isFile := func(part string) bool { return strings.HasPrefix(part, "@") && c.bodyFlag != "data-raw" }
	switch {
	case c.bodyFlag == "json":
		headers["content-type"] = "application/json"
	case strings.HasPrefix(c.bodyFlag, "form"):
		headers["content-type"] = "multipart/form-data"
	}
	if slices.ContainsFunc(c.body, isFile) || strings.HasPrefix(c.bodyFlag, "form") || c.bodyFlag == "upload-file" {
		headers["transfer-encoding"] = "chunked"
	} else {
		headers["content-length"] = strconv.Itoa(len(strings.Join(c.body, "&")))
	}
}

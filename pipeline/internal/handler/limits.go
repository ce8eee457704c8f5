package handler

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

type sizeLimit struct {
	onRequest
	Size          int64  `json:"allowed_payload_size"`
	Unit          string `json:"size_unit"`
	RequireLength bool   `json:"require_content_length"`
}

// RequestSizeLimiting refuses a large body.
func RequestSizeLimiting() Handler { return &sizeLimit{Size: 128, Unit: "megabytes"} }

// A BodyLimiter refuses a body of more than some bytes.
type BodyLimiter interface{ BodyLimit() int64 }

func (s *sizeLimit) BodyLimit() int64 {
	return s.Size << map[string]int{"kilobytes": 10, "megabytes": 20}[s.Unit]
}

func (s *sizeLimit) Access(x *Exchange) {
	limit := s.BodyLimit()
	header, _ := x.Headers.First("content-length")
	length, err := strconv.ParseInt(header, 10, 64)
	expect, _ := x.Headers.First("expect")
	switch {
	case err != nil && x.Headers.Has("transfer-encoding"):
		x.doubt("it refuses a body of over %d bytes, and the size of this one is not known", limit)
	case err != nil && s.RequireLength:
		x.answer(411, "the request has no Content-Length")
	case length <= limit:
		x.remark("refuses a body of over %d bytes", limit)
	case strings.EqualFold(expect, "100-continue"):
		x.answer(417, "the body is over %d bytes", limit)
	default:
		x.answer(413, "the body is over %d bytes", limit)
	}
}

// counter is the config that the rate limits share.
type counter struct {
	onRequest
	HeaderName   string `json:"header_name"`
	HidesHeaders bool   `json:"hide_client_headers"`
	Status       int    `json:"error_code"`
}

// tell states a limit. Kong falls back to the address where a request lacks what it is counted by.
func (c counter) tell(x *Exchange, limits []string, by string, isLocal bool) {
	if limits == nil { // Kong rejects such a config.
		return
	}
	isMissing := by == "consumer" && x.Consumer == nil && !x.hasCredential || by == "credential" && !x.hasCredential ||
		by == "header" && !x.Headers.Has(c.HeaderName)
	switch {
	case isMissing:
		by = "client address, since the request has no " + by
	case by == "ip":
		by = "client address"
	case by == "header":
		by = "value of the header " + x.Show(c.HeaderName)
	}
	where := "across all Kong pods"
	if isLocal {
		where = "in each Kong pod by itself"
	}
	x.remark("answers %d above %s, counted %s, by %s", c.Status, strings.Join(limits, " or "), where, by)
	if !c.HidesHeaders {
		x.respondWith("RateLimit-Limit", "RateLimit-Remaining", "RateLimit-Reset")
	}
}

type rateLimit struct {
	counter
	Second, Minute, Hour, Day, Month, Year float64
	By                                     string `json:"limit_by"`
	Policy                                 string `json:"policy"`
}

// RateLimiting states its limit. A request is taken to be within that.
func RateLimiting() Handler {
	return &rateLimit{counter: counter{Status: 429}, By: "consumer", Policy: "local"}
}

func (r *rateLimit) Access(x *Exchange) {
	var limits []string
	periods := []string{"second", "minute", "hour", "day", "month", "year"}
	for i, limit := range []float64{r.Second, r.Minute, r.Hour, r.Day, r.Month, r.Year} {
		if limit == 0 {
			continue
		}
		limits = append(limits, fmt.Sprintf("%.0f requests per %s", limit, periods[i]))
		if !r.HidesHeaders {
			x.respondWith("X-RateLimit-Limit-"+periods[i], "X-RateLimit-Remaining-"+periods[i])
		}
	}
	r.tell(x, limits, r.By, r.Policy == "local")
}

type advancedRateLimit struct {
	counter
	Limits   []float64 `json:"limit"`
	Windows  []float64 `json:"window_size"`
	By       string    `json:"identifier"`
	Strategy string    `json:"strategy"`
}

// RateLimitingAdvanced is [RateLimiting] for Kong Enterprise's plugin.
func RateLimitingAdvanced() Handler {
	return &advancedRateLimit{counter: counter{Status: 429}, By: "consumer", Strategy: "local"}
}

func (r *advancedRateLimit) Access(x *Exchange) {
	var limits []string
	for i := range min(len(r.Limits), len(r.Windows)) {
		limits = append(limits, fmt.Sprintf("%.0f requests in %.0f seconds", r.Limits[i], r.Windows[i]))
	}
	r.tell(x, limits, r.By, r.Strategy == "local")
}

type cache struct {
	onRequest
	Methods []string `json:"request_method"`
	TTL     int      `json:"cache_ttl"`
	Query   []string `json:"vary_query_params"`
	Headers []string `json:"vary_headers"`
}

// ProxyCache states what it caches by. A request is taken to miss the cache.
func ProxyCache() Handler { return &cache{Methods: []string{"GET", "HEAD"}, TTL: 300} }

func (c *cache) Access(x *Exchange) {
	x.respondWith("X-Cache-Status")
	if !slices.Contains(c.Methods, x.Method) {
		x.remark("does not cache this method")
		return
	}
	by := "consumer, route, method, path and query"
	if len(c.Query) > 0 {
		by += " parameter " + x.showAll(c.Query)
	}
	if len(c.Headers) > 0 {
		by += ", and the header " + x.showAll(c.Headers)
	}
	x.remark("may answer with a response from the last %d seconds, kept by %s", c.TTL, by)
}

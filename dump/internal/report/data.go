package report

import (
	"github.com/kicdump/kicdump/dump/explain"
	"github.com/kicdump/kicdump/dump/internal/follow"
	"github.com/kicdump/kicdump/dump/live"
	"github.com/kicdump/kicdump/dump/verdict"
	"github.com/kicdump/kicdump/pipeline"
	"github.com/kicdump/kicdump/pipeline/kong"
	"github.com/kicdump/kicdump/pipeline/object"
	"github.com/kicdump/kicdump/pipeline/router"
)

// data is all that the script knows besides the objects.
// Its tables refer to each other by position, so that nothing stands twice.
type data struct {
	Verdict  verdict.Verdict `json:"verdict"`
	Headline string          `json:"headline"`
	// Refusal says, while Kong refuses the config, what it has instead.
	Refusal string           `json:"refusal,omitempty"`
	Health  *pipeline.Health `json:"health,omitempty"`
	Setup   []explain.Fact   `json:"setup"`
	Made    string           `json:"made"`
	Unread  []unread         `json:"unread"`
	Lacking lacking          `json:"lacking"`
	// AnswerNotes say, as kicdump route does, what may change any answer.
	AnswerNotes []string     `json:"answerNotes"`
	Anonymous   bool         `json:"anonymous,omitempty"`
	Events      []live.Event `json:"events,omitempty"`

	Findings []pipeline.Finding `json:"findings"`
	Causes   []cause            `json:"causes"`
	// LeadTitle stands over the causes that lead.
	LeadTitle string `json:"leadTitle"`
	// Meanings has that of each code that occurs.
	Meanings map[string]string `json:"meanings"`
	// FindingsOn has those that bear on an object, and Marks the worst of them that is its own trouble.
	FindingsOn map[objectID][]int `json:"findingsOn"`
	Marks      map[objectID]int   `json:"marks"`

	Diff   *Diff  `json:"diff,omitempty"`
	NoDiff string `json:"noDiff,omitempty"`

	Timeline      rows[write] `json:"timeline"`
	TimelineNotes []string    `json:"timelineNotes"`

	Routes     rows[route]    `json:"routes"`
	Unrouted   []fruitless    `json:"unrouted"`
	Leftovers  rows[leftover] `json:"leftovers"`
	Behaviours []behaviour    `json:"behaviours"`
	// Audiences are lists of consumers.
	Audiences        [][]int          `json:"audiences"`
	Services         rows[service]    `json:"services"`
	ServiceFacts     [][]explain.Fact `json:"serviceFacts"`
	Targets          [][]string       `json:"targets"`
	Plugins          rows[plugin]     `json:"plugins"`
	Settings         []map[string]any `json:"settings"`
	Consumers        rows[consumer]   `json:"consumers"`
	LeftOutConsumers []fruitless      `json:"leftOutConsumers"`
	Others           []other          `json:"others"`

	Replaced rows[replaced] `json:"replaced"`
	Reasons  []string       `json:"reasons"`

	// Absent are only named. Their IDs follow those of the objects.
	Absent []object.Ref `json:"absent"`
	// WhyUnknown has, for each absent object that may exist, words such as "was not read".
	WhyUnknown map[objectID]string `json:"whyUnknown"`
	// StandingOf has, for each object and absent one, a position in Standings.
	StandingOf []int    `json:"standingOf"`
	Standings  []string `json:"standings"`
}

// An objectID counts from 1. Zero is for none.
type objectID int

// A builder makes the data of a page.
type builder struct {
	page Page
	data
	explain *explain.Index
	traffic *follow.Traffic
	router  *router.Router

	findingAt map[findingKey]int
	// changes and endpoints are nil unless Kong has the last good config in place of this one.
	changes, endpoints changeIndex

	absent table[object.Ref, object.Ref]
	// These give an entity's position in its table.
	pluginAt   map[*kong.Plugin]int
	consumerAt map[*kong.Consumer]int
	serviceAt  map[*kong.Service]int
	// endsSomeOnRoutes is set if a request-termination plugin is only for some consumers, on a route or a service.
	endsSomeOnRoutes bool
	audiences        table[**kong.Consumer, []int]
	// accessRules has those for which the consumers have been gone through.
	accessRules map[string]bool
}

func dataOf(page Page) (_ *data, err error) {
	b := &builder{page: page, explain: explain.New(page.Pass)}
	b.absent = tableOf[object.Ref](&b.Absent)
	b.addFindings()
	b.addSummary()
	if b.Refusal != "" && b.Diff != nil && !b.fallsBack() {
		b.changes, b.endpoints = indexOf(b.Diff.Changes), indexOf(b.Diff.Endpoints)
	}
	if b.traffic, err = page.Traffic(b.changes != nil); err != nil {
		return nil, err
	}
	b.router = b.traffic.Router()
	b.addUnknowns()
	b.addEntities()
	b.addRoutes()
	b.addLeftovers()
	b.addTimeline()
	b.addReplaced()
	b.addStandings()
	return &b.data, nil
}

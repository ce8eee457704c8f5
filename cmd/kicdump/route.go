package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kicdump/kicdump/cmd/kicdump/internal/flags"
	"github.com/kicdump/kicdump/cmd/kicdump/internal/view"
	"github.com/kicdump/kicdump/dump"
	"github.com/kicdump/kicdump/pipeline"
)

type routeCommand struct {
	*cli
	input                   flags.Input
	requests                flags.Requests
	format, method          string
	nameMap, from, consumer string
	headers                 []string
}

func newRoute(cli *cli) *cobra.Command {
	c := &routeCommand{cli: cli}
	cmd := &cobra.Command{
		Use:   "route [URL | CURL-COMMAND | LOG-LINE]...",
		Short: "Follow a request to its route, plugins and backend, or say why it reaches none",
		Example: `  kicdump route https://shop.example.com/cart/7
  kicdump route -X POST -H 'X-Tier: gold' shop.example.com/cart
  kicdump route --consumer mobile-app --from 203.0.113.7 shop.example.com/cart
  kicdump route "curl -u ada:... https://shop.example.com/cart"
  kicdump route tls://db.example.com:5432
  kicdump route -n shop                          # the routing table of one namespace
  kicdump route -f manifests --requests routes.yaml`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              c.run,
	}
	cmd.Flags().StringVarP(&c.method, "method", "X", "GET", "the `METHOD` of each URL's request")
	cmd.Flags().StringArrayVarP(&c.headers, "header", "H", nil, "send the header `'NAME: VALUE'` with each URL")
	cmd.Flags().StringVar(&c.from, "from", "", "the `ADDRESS` that connects to Kong, such as a load balancer's")
	cmd.Flags().StringVar(&c.consumer, "consumer", "", "ask with the credentials of the consumer with this `NAME`")
	c.requests.Register(cmd,
		"follow the list of requests in this `FILE`, and exit 1 if an expectation fails; or sum up an access log",
		"list only the routes for this `HOST`, where * is any text; or the host of a log's requests")
	cmd.Flags().StringVar(&c.nameMap, "name-map", "",
		"apply the aliases of an anonymous bundle to requests, using the name map in this `FILE`")
	flags.Format(cmd, &c.format, "text", "json")
	c.input.RegisterLastGood(cmd)
	c.input.Register(cmd)
	return cmd
}

func (c *routeCommand) run(cmd *cobra.Command, urls []string) error {
	switch asks := len(urls) > 0 || c.requests.File() != ""; {
	case len(urls) == 0 && (cmd.Flags().Changed("method") || c.headers != nil):
		return errors.New("-X and -H go with a URL; in a --requests file, each request has its own")
	case !asks && c.from+c.consumer != "":
		return errors.New("--from and --consumer go with a URL, or with --requests")
	case !asks && c.nameMap != "":
		return errors.New("--name-map goes with a URL; for the routing table, pipe it through kicdump reveal")
	case !asks:
		return c.printTable(cmd)
	}
	listed, err := c.requests.Read(&c.input)
	if err != nil {
		return err
	}
	if dump.IsLog(listed) {
		return c.printTally(cmd, urls, listed)
	}
	if c.requests.Host != "" {
		return errors.New("--host is for the routing table or a log; for another Host header, use -H 'Host: NAME'")
	}
	questions, err := c.questions(urls, listed, cmd.Flags().Changed("method"))
	if err != nil {
		return err
	}
	kongs, analysis, err := c.kongs(cmd.Context(), true)
	if err != nil {
		return err
	}
	if err := c.anonymize(questions, len(urls), analysis); err != nil {
		return err
	}
	if questions, err = kongs.WithHosts(questions); err != nil {
		return err
	}
	answers, basis, err := kongs.Follow(questions)
	if err != nil {
		return err
	}
	result := view.Answers{TrafficBasis: basis, Requests: answers, File: c.requests.File()}
	if c.format == "json" {
		c.out.JSON(result)
	} else {
		result.Text(c.out)
	}
	// A config that Kong refuses meets no expectation.
	fails := func(a *dump.Answer) bool { return a.Passed != nil && (!*a.Passed || result.Rejected) }
	if slices.ContainsFunc(answers, fails) {
		return errFound
	}
	return nil
}

// questions reads the arguments and the file. --from and --consumer hold for each request that has none of its own.
func (c *routeCommand) questions(args []string, text string, hasMethod bool) (questions []dump.Question, _ error) {
	method := ""
	if hasMethod {
		method = c.method
	}
	for i, arg := range args {
		question, err := dump.ParseQuestion(method, arg)
		if err != nil {
			return nil, fmt.Errorf("request %d: %w", i+1, err)
		}
		for _, header := range c.headers {
			if err := question.Request.AddHeader(header); err != nil {
				return nil, fmt.Errorf("-H: %w", err)
			}
		}
		questions = append(questions, question)
	}
	if c.requests.File() != "" {
		listed, err := dump.ParseQuestions(c.requests.File(), text)
		if err != nil {
			return nil, err
		}
		questions = append(questions, listed...)
	}
	for i := range questions {
		if err := questions[i].AskAs(c.consumer, c.from); err != nil {
			return nil, fmt.Errorf("--from: %w", err)
		}
	}
	return questions, nil
}

// kongs also gives the analysis of the first, which is the only one of a bundle.
func (c *routeCommand) kongs(ctx context.Context, withLastGood bool) (kongs dump.Kongs, first *dump.Analysis, _ error) {
	inputs, err := c.loadRunning(ctx, &c.input)
	if err != nil {
		return nil, nil, err
	}
	for _, in := range inputs {
		analysis, err := in.analyze(ctx)
		if err != nil {
			return nil, nil, err
		}
		traffic, err := c.traffic(ctx, in, analysis, withLastGood)
		if err != nil {
			return nil, nil, err
		}
		kongs, first = append(kongs, traffic), cmp.Or(first, analysis)
	}
	return kongs, first, nil
}

// traffic asks a cluster for its last good config only while Kong refuses the current one, or if it is named.
func (c *routeCommand) traffic(
	ctx context.Context, in *input, analysis *dump.Analysis, withLastGood bool,
) (_ *dump.Traffic, err error) {
	isRejected := len(view.AtLeast(pipeline.Rejected, analysis.Redacted.Findings())) > 0
	isNamed := c.input.LastGood != ""
	var lastGood *dump.LastGood
	if withLastGood && (isRejected || isNamed || in.Before != nil) {
		lastGood, err = in.LastGood(ctx)
		if err != nil {
			return nil, err
		}
		if lastGood.Missing != nil && (isNamed || c.input.Files == nil) {
			c.Log().Warn(lastGood.Missing.Error())
		}
	}
	return analysis.Traffic(lastGood)
}

func (c *routeCommand) printTable(cmd *cobra.Command) error {
	kongs, _, err := c.kongs(cmd.Context(), false)
	if err != nil {
		return err
	}
	namespace := cmd.Flag("namespace").Value.String()
	table := view.RoutingTable{TrafficBasis: kongs.Basis(), Routes: kongs.Table(c.requests.Host, namespace)}
	if c.format == "json" {
		c.out.JSON(table)
	} else {
		table.Text(c.out)
	}
	return nil
}

// printTally counts the requests of a log by their outcome, since their values may not be shown.
func (c *routeCommand) printTally(cmd *cobra.Command, urls []string, text string) error {
	if len(urls) > 0 {
		return errors.New("a log in --requests goes with no URL")
	}
	log, err := c.requests.Log(text)
	if err != nil {
		return err
	}
	kongs, _, err := c.kongs(cmd.Context(), false)
	if err != nil {
		return err
	}
	tally := view.Tally{TrafficBasis: kongs.Basis()}
	if tally.Tally, err = kongs.Tally(log); err != nil {
		return err
	}
	if c.format == "json" {
		c.out.JSON(tally)
	} else {
		tally.Text(c.out)
	}
	return nil
}

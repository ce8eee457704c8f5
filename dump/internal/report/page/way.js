// The picture of a request's way, from the listener through the plugins to the targets, and what becomes of it.

/** @typedef {{key: string, label: string, content: Child[], isIdle?: boolean}} WayStep */

/** @param {Route} route */
function listenerStep(route) {
  const protocols = data.behaviours[route.behaviour].facts.find((fact) => fact.label === "protocols");
  const gateways = (namesOf[route.from[0] - 1] ?? []).filter((id) => objects[id].kind === "Gateway");
  return {
    key: "listener",
    label: "listener",
    content: [
      line(protocols?.text),
      lines(gateways, (id) => line(faint("parent "), objectLink(id))),
      lines(route.certificates, (id) => line(faint("certificate "), id ? objectLink(id) : "Kong's default")),
    ],
  };
}

/**
 * @param {Route} route
 * @param {Answer[]} answers
 * @returns {WayStep[]}
 */
function stepsOf(route, answers) {
  const service = data.services[route.service];
  const reaching = answers.find((answer) => answer.path && !answer.stoppedAt);
  const trace = answers.at(-1)?.trace ?? [];
  return [
    listenerStep(route),
    { key: "router", label: "route", content: [hostsOf(route), matchOf(route)] },
    ...(route.unreadPlugins ?? []).map((name) => {
      return { key: "", label: "plugin", content: [line(code(name)), unknown("It was not read.")] };
    }),
    ...pluginsOn(route).map((use) => ({
      key: use.idle ? "" : use.plugin.name,
      label: "plugin",
      isIdle: Boolean(use.idle),
      content: [
        pluginUse(use),
        ...trace.filter((step) => !use.idle && step.plugin === use.plugin.name).map((step) => line(faint(step.text))),
      ],
    })),
    {
      key: "service",
      label: "service",
      content: [
        backendsOf(service) ?? line(faint("no backend")),
        reaching?.path && line(faint("gets "), code(reaching.path)),
        reaching?.path && line(faint(`over ${service.protocol}`)),
      ],
    },
    { key: "targets", label: "targets", content: [targetsOf(service), liveTargetsOf(service)] },
  ];
}

/**
 * Draws the steps. The last of the stops is the furthest that any request gets, if that is not the backend.
 * @param {Route} route
 * @param {Answer[]} answers
 * @param {Ending | undefined} ending
 */
function wayPicture(route, answers, ending) {
  const gate = answers.length > 1 && answers[0].stoppedAt !== ending?.at ? answers[0] : undefined;
  let isPast = false;
  const steps = stepsOf(route, answers).map(({ key, label, content, isIdle }) => {
    const stops = key === ending?.at;
    const refuses = key === gate?.stoppedAt;
    const state = stops ? "stop rejected" : refuses ? "gate warning" : isPast || isIdle ? "passed-over" : "";
    const step = el("li", `by-${label} ${state}`,
      el("div", "step-label", label, isPast && ", not reached"),
      line(...content,
        stops && line(badge("rejected", "stops here"), " ", line(ending?.text)),
        refuses && line(badge("warning", "without credentials"), " ", line(gate?.text))));
    isPast ||= stops;
    return step;
  });
  const picture = el("ol", steps.length > 6 ? "way long" : "way", ...steps);
  picture.setAttribute("aria-label", "The way of a request");
  return picture;
}

/** @param {LiveAnswer} live */
function liveLine({ where, text, same, route, targets, unknown: why }) {
  return el("div", `live ${same ? "" : "differs"}`,
    faint(`${where}: `),
    same ? "the same" : text && el("span", "toned changed", text, targets && `, at ${targets.join(", ")}`),
    !same && route && faint(", by route ", entityLink("route", route)),
    why && unknown(`Cannot know: ${why}.`));
}

/** @param {Answer} answer */
function answerLines(answer) {
  return el("div", "outcome",
    line(answer.route && line("Another route takes it: ", entityLink("route", answer.route)),
      answer.text ? `Kong answers ${answer.text}` : line("The backend gets ", code(answer.path ?? ""))),
    ...(answer.steps ?? []).map((step) => line(faint(step))),
    answer.ties && line("With other IDs, it would go to ", lines(answer.ties, (name) => entityLink("route", name))),
    answer.unknown && unknown(`Cannot know: ${answer.unknown}.`),
    ...(answer.live ?? []).map(liveLine));
}

/** @param {Route} route */
function sampleSection({ request, headers = [], answers = [], stream }) {
  const [asSent, admitted] = answers.map(answerLines);
  if (!request) {
    return !stream && el("p", "faint", "This page has no sample request for this route. kicdump route follows any.");
  }
  return section("What becomes of a sample request",
    el("div", "card sample",
      el("div", "title", el("span", "subject", link(address("search", { q: request }), code(request))),
        ...headers.map(code)),
      admitted ? labelled("facts", { "without credentials": asSent, "with credentials": admitted }) : asSent));
}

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
 * @param {Brief[]} answers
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
        reaching?.path && line(faint(reaching.unknown ? "may get " : "gets "), code(reaching.path)),
        reaching?.path && line(faint(`over ${service.protocol}`)),
      ],
    },
    { key: "targets", label: "targets", content: [targetsOf(service), otherTargets(service, answers)] },
  ];
}

/**
 * Where Kong sends the request instead, by its own configs if those were followed, and else by the diff.
 * @param {Service} service
 * @param {Brief[]} answers
 */
function otherTargets(service, answers) {
  const elsewhere = answers.at(-1)?.live?.filter((live) => live.targets);
  return lines(elsewhere, ({ where, targets }) => {
    return el("div", "live toned changed", `${where}:`, lines(targets, code));
  }) ?? liveTargetsOf(service);
}

/**
 * The picture, under all that may make it untrue: what Kong does otherwise now, and what is not known.
 * @param {Route} route
 * @param {Brief[]} answers
 * @param {Brief | undefined} ending
 */
function wayCard(route, answers, ending) {
  const others = answers.at(-1)?.live?.filter((live) => !live.same) ?? [];
  const doubts = [...new Set(answers.map((answer) => answer.unknown))];
  return el("div", `card route ${toneOf(route.mark)}`,
    routeTitle(route),
    el("div", "caveats", ...others.map(liveLine), ...doubts.map(cannotKnow), ...(route.cut ?? []).map(mayExistNote)),
    others.length > 0 && line(faint("The objects would give:")),
    wayPicture(route, answers, ending));
}

/**
 * Draws the steps. The last of the stops is the furthest that any request gets, if that is not the backend.
 * @param {Route} route
 * @param {Brief[]} answers
 * @param {Brief | undefined} ending
 */
function wayPicture(route, answers, ending) {
  const isGated = (answers.length > 1 || route.hasNoCredentials) && answers[0]?.stoppedAt !== ending?.stoppedAt;
  const gate = isGated ? answers[0] : undefined;
  let isPast = false;
  const steps = stepsOf(route, answers).map(({ key, label, content, isIdle }) => {
    const stops = key === ending?.stoppedAt;
    const refuses = key === gate?.stoppedAt;
    const state = stops ? "stop rejected" : refuses ? "gate warning" : isPast || isIdle ? "passed-over" : "";
    const step = el("li", `by-${label} ${state}`,
      el("div", "step-label", label, isPast && ", not reached"),
      line(...content,
        stops && line(badge("rejected", ending?.unknown ? "may stop here" : "stops here"), " ", line(ending?.text)),
        refuses && line(badge("warning", "without credentials"), " ", line(gate?.text))));
    isPast ||= stops;
    return step;
  });
  const picture = el("ol", steps.length > 6 ? "way long" : "way", ...steps);
  picture.setAttribute("aria-label", "The way of a request");
  return picture;
}

/** @param {LiveBrief} live */
function liveLine({ where, text, same, route, targets, unknown: why }) {
  return el("div", `live ${same ? "" : "differs"}`,
    faint(`${where}: `),
    same ? "the same" : text && el("span", "toned changed", text, targets && `, at ${targets.join(", ")}`),
    !same && route && faint(", by route ", entityLink("route", route)),
    cannotKnow(why));
}

/**
 * @param {Brief} answer
 * @param {string | undefined} rival
 */
function answerLines(answer, rival) {
  return el("div", "outcome",
    line(rival && line("Another route takes it: ", entityLink("route", rival)),
      answer.text ? `Kong answers ${answer.text}` : line("The backend gets ", code(answer.path ?? ""))),
    ...(answer.steps ?? []).map((step) => line(faint(step))),
    answer.ties && line("These routes rank the same. Kong goes by generated IDs, so a rename can change the winner:",
      lines(answer.ties, (name) => entityLink("route", name))),
    cannotKnow(answer.unknown),
    ...(answer.live ?? []).map(liveLine));
}

/** @param {Route} route */
function sampleSection({ request, rival, answers = [], hasNoCredentials, stream }) {
  if (!request) {
    return !stream && el("p", "faint", "This page has no sample request for this route. kicdump route follows any.");
  }
  const [asSent, admitted = hasNoCredentials && line("No consumer in this bundle has credentials for it.")] =
    answers.map((answer) => answerLines(answer, rival));
  return section("What becomes of a sample request",
    el("div", "card sample",
      el("div", "title", el("span", "subject", requestLink(request)), ...(request.headers ?? []).map(code)),
      admitted ? labelled("facts", { "without credentials": asSent, "with credentials": admitted }) : asSent,
      answerNotes()));
}

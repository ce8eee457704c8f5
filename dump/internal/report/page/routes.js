// Routes, and the objects that asked for one in vain.

/** @param {Match} route */
function hostsOf(route) {
  return lines(route.hosts, code) ?? line(faint(route.stream ? "not HTTP" : "any host"));
}

/** @param {Match & {values?: ValueMatch[]}} route */
function matchOf(route) {
  const conditions = [
    ...(route.methods ? [code(route.methods.join(" "))] : []),
    ...(route.paths ?? []).map(code),
    ...(route.snis ?? []).map((name) => code(`SNI ${name}`)),
    ...(route.ports ?? []).map((port) => code(`port ${port}`)),
    ...(route.values ?? []).map(({ name, values, redacted }) => {
      const shown = [name, values.join(" or ")].filter(Boolean).join(": ");
      return line(code(shown), redacted && faint(" (", word("placeholder", "value redacted"), ")"));
    }),
  ];
  return lines(conditions, (condition) => condition) ?? line(faint("any request"));
}

/** @param {PluginUse} use */
function pluginUse({ plugin, idle }) {
  return line(
    nameLink("plugin", pluginName(plugin), plugin.name),
    idle && " ",
    idle && badge("warning", idle));
}

/** @param {Route} route */
function accessOf(route) {
  const { open, isUnsure, access = [] } = data.behaviours[route.behaviour];
  const sign = isUnsure ? faint("access unknown") : badge("info", word("open"));
  const hasSign = open && (isUnsure || !route.ending);
  return el("div", "limits", hasSign && line(sign), ...access.map((limit) => line(faint(limit))));
}

/**
 * What a route does in the end. It has a backend unless Kong answers before that.
 * @param {Route} route
 */
function endOf(route) {
  const service = data.services[route.service];
  if (!route.ending) {
    return { backend: line(backendsOf(service), faint(`over ${service.protocol}`)) };
  }
  return {
    "Kong answers": line(el("div", "ending toned changed", route.ending.text), cannotKnow(route.ending.unknown),
      route.ending.stoppedAt === "targets" && backendsOf(service)),
  };
}

/** @param {Route} route */
function routeTitle(route) {
  return el("div", "title",
    el("span", "subject", nameLink("route", route.name)),
    markOf(route.mark),
    route.standing && badge(`${route.unchanged ? "info" : "rejected"} standing`, route.standing),
    el("span", "aside", objectLink(route.from[0])));
}

/**
 * @param {Route} route
 * @param {string[]} words What was searched for.
 */
function routeCard(route, words = []) {
  const covers = words.map((one) => requestIn(one)).map((request) => request && coverOf(route, request.host));
  const plain = data.behaviours[route.behaviour].facts.find((fact) => fact.label === "protocols" && fact.notable);
  const differing = route.answers?.findLast((answer) => answer.live?.some((live) => !live.same));
  return el("div", `card route ${toneOf(route.mark)}`,
    routeTitle(route),
    ...covers.map((cover) => cover && el("p", "toned unknown cover", cover)),
    labelled("flow", {
      host: hostsOf(route),
      match: line(matchOf(route), plain && faint(plain.text)),
      plugins: line(some(pluginsOn(route), pluginUse), accessOf(route)),
      ...endOf(route),
    }),
    ...(route.cut ?? []).map(mayExistNote),
    route.rival && line(faint("Its sample request goes to "), entityLink("route", route.rival)),
    ...(differing?.live ?? []).map(liveLine));
}

/** @param {Route} route */
function routeFacts(route) {
  const { facts, open, who, admitted } = data.behaviours[route.behaviour];
  return labelled("facts", {
    expression: route.expression && code(route.expression),
    priority: route.priority,
    ...byLabel(facts),
    "who gets in": open && route.ending ? "no one: Kong answers in place of the backend" : lines(who, String),
    consumers: lines(data.audiences[admitted ?? -1], (position) => nameLink("consumer", data.consumers[position].name)),
    certificates: lines(route.certificates, (id) => (id ? objectLink(id) : "Kong's default")),
    service: nameLink("service", data.services[route.service].name),
  });
}

/** @param {Route} route */
function routeView(route) {
  const service = data.services[route.service];
  /** @param {number} position */
  const findingAt = (position) => findingCard(data.findings[position]);
  const own = route.rival ? [] : route.answers ?? [];
  return [
    el("h2", "", "Route ", code(route.name)),
    refusalNote(),
    wayCard(route, own, route.ending),
    sampleSection(route),
    section("What differs from the last good config",
      some(route.changes, (position) => changeCard(changes[position]), 3)),
    section("Findings on it and its objects", some(route.findings, findingAt)),
    section("Findings on other routes that name its objects", some(route.rivalFindings, findingAt)),
    section("Details", routeFacts(route)),
    section("Plugins, in the order in which they run",
      some(pluginsOn(route), ({ plugin, idle }) => pluginCard(plugin, idle), 20)),
    section("Plugins that run only for some consumers", some(consumerPluginsOn(route), pluginCard, 3)),
    (route.ending?.stoppedAt ?? "targets") === "targets" && section("Where it sends requests", serviceCard(service)),
    section("From", lines(route.from, objectLink)),
  ];
}

/** @param {Route} route */
function routeText(route) {
  const service = data.services[route.service];
  return [
    route.name, objects[route.from[0]].ref, route.expression ?? "", service.name,
    route.hosts, route.paths, route.methods, route.snis, route.ports,
    route.values?.flatMap(({ name, values }) => [name, ...values]),
    pluginsOn(route).map((use) => use.plugin.name),
    service.backends?.map((backend) => objects[backend.object].ref),
  ].flatMap((texts) => texts ?? []);
}

const routesList = newList(/** @type {ListOf<Route | Fruitless>} */ ({
  view: "routes",
  title: "Routes",
  items: worstFirst([...data.unrouted, ...data.routes]),
  text: (item) => ("name" in item ? routeText(item) : fruitlessText(item)),
  alsoMatching(one) {
    const request = requestIn(one);
    if (one.startsWith("/")) {
      return (item) => "name" in item && !item.stream && couldTakePath(item, one.split(/[?#]/)[0]);
    }
    return request && ((item) => "name" in item && couldTake(item, request));
  },
  facets(item) {
    const owner = "name" in item ? item.from[0] : item.object;
    return facetsOf([objects[owner].ref], item.mark === undefined ? [] : [data.findings[item.mark]]);
  },
  draw: (item, words) => ("name" in item ? routeCard(item, words) : fruitlessCard(item)),
  intro: () => [refusalNote(), answerNotes(), sumNote(data.routes.length, "Kong route", data.unrouted)],
  empty: "There are no routes.",
  lacking: data.lacking.routes,
}));

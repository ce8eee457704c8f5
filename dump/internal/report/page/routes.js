// Routes, and the objects that asked for one in vain.

/** Says, while Kong does not have this config, what it has instead. */
function refusalNote() {
  if (!data.refusal) {
    return undefined;
  }
  const gone = changes.filter((change) => change.entity === "route" && change.action === "removed");
  return el("div", "card rejected refusal",
    paragraph(data.refusal),
    gone.length > 0 && folded(`The last good config has ${count(gone.length, "more route")}`,
      some(gone, changeCard)));
}

/** @param {Route} route */
function hostsOf(route) {
  return lines(route.hosts, code) ?? line(faint(route.stream ? "not HTTP" : "any host"));
}

/** @param {Route} route */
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
  const { open, access } = data.behaviours[route.behaviour];
  const isOpen = open && !route.ending;
  const sign = data.lacking.globalPlugins ? faint("access unknown") : badge("info", word("open"));
  return line(isOpen && line(sign), access && faint(`authentication: ${access}`));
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
    "Kong answers": line(el("div", "ending toned changed", route.ending.text),
      route.ending.at === "targets" && backendsOf(service)),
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
  const rival = route.answers?.[0].route;
  return el("div", `card route ${toneOf(route.mark)}`,
    routeTitle(route),
    ...covers.map((cover) => cover && el("p", "toned unknown cover", cover)),
    labelled("flow", {
      host: hostsOf(route),
      match: line(matchOf(route), plain && faint(plain.text)),
      plugins: line(some(pluginsOn(route), pluginUse), accessOf(route)),
      ...endOf(route),
    }),
    rival && line(faint("Its sample request goes to "), entityLink("route", rival)),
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
    consumers: lines(admitted, (position) => nameLink("consumer", data.consumers[position].name)),
    certificates: lines(route.certificates, (id) => (id ? objectLink(id) : "Kong's default")),
    service: nameLink("service", data.services[route.service].name),
  });
}

/** @param {Route} route */
function routeView(route) {
  const service = data.services[route.service];
  const own = route.answers?.filter((answer) => !answer.route) ?? [];
  return [
    el("h2", "", "Route ", code(route.name)),
    refusalNote(),
    el("div", `card route ${toneOf(route.mark)}`, routeTitle(route), wayPicture(route, own, route.ending)),
    sampleSection(route),
    section("What differs from the last good config",
      some(route.changes, (position) => changeCard(changes[position]), 3)),
    section("Findings on it and its objects", some(route.findings, (position) => findingCard(data.findings[position]))),
    section("Details", routeFacts(route)),
    section("Plugins, in the order in which they run",
      some(pluginsOn(route), ({ plugin, idle }) => pluginCard(plugin, idle), 20)),
    section("Plugins that run only for some consumers", some(consumerPluginsOn(route), pluginCard, 3)),
    !(route.ending && route.ending.at !== "targets") && section("Where it sends requests", serviceCard(service)),
    section("From", lines(route.from, objectLink)),
  ];
}

/** @param {Fruitless} fruitless */
function fruitlessText(fruitless) {
  const object = objects[fruitless.object];
  const { spec, username = "" } = object.content;
  return [object.ref, username, ...yamlLines(spec, []).map((one) => one.text)];
}

/** @param {Fruitless} fruitless */
function fruitlessCard({ object, mark, label }) {
  return el("div", `card fruitless ${toneOf(mark)}`,
    el("div", "title", el("span", "subject", objectLink(object)), markOf(mark), badge("info", label)),
    mark !== undefined && paragraph(data.findings[mark].message));
}

/**
 * Says how a list of entities and fruitless objects adds up.
 * @param {number} entities
 * @param {string} noun
 * @param {Fruitless[]} fruitless
 */
function sumNote(entities, noun, fruitless) {
  return fruitless.length > 0 &&
    el("p", "faint", `${count(entities, noun)}, and ${count(fruitless.length, "object")} that produced none.`);
}

/**
 * Puts the items with the worst findings first.
 * @template {{mark?: number}} T
 * @param {T[]} items
 */
function worstFirst(items) {
  return items.sort((a, b) => (a.mark ?? data.findings.length) - (b.mark ?? data.findings.length));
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
    return request && ((item) => "name" in item && couldTake(item, request));
  },
  facets(item) {
    const owner = "name" in item ? item.from[0] : item.object;
    return facetsOf([objects[owner].ref], item.mark === undefined ? [] : [data.findings[item.mark]]);
  },
  draw: (item, words) => ("name" in item ? routeCard(item, words) : fruitlessCard(item)),
  intro: () => [refusalNote(), sumNote(data.routes.length, "Kong route", data.unrouted)],
  empty: "There are no routes.",
}));

// Routes: the way from a request to a backend.

/** Says, while Kong refuses this config, that it does not have these routes, and what it has instead. */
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
function conditions(route) {
  return [
    ...(route.methods ? [code(route.methods.join(" "))] : []),
    ...(route.paths ?? []).map(code),
    ...(route.snis ?? []).map((name) => code(`SNI ${name}`)),
    ...(route.ports ?? []).map((port) => code(`port ${port}`)),
    ...(route.values ?? []).map(({ name, values, redacted }) => {
      const shown = [name, values.join(" or ")].filter(Boolean).join(": ");
      return line(code(shown), redacted && faint(" (", word("placeholder", "value redacted"), ")"));
    }),
    ...data.behaviours[route.behaviour].facts
      .filter((fact) => fact.label === "protocols" && fact.notable)
      .map((fact) => faint(fact.text)),
  ];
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
  return line(open && badge("info", word("open")), access && faint(`${open ? " " : ""}authentication: ${access}`));
}

/** @param {Service} service */
function backendsOf(service) {
  return some(service.backends, (backend) => line(
    backend.share && `${backend.share} `,
    objectLink(backend.object),
    backend.note && faint(` ${backend.note}`)));
}

/**
 * @param {Route} route
 * @param {string[]} words What was searched for.
 */
function routeCard(route, words = []) {
  const service = data.services[route.service];
  const covers = words.filter(looksLikeHost).map((host) => coverOf(route, host));
  return el("div", `card route ${toneOf(route.mark)}`,
    el("div", "title",
      el("span", "subject", nameLink("route", route.name)),
      markOf(route.mark),
      route.standing && badge(`${route.unchanged ? "info" : "rejected"} standing`, route.standing),
      el("span", "aside", objectLink(route.from[0]))),
    ...covers.map((cover) => cover && el("p", "toned unknown cover", cover)),
    labelled("flow", {
      host: lines(route.hosts, code) ?? faint(route.stream ? "not HTTP" : "any host"),
      match: lines(conditions(route), (condition) => condition) ?? faint("any request"),
      plugins: line(some(pluginsOn(route), pluginUse), accessOf(route)),
      backend: line(backendsOf(service), faint(`over ${service.protocol}`)),
    }));
}

/** @param {Route} route */
function routeFacts(route) {
  const behaviour = data.behaviours[route.behaviour];
  return labelled("facts", {
    expression: route.expression && code(route.expression),
    priority: route.priority,
    ...byLabel(behaviour.facts),
    consumers: lines(behaviour.admitted, (position) => {
      return nameLink("consumer", data.consumers[position].name);
    }),
    certificates: lines(route.certificates, (id) => (id ? objectLink(id) : "Kong's default")),
    service: nameLink("service", data.services[route.service].name),
  });
}

/** @param {Route} route */
function routeView(route) {
  const service = data.services[route.service];
  return [
    el("h2", "", "Route ", code(route.name)),
    refusalNote(),
    routeCard(route),
    routeFacts(route),
    findingsSection(route.from),
    section("Plugins, in the order in which they run",
      some(pluginsOn(route), ({ plugin, idle }) => pluginCard(plugin, idle), 20)),
    section("Plugins that run only for some consumers", some(consumerPluginsOn(route), pluginCard, 3)),
    section("Where it sends requests", serviceCard(service)),
    section("From", lines(route.from, objectLink)),
  ];
}

/** @param {Unrouted} unrouted */
function unroutedText(unrouted) {
  const object = objects[unrouted.object];
  return [object.ref, ...yamlLines(object.content?.spec, []).map((one) => one.text)];
}

/** @param {Unrouted} unrouted */
function unroutedCard(unrouted) {
  return el("div", `card unrouted ${toneOf(unrouted.mark)}`,
    el("div", "title",
      el("span", "subject", objectLink(unrouted.object)),
      markOf(unrouted.mark),
      badge("info", "no route in Kong")),
    unrouted.mark !== undefined && paragraph(data.findings[unrouted.mark].message));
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

const routesList = newList(/** @type {ListOf<Route | Unrouted>} */ ({
  view: "routes",
  title: "Routes",
  items: [...data.unrouted, ...data.routes].sort((a, b) => {
    return (a.mark ?? data.findings.length) - (b.mark ?? data.findings.length);
  }),
  size: (item) => ("name" in item ? 1 : 0),
  text: (item) => ("name" in item ? routeText(item) : unroutedText(item)),
  alsoMatches: (item, one) => "name" in item && looksLikeHost(one) && Boolean(coverOf(item, one)),
  facets: (item) => entityFacets("name" in item ? item : { from: [item.object] }),
  draw: (item, words) => ("name" in item ? routeCard(item, words) : unroutedCard(item)),
  intro: () => [refusalNote()],
  empty: "There are no routes.",
}));

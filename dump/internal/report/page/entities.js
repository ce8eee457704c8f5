// Kong's services, plugins and consumers.

/** @param {Service} service */
function backendsOf(service) {
  return some(service.backends, (backend) => line(
    backend.share && `${backend.share} `,
    objectLink(backend.object),
    backend.note && faint(` ${backend.note}`)));
}

/** @param {Service} service */
function targetsOf(service) {
  return lines(data.targets[service.targets], code) ??
    (service.targetsUnknown ? unknown("Unknown, since the bundle lacks its endpoints.") : line(faint("none is ready")));
}

/**
 * How the targets of the last good config differ, while Kong does not have this one.
 * @param {Service} service
 */
function liveTargetsOf(service) {
  return lines(service.endpoints, (position) => {
    const { action, name } = endpoints[position];
    const words = action === "added" ? "lacks" : action === "removed" ? "still has" : "has another weight for";
    return el("span", "live toned changed", `The last good config ${words} `, code(name.split(" ")[0]));
  });
}

/** @param {Service} service */
function serviceCard(service) {
  return el("div", "card service",
    el("div", "title", el("span", "subject", "service ", nameLink("service", service.name))),
    labelled("facts", {
      protocol: service.protocol,
      backends: backendsOf(service),
      targets: line(targetsOf(service), liveTargetsOf(service)),
      ...byLabel(data.serviceFacts[service.facts]),
    }));
}

/** @param {Service} service */
function serviceView(service) {
  return [
    el("h2", "", "Service ", code(service.name)),
    refusalNote(),
    serviceCard(service),
    findingsSection(service.from),
    section("Routes to it", some(routesTo(service), routeCard)),
    section("From", lines(service.from, objectLink)),
  ];
}

const servicesList = newList({
  view: "services",
  title: "Services",
  items: data.services,
  text: (service) => [service.name, ...data.targets[service.targets], ...service.from.map((id) => objects[id].ref)],
  facets: entityFacets,
  draw: serviceCard,
  intro: () => [refusalNote()],
  empty: "There are no services.",
  lacking: data.lacking.routes,
});

/**
 * @param {KongPlugin} plugin
 * @param {string} [idle] Why it does not run, on the route in question.
 */
function pluginCard(plugin, idle = plugin.idle) {
  const settings = data.settings[plugin.settings];
  return el("div", `card plugin ${idle ? "warning" : ""}`,
    el("div", "title",
      el("span", "subject", "plugin ", nameLink("plugin", pluginName(plugin))),
      idle && badge("warning", idle),
      plugin.from.length > 0 && el("span", "aside", objectLink(plugin.from[0]))),
    membersOf(settings).length > 0 ? yamlWithWords(settings) : el("p", "faint", "All its settings are the defaults."));
}

/** @param {KongPlugin} plugin */
function pluginView(plugin) {
  return [
    el("h2", "", "Plugin ", code(pluginName(plugin))),
    refusalNote(),
    pluginCard(plugin),
    el("p", "faint", "Defaults are left out."),
    findingsSection(plugin.from),
    plugin.consumer && section("Only for", nameLink("consumer", plugin.consumer)),
    section("Routes that it applies to", some(routesWith(plugin), routeCard)),
    section("From", lines(plugin.from, objectLink)),
  ];
}

const settingsTexts = data.settings.map((settings) => yamlLines(settings, []).map((one) => one.text).join("\n"));

const pluginsList = newList({
  view: "plugins",
  title: "Plugins",
  items: data.plugins,
  text: (plugin) => [
    pluginName(plugin), plugin.idle ?? "", ...plugin.from.map((id) => objects[id].ref), settingsTexts[plugin.settings],
  ],
  facets: entityFacets,
  draw: (plugin) => pluginCard(plugin),
  intro: () => [refusalNote()],
  empty: "There are no plugins.",
  lacking: data.lacking.plugins,
});

/** @param {Consumer} consumer */
function consumerCard(consumer) {
  const credentials = lines(consumer.credentials, ({ type, secret }) => {
    return type ? line(`${type}, from `, objectLink(secret)) : mayExistNote(secret);
  });
  return el("div", `card consumer ${toneOf(consumer.mark)}`,
    el("div", "title",
      el("span", "subject", "consumer ", nameLink("consumer", consumer.name)),
      markOf(consumer.mark),
      el("span", "aside", objectLink(consumer.from[0]))),
    consumer.mark !== undefined && paragraph(data.findings[consumer.mark].message),
    labelled("facts", {
      "custom ID": consumer.customID && code(consumer.customID),
      credentials: credentials ?? faint("none"),
      groups: lines(consumer.groups, code),
    }));
}

/** @param {Consumer} consumer */
function consumerView(consumer) {
  return [
    el("h2", "", "Consumer ", code(consumer.name)),
    refusalNote(),
    consumerCard(consumer),
    findingsSection(consumer.from),
    section("Plugins that run only for it", some(pluginsFor(consumer.name), pluginCard)),
  ];
}

/** @param {Consumer} consumer */
function consumerText(consumer) {
  return [
    consumer.name, consumer.customID ?? "", ...(consumer.groups ?? []), ...consumer.from.map((id) => objects[id].ref),
    ...(consumer.credentials ?? []).map((credential) => credential.type),
  ];
}

const consumersList = newList(/** @type {ListOf<Consumer | Fruitless>} */ ({
  view: "consumers",
  title: "Consumers",
  items: worstFirst([...data.leftOutConsumers, ...data.consumers]),
  text: (item) => ("name" in item ? consumerText(item) : fruitlessText(item)),
  facets: (item) => entityFacets("name" in item ? item : { from: [item.object] }),
  draw: (item) => ("name" in item ? consumerCard(item) : fruitlessCard(item)),
  intro: () => [refusalNote(), sumNote(data.consumers.length, "Kong consumer", data.leftOutConsumers)],
  empty: "There are no consumers.",
  lacking: data.lacking.consumers,
}));

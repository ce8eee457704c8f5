// Kong's services, plugins and consumers.

/** @param {Service} service */
function serviceCard(service) {
  return el("div", "card service",
    el("div", "title", el("span", "subject", "service ", nameLink("service", service.name))),
    labelled("facts", {
      protocol: service.protocol,
      backends: backendsOf(service),
      targets: lines(data.targets[service.targets], code) ??
        faint(service.targetsUnknown ? "not known, since the input has no endpoints for it" : "none is ready"),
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

const pluginsList = newList({
  view: "plugins",
  title: "Plugins",
  items: data.plugins,
  text: (plugin) => [pluginName(plugin), plugin.idle ?? "", ...plugin.from.map((id) => objects[id].ref)],
  facets: entityFacets,
  draw: (plugin) => pluginCard(plugin),
  intro: () => [refusalNote()],
  empty: "There are no plugins.",
});

/** @param {Consumer} consumer */
function consumerCard(consumer) {
  return el("div", "card consumer",
    el("div", "title",
      el("span", "subject", "consumer ", nameLink("consumer", consumer.name)),
      el("span", "aside", objectLink(consumer.from[0]))),
    labelled("facts", {
      "custom ID": consumer.customID && code(consumer.customID),
      credentials: lines(consumer.credentials, ({ type, secret }) => line(`${type}, from `, objectLink(secret))) ??
        faint("none"),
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

const consumersList = newList({
  view: "consumers",
  title: "Consumers",
  items: data.consumers,
  text: (consumer) => [
    consumer.name, consumer.customID ?? "", ...(consumer.groups ?? []), ...consumer.from.map((id) => objects[id].ref),
    ...(consumer.credentials ?? []).map((credential) => credential.type),
  ],
  facets: entityFacets,
  draw: consumerCard,
  intro: () => [refusalNote()],
  empty: "There are no consumers.",
});

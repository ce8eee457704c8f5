// Kubernetes objects: what each became, its YAML, and what was replaced in it.

/**
 * The object as a person would write it.
 * @param {Known} object
 */
function manifestOf(object) {
  const { content } = object;
  const manifest = { apiVersion: object.apiVersion, kind: object.kind, ...content };
  if (object.kind === "Secret" && content.data) {
    manifest.data = Object.fromEntries(Object.entries(content.data).map(([key, value]) => [key, decoded(value ?? "")]));
  }
  return manifest;
}

/** @param {string} base64 */
function decoded(base64) {
  return new TextDecoder().decode(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)));
}

/** @param {Known} object */
function ownFindings(object) {
  return findingsOn([object.id]).filter((finding) => finding.objects[0] === object.ref);
}

/**
 * @param {Known} object
 * @param {Finding[]} findings Their fields are marked.
 */
function manifestSection(object, findings = ownFindings(object)) {
  if (!object.content) {
    return undefined;
  }
  const marks = findings.map((finding) => {
    return { field: finding.field ?? "", note: `${finding.severity}: ${finding.code}` };
  });
  return section("Its YAML, redacted",
    el("div", "card", yamlWithWords(manifestOf(object), marks)),
    el("p", "faint", "It has only the fields that affect Kong, with the API server's defaults.",
      object.kind === "Secret" && " Its data is shown without base64."));
}

/** @param {Known} object */
function objectView(object) {
  const { id } = object;
  const isAtFault = ownFindings(object).length > 0;
  return [
    el("h2", "", code(object.ref)),
    paragraph(data.standings[data.standingOf[id - 1]]),
    findingsSection([id]),
    eventsSection(eventsOf(object.ref)),
    isAtFault && manifestSection(object),
    section("What changed with it", some(changesOf(object.ref), changeCard, 3)),
    section("Kong entities made from it",
      routesFrom(id).length > 0 && refusalNote(),
      some(routesFrom(id), (route) => line(routeCard(route), routeFacts(route)), 5),
      some(servicesFrom(id), serviceCard, 3),
      some(pluginsFrom(id), pluginCard, 3),
      some(consumersFrom(id), consumerCard, 3),
      some(othersFrom(id), (entity) => el("div", "row", code(entity.name)))),
    !isAtFault && manifestSection(object),
    section("When it changed", some(writesOf(id), writeRow, 5)),
    section("It references", lines(namesOf[id - 1], objectLink)),
    section("It is referenced by", lines(objectsThatName(id), (other) => objectLink(other.id))),
    section("Replaced in it", some(replacementsOf(id), replacements)),
  ];
}

/** @param {Known} object */
function objectRow(object) {
  return el("div", "row title", objectLink(object.id), markOf(data.marks[object.id]));
}

const objectsList = newList({
  view: "objects",
  title: "Objects",
  items: objects.filter((object) => object.content),
  text: ({ ref, content }) => [ref, ...membersOf(content.metadata?.annotations).map((pair) => pair.join(": "))],
  facets: (object) => entityFacets({ from: [object.id] }),
  draw: objectRow,
  empty: "There are no objects.",
});

/** @param {Replaced} group */
function replacements(group) {
  return line(some(group.fields, ({ field, why }) => line(code(field), " ", faint(data.reasons[why]))));
}

const redactedList = newList({
  view: "redacted",
  title: "Redacted",
  items: data.replaced,
  size: (group) => group.fields.length,
  text: (group) => [objects[group.object].ref, ...group.fields.map(({ field }) => field)],
  facets: (group) => facetsOf([objects[group.object].ref], []),
  draw: (group) => el("div", "card replaced",
    el("div", "title", el("span", "subject", group.object ? objectLink(group.object) : "Outside the objects")),
    replacements(group)),
  intro: () => [paragraph("Only what is known to be safe is kept. Each of these has a ", word("placeholder"),
    " in its place, or is left out.")],
  empty: "Nothing had to be replaced.",
});

// Findings, with their effects folded under them.

/**
 * @param {Finding} finding
 * @param {Child[]} more
 */
function findingCard(finding, ...more) {
  const [subject, ...others] = finding.objects;
  const isListed = findingNames.has(finding); // Those of a diff are not.
  return el("div", `card finding ${finding.severity}`,
    el("div", "title",
      badge(finding.severity, word(finding.severity)),
      el("span", "subject", subject ? refLink(subject) : code("the whole config")),
      finding.field && faint(code(finding.field)),
      el("span", "aside", isListed ? findingLink(finding) : code(finding.code))),
    paragraph(finding.message),
    finding.more && folded(`The ${number(finding.more.length)} more`, lines(finding.more, code)),
    others.length > 0 && labelled("facts", { "also involved": lines(others, refLink) }),
    finding.hint && el("p", "hint", finding.hint),
    ...more);
}

/** @param {Finding} finding */
function findingLink(finding) {
  return nameLink("finding", findingNames.get(finding) ?? "", finding.code);
}

/** @param {Finding} finding */
function findingView(finding) {
  const [cause, ...effects] = causesWith(finding).flatMap(findingsOfCause);
  const isCause = cause === finding;
  return [
    el("h2", "", `Finding ${findingNames.get(finding)} of ${number(data.findings.length)}`),
    findingCard(finding),
    el("p", "faint", `${data.meanings[finding.code] ?? ""} `,
      link(address("findings", { code: finding.code }), "All findings with this code")),
    isCause ? section("Findings caused by this one", some(effects, findingCard)) :
      section("It is caused by", cause && findingCard(cause)),
    section("Routes that it applies to", some(routesMarked(finding), routeCard, 3)),
    ...objectsNamed(finding.objects[0]).map((object) => manifestSection(object, [finding])),
  ];
}

/**
 * @param {Cause} cause
 * @param {Child[]} more
 */
function causeCard(cause, ...more) {
  const [finding, ...effects] = findingsOfCause(cause);
  const summary = `${count(effects.length, "finding")} caused by this one`;
  return findingCard(finding, effects.length > 0 && folded(summary, some(effects, findingCard)), ...more);
}

/** @param {Cause} cause */
function findingsOfCause(cause) {
  return [cause.finding, ...(cause.effects ?? [])].map((position) => data.findings[position]);
}

/**
 * A short sign of the worst finding that bears on something.
 * @param {number | undefined} position
 */
function markOf(position) {
  const finding = position === undefined ? undefined : data.findings[position];
  return finding && el("span", "mark", badge(finding.severity, word(finding.severity)), " ", findingLink(finding));
}

/** @param {number | undefined} position */
function toneOf(position) {
  return position === undefined ? "" : data.findings[position].severity;
}

/** @param {number[]} ids */
function findingsSection(ids) {
  return section("Findings", some(findingsOn(ids), findingCard));
}

/** @param {KongEvent[] | undefined} events */
function eventsSection(events) {
  return section("What the controller said, in Events that may be out of date", some(events, (event) => {
    return el("div", "card event",
      el("div", "title",
        el("span", "subject", refLink(event.object)),
        code(event.reason),
        el("span", "aside faint", count(event.count, "time"), event.lastSeen && `, last at ${event.lastSeen}`)),
      paragraph(event.message));
  }, 3));
}

const findingsList = newList({
  view: "findings",
  title: "Findings",
  items: data.causes,
  size: (cause) => findingsOfCause(cause).length,
  text: (cause) => findingsOfCause(cause).flatMap((f) => [f.severity, f.code, f.message, f.field ?? "", ...f.objects]),
  facets(cause) {
    const findings = findingsOfCause(cause);
    return facetsOf(findings.flatMap((finding) => finding.objects), findings);
  },
  draw: (cause) => causeCard(cause),
  intro: () => [el("p", "faint", data.meanings[currentAddress().params.code])],
  empty: "There are none.",
});

const unreadList = newList({
  view: "unread",
  title: "Not read",
  items: data.unread,
  text: (unread) => [unread.what, unread.why],
  facets: (unread) => ({ kind: [unread.kind ?? ""], namespace: [unread.namespace ?? ""] }),
  draw: (unread) => el("div", "row", code(unread.what), " ", faint(unread.why)),
  intro: () => [paragraph(data.verdict.basis), el("p", "faint",
    "What was not read is unknown, not missing. Where it is needed, it has a ", word("placeholder"), ".")],
  empty: "Everything was read.",
});

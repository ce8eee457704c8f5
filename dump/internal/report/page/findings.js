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
    ...objectsNamed(finding.missing ?? "").map((object) => mayExistNote(object.id)),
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
    el("p", "faint", `${meanings.get(finding.code) ?? ""} `,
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
  intro: () => [el("p", "faint", meanings.get(currentAddress().params.code))],
  empty: "There are none.",
});

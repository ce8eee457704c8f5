// What differs from the last good config.

/** @param {Edit} edit */
function editLines(edit) {
  /**
   * @param {string} tone
   * @param {string} text
   */
  const toned = (tone, text) => el("span", `toned ${tone}`, text);
  if (edit.hidden) {
    return [toned("changed", `~ ${edit.field}: changed, from one redacted value to another`)];
  }
  return [
    edit.old !== undefined && toned("removed", `- ${edit.field}: ${JSON.stringify(edit.old)}`),
    edit.new !== undefined && toned("added", `+ ${edit.field}: ${JSON.stringify(edit.new)}`),
  ];
}

/** @param {Change} change */
function changeCard(change) {
  const [subject, ...others] = change.objects;
  return el("div", `card change ${change.rejected ? "rejected" : change.action}`,
    el("div", "title",
      badge(change.action, change.action),
      change.rejected && badge("rejected", word("rejected")),
      el("span", "subject", `${change.entity} `, entityLink(change.entity, change.name)),
      subject && el("span", "aside", refLink(subject))),
    change.content && yaml(change.content),
    change.edits && el("pre", "", ...change.edits.flatMap(editLines)),
    others.length > 0 && folded(`From ${count(others.length, "more object")}`, lines(others, refLink)));
}

/** @param {Shift} shift */
function shiftCard(shift) {
  return el("div", `card shift ${shift.opened ? "rejected" : "changed"}`,
    el("div", "title",
      el("span", "subject", shift.request ? requestLink(shift.request, shift.title) : code(shift.title)),
      shift.opened && badge("rejected", "no longer needs credentials")),
    labelled("facts", {
      before: fateLine(shift.before),
      now: fateLine(shift.after),
    }),
    ...(shift.hints ?? []).map((hint) => el("p", "hint", hint)));
}

/** @param {Fate} fate */
function fateLine({ text, objects: [owner], unknown: why }) {
  return line(text, owner && line(faint("from "), refLink(owner)), cannotKnow(why));
}

/** Says what was compared, or why nothing was. */
function baselineNote() {
  if (!data.diff) {
    return [
      paragraph("It is not known what changed from the ", word("last-good", "last good config"), "."),
      el("p", data.noDiff ? "toned unknown" : "faint", `Why: ${data.noDiff ?? "none was given to compare with"}.`),
    ];
  }
  const { totals, source, trust, notes = [], secretsMoved } = data.diff;
  return [
    paragraph(`${totals} The `, word("last-good", "last good config"), " is ", code(source), `. ${trust}`),
    ...notes.map((note) => el("p", "toned unknown", note)),
    secretsMoved && labelled("facts", { "with a new version": lines(secretsMoved, refLink) }),
  ];
}

function trafficSection() {
  return section("Requests whose outcome changes", ...comparisonNote(), requestsList.preview(""));
}

/** Says how many requests change, and which were compared. */
function comparisonNote() {
  const { trafficTotals, compared, notCompared = [] } = data.diff ?? {};
  return [
    trafficTotals && paragraph(trafficTotals),
    compared && el("p", "faint", compared),
    lines(notCompared, (what) => unknown(`Not compared: ${what}`)),
  ];
}

const requestsList = newList({
  view: "requests",
  title: "Changed requests",
  isHidden: !data.diff?.traffic.length,
  items: data.diff?.traffic,
  text: ({ title, before, after }) => [title, before.text, after.text, ...before.objects, ...after.objects],
  facets: ({ before, after }) => facetsOf([...before.objects, ...after.objects], []),
  draw: shiftCard,
  intro: () => [...comparisonNote(), el("p", "faint", "Each request stands for all that change in the same way.")],
  empty: data.diff?.trafficTotals ? "" : "Unknown.",
});

function endpointsSection() {
  return section("Targets added or removed as pods changed", some(endpoints, (change) => {
    return el("div", "row", badge(change.action, change.action), " ", code(change.name), " ",
      change.objects[0] && refLink(change.objects[0]));
  }, 3));
}

const changesList = newList({
  view: "changes",
  title: "Changes",
  items: data.diff && changes,
  text: (change) => [
    change.action, change.entity, change.name, ...change.objects, ...(change.edits ?? []).map((edit) => edit.field),
  ],
  facets: (change) => ({ ...facetsOf(change.objects, []), severity: change.rejected ? ["rejected"] : [] }),
  draw: changeCard,
  intro: () => [
    ...baselineNote(),
    section("Findings of this comparison", some(data.diff?.findings, findingCard, 3)),
    trafficSection(),
    endpointsSection(),
    data.diff && el("h3", "", "Entities"),
  ],
  empty: data.diff ? "Nothing changed." : "",
});

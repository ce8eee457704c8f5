// The parts that several views share.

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

/** Says, as kicdump route does, what the bundle lacks that may change an answer. */
function answerNotes() {
  return data.answerNotes.length > 0 && el("div", "notes", ...data.answerNotes.map(unknown));
}

/**
 * Says why an object that the bundle does not have may exist all the same. It is nothing if there is no such reason.
 * @param {number} id
 */
function mayExistNote(id) {
  const why = data.whyUnknown[id];
  return why && el("p", "toned unknown may-exist", "Unknown, since ", objectLink(id), ` ${why}.`);
}

/** @param {string | undefined} why */
function cannotKnow(why) {
  return why && unknown(`Cannot know: ${why}.`);
}

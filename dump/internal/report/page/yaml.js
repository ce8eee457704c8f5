// Shows JSON as the YAML that people write, with some fields marked.

/**
 * @param {unknown} value
 * @returns {[string, unknown][]}
 */
function membersOf(value) {
  return value !== null && typeof value === "object" ? Object.entries(value) : [];
}

/** @param {unknown} value */
function yamlScalar(value) {
  const isPlain = typeof value === "string" && /^[A-Za-z/][\w./~-]*$/.test(value);
  const readsAsOther = /^(true|false|null|yes|no|on|off|y|n)$/i.test(String(value));
  return isPlain && !readsAsOther ? value : JSON.stringify(value);
}

/**
 * Follows a field such as spec.rules[0].host as far as the value has it, and returns the keys on the way.
 * @param {unknown} value
 * @param {string} field
 * @returns {string[]}
 */
function pathTo(value, field) {
  const rest = field.replace(/^[.[\]]+/, "");
  const fitting = membersOf(value).filter(([key]) => rest.startsWith(key) && /^$|^[.[\]]/.test(rest.slice(key.length)));
  const [longest] = fitting.sort(([a], [b]) => b.length - a.length); // A key may have dots.
  return longest ? [longest[0], ...pathTo(longest[1], rest.slice(longest[0].length))] : [];
}

/** @typedef {{path: string[], text: string}} YAMLLine */

/**
 * @param {unknown} value
 * @param {string[]} path
 * @returns {YAMLLine[]}
 */
function yamlLines(value, path) {
  const isList = Array.isArray(value);
  return membersOf(value).flatMap(([key, member]) => {
    const here = [...path, key];
    const label = isList ? "-" : `${yamlScalar(key)}:`;
    /** @param {YAMLLine[]} inner */
    const indented = (inner) => inner.map((one) => ({ ...one, text: `  ${one.text}` }));

    if (typeof member === "string" && member.includes("\n")) {
      const block = member.trimEnd().split("\n").map((text) => ({ path: here, text }));
      return [{ path: here, text: `${label} |` }, ...indented(block)];
    }
    const below = yamlLines(member, here);
    if (below.length === 0) {
      return [{ path: here, text: `${label} ${yamlScalar(member)}` }];
    }
    if (isList) {
      return [{ ...below[0], text: `- ${below[0].text}` }, ...indented(below.slice(1))];
    }
    return [{ path: here, text: label }, ...(Array.isArray(member) ? below : indented(below))];
  });
}

/**
 * @param {unknown} value
 * @param {{field: string, note: string}[]} marks
 */
function yaml(value, marks = []) {
  const all = yamlLines(value, []);
  const noted = marks.map((mark) => ({ ...mark, path: pathTo(value, mark.field), isSaid: false }));
  const block = el("pre", "yaml");
  for (const { path, text } of all) {
    const here = noted.filter((mark) => mark.path.length > 0 && mark.path.every((key, i) => path[i] === key));
    const unsaid = here.filter((mark) => !mark.isSaid);
    unsaid.forEach((mark) => (mark.isSaid = true));
    const notes = [...new Set(unsaid.map((mark) => mark.note))].join(", ");
    block.append(el(here.length > 0 ? "mark" : "span", "", text, notes && el("b", "", `  # ← ${notes}`)));
  }
  return block;
}

/**
 * YAML, and the words for the values in it that are not real.
 * @param {unknown} value
 * @param {{field: string, note: string}[]} marks
 */
function yamlWithWords(value, marks = []) {
  const block = yaml(value, marks);
  const text = block.textContent ?? "";
  return line(block,
    text.includes("redacted-") && el("p", "faint", "Text that starts with redacted- is a ", word("placeholder"), "."),
    text.includes("-----BEGIN") && el("p", "faint", "A certificate or key is a ", word("placeholder"), "."));
}

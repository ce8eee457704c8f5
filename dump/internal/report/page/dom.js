// Building blocks. Strings only ever become text nodes, so nothing in the data can be markup.

/** @typedef {Node | string | false | 0 | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
function el(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...present(children));
  return element;
}

/** @param {Child[]} children */
function present(children) {
  return /** @type {(Node | string)[]} */ (children.filter(Boolean));
}

/** @param {string} id */
function byID(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} text */
function code(text) {
  return el("code", "", text);
}

/** @param {Child[]} children */
function faint(...children) {
  return el("span", "faint", ...children);
}

/** @param {Child[]} children */
function paragraph(...children) {
  return el("p", "", ...children);
}

/** @param {Child[]} children */
function line(...children) {
  return el("div", "", ...children);
}

/** @param {string} sentence It says what is not known. */
function unknown(sentence) {
  return el("p", "toned unknown", sentence);
}

/**
 * @param {string} tone
 * @param {Child[]} children
 */
function badge(tone, ...children) {
  return el("span", `badge ${tone}`, ...children);
}

/**
 * One of the page's own words, which explains itself when it is pressed.
 * @param {string} name
 */
function word(name, text = name) {
  const button = el("button", "word", text);
  button.setAttribute("popovertarget", `word-${name}`);
  return button;
}

/**
 * A heading with its content, or nothing if there is no content.
 * @param {string} title
 * @param {Child[]} children
 */
function section(title, ...children) {
  return present(children).length > 0 && el("section", "", el("h3", "", title), ...children);
}

/**
 * @param {string} summary
 * @param {Child[]} children
 */
function folded(summary, ...children) {
  return el("details", "", el("summary", "", summary), ...children);
}

/**
 * Labelled values, without those that are empty.
 * @param {string} className
 * @param {Record<string, Child>} values
 */
function labelled(className, values) {
  const pairs = Object.entries(values).filter(([, value]) => value);
  return el("dl", className, ...pairs.map(([label, value]) => line(el("dt", "", label), el("dd", "", value))));
}

/**
 * Several facts may have one label.
 * @param {Fact[]} facts
 */
function byLabel(facts) {
  /** @type {Record<string, HTMLElement>} */
  const values = Object.create(null);
  for (const { label, text, notable } of facts) {
    values[label] ??= line();
    values[label].append(el("div", notable ? "toned warning" : "", text));
  }
  return values;
}

/** @param {number} n */
function number(n) {
  return n.toLocaleString("en");
}

/**
 * @param {number} n
 * @param {string} noun
 */
function count(n, noun) {
  return `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
}

/**
 * Draws the first few items, and a button for more. It is nothing if there are none.
 * @template T
 * @param {T[] | undefined} items
 * @param {(item: T) => Node} draw
 */
function some(items, draw, first = 8) {
  if (!items?.length) {
    return undefined;
  }
  const rest = el("button", "rest");
  const container = el("div", "some", rest);
  let shown = 0;
  /** @param {number} more */
  const show = (more) => {
    rest.before(...items.slice(shown, shown + more).map((item) => draw(item)));
    shown += more;
    rest.textContent = `and ${number(items.length - shown)} more`;
    if (shown >= items.length) {
      rest.remove();
    }
  };
  rest.onclick = () => {
    const last = rest.previousElementSibling;
    show(100);
    last?.nextElementSibling?.querySelector("a")?.focus();
  };
  show(first);
  return container;
}

/**
 * @template T
 * @param {T[] | undefined} items
 * @param {(item: T) => Child} draw
 */
function lines(items, draw) {
  return some(items, (item) => line(draw(item)));
}

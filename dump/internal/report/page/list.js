// A list that a search and filters narrow.

/** @typedef {Partial<Record<"severity" | "code" | "namespace" | "kind", string[]>>} Facets */

/**
 * @template T
 * @typedef {object} ListOf
 * @property {string} view
 * @property {string} title
 * @property {T[] | undefined} items Undefined where nothing is known, which is not the same as none.
 * @property {(item: T) => string[]} text What a search sees.
 * @property {(item: T) => Facets} facets
 * @property {(item: T, words: string[]) => Node} draw
 * @property {(word: string) => ((item: T) => boolean) | undefined} [alsoMatching] Tells items that lack the word.
 * @property {(item: T) => number} [size] How many an item counts for, which is 1 or more.
 * @property {() => Child[]} [intro]
 * @property {string} empty
 * @property {string} [lacking] Why it may not be whole.
 * @property {boolean} [isHidden] It has no tab.
 */

/**
 * @typedef {object} List
 * @property {string} view
 * @property {string} title
 * @property {boolean} [isHidden]
 * @property {(query: string) => string | undefined} count
 * @property {(query: string) => number} closeness That of its best match.
 * @property {(query: string) => Child} preview
 * @property {(params: Record<string, string>) => Child[]} draw
 */

const facetNames = /** @type {const} */ (["severity", "code", "namespace", "kind"]);

/** How close a match is, best first: a whole name, a whole word, a part of one, or a match without the word. */
const closeness = { name: 0, word: 1, part: 2, indirect: 3, none: 4 };

/** @param {string} query */
function wordsOf(query) {
  return query.split(/\s+/).map(unquoted).filter(Boolean);
}

/** @param {string} text */
function unquoted(text) {
  return text.trim().replace(/^["'`<“‘](.*)["'`>”’]$/, "$1");
}

/** @param {string} text */
function literally(text) {
  return text.replace(/[^\w]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/**
 * Reads KIND/NAME or KIND/NAMESPACE/NAME as kubectl would, and gives a pattern for the objects that it may mean.
 * @param {string} sought
 */
function refPattern(sought) {
  const [, alias, namespace, name] = sought.match(/^(\w+)\/(?:([^/]*)\/)?([^/]+)$/) ?? [];
  const kind = kinds.find((one) => [one.kind.toLowerCase(), ...one.aliases].includes(alias))?.kind.toLowerCase();
  return kind && `^${kind}/${namespace === undefined ? "[^/\n]*" : literally(namespace)}/${literally(name)}`;
}

/**
 * Returns how close an item is to one word of a search. Its text is in lower case, with one value to a line.
 * @template T
 * @param {ListOf<T>} list
 * @param {string} typed
 * @returns {(item: T, text: string) => number}
 */
function closenessTo(list, typed) {
  const sought = typed.toLowerCase();
  const literal = literally(sought);
  const ref = refPattern(sought);
  const [asRef, asStartOfRef] = ref ? [new RegExp(`${ref}$`, "m"), new RegExp(ref, "m")] : [];
  const asName = new RegExp(`(^|/)${literal}$`, "m");
  const asWord = new RegExp(`(?<![\\w-])${literal}(?![\\w-])`);
  const alsoMatches = list.alsoMatching?.(typed);
  return (item, text) => {
    if (asStartOfRef?.test(text)) {
      return asRef?.test(text) ? closeness.name : closeness.part;
    }
    if (!text.includes(sought)) {
      return alsoMatches?.(item) ? closeness.indirect : closeness.none;
    }
    return asName.test(text) ? closeness.name : asWord.test(text) ? closeness.word : closeness.part;
  };
}

/**
 * Returns a search of the items. Their texts are made as the page opens, so that the first key is as quick as the next.
 * @template T
 * @param {ListOf<T>} list
 * @param {T[]} items
 * @returns {(query: string) => {found: T[], best: number}}
 */
function searchOf(list, items) {
  const texts = items.map((item) => list.text(item).join("\n").toLowerCase());

  /** @param {string} query */
  function matching(query) {
    const tests = wordsOf(query).map((one) => closenessTo(list, one));
    /** @type {T[][]} */
    const ranks = Array.from({ length: closeness.none }, () => []);
    items.forEach((item, i) => {
      ranks[tests.reduce((worst, test) => Math.max(worst, test(item, texts[i])), 0)]?.push(item);
    });
    const best = ranks.findIndex((rank) => rank.length > 0);
    return { query, found: ranks.flat(), best: best < 0 ? closeness.none : best };
  }

  // The tabs and the view both ask for each query.
  let last = { query: "", found: items, best: closeness.name };
  return (query) => (last = query === last.query ? last : matching(query));
}

/**
 * Says that a list may lack items, since some objects were not read.
 * @param {string | undefined} why
 */
function lackingNote(why) {
  return why && el("p", "toned unknown lacking", `Unknown whether there are more: ${why}. `,
    data.unread.length > 0 && link(address("unread"), "See what was not read"));
}

/**
 * @template T
 * @param {ListOf<T>} list
 * @returns {List}
 */
function newList(list) {
  const items = list.items ?? [];
  const search = searchOf(list, items);
  const { lacking } = list;

  /** @param {T[]} found */
  const sizeOf = (found) => found.reduce((sum, item) => sum + (list.size?.(item) ?? 1), 0);
  const choices = once(() => choicesAmong(items.map(list.facets)));

  return {
    view: list.view,
    title: list.title,
    isHidden: list.isHidden,
    count: (query) => list.items && (lacking && items.length === 0 ? "?" : number(sizeOf(search(query).found))),
    closeness: (query) => search(query).best,
    preview: (query) => some(search(query).found, (item) => list.draw(item, wordsOf(query)), 5),
    draw(params) {
      const query = params.q ?? "";
      const chosen = facetNames.filter((name) => params[name]);
      const found = search(query).found.filter((item) => {
        return chosen.every((name) => list.facets(item)[name]?.includes(params[name]));
      });
      const isNarrowed = found.length < items.length;
      const cards = some(found, (item) => list.draw(item, wordsOf(query)), 50);
      const empty = lacking ? unknown(`Unknown: ${lacking}.`) : paragraph(list.empty);
      return [
        el("h2", "", list.title),
        ...(list.intro?.() ?? []),
        items.length > 0 && lackingNote(lacking),
        filters(list.view, params, choices()),
        isNarrowed && el("p", "faint matches", `${number(sizeOf(found))} of ${number(sizeOf(items))} match.`),
        el("div", "list", cards ?? (!isNarrowed && empty)),
      ];
    },
  };
}

/** @param {Facets[]} all */
function choicesAmong(all) {
  return new Map(facetNames.map((name) => {
    const values = new Set(all.flatMap((facets) => facets[name] ?? []));
    return [name, [...values].filter(Boolean).sort()];
  }));
}

/**
 * @param {string} view
 * @param {Record<string, string>} params
 * @param {Map<string, string[]>} choices
 */
function filters(view, params, choices) {
  const bar = el("div", "filters");
  for (const [name, values] of choices) {
    const chosen = params[name] ?? "";
    if (values.length < 2 && !chosen) {
      continue;
    }
    const select = el("select", "");
    select.id = `filter-${name}`;
    for (const value of new Set(["", ...values, chosen])) {
      select.append(new Option(value || "any", value, false, value === chosen));
    }
    select.onchange = () => (location.hash = address(view, { ...params, [name]: select.value }));
    bar.append(el("label", "", `${name} `, select));
  }
  return bar;
}

/**
 * The facets of something that belongs to these objects and has these findings.
 * @param {string[]} refs
 * @param {Finding[]} findings
 * @returns {Facets}
 */
function facetsOf(refs, findings) {
  return {
    severity: findings.map((finding) => finding.severity),
    code: findings.map((finding) => finding.code),
    kind: refs.map((ref) => ref.split("/")[0]),
    namespace: refs.map((ref) => ref.split("/")[1]),
  };
}

/** @param {{from: number[]}} entity */
function entityFacets(entity) {
  return facetsOf(entity.from.slice(0, 1).map((id) => objects[id].ref), findingsOn(entity.from));
}

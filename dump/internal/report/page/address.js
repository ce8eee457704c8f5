// The address holds the view and its filters, as #VIEW?KEY=VALUE, so that Back works and a link can be passed on.

/**
 * A search may have credentials, so an address has only one whose words the page itself has. Any other is kept here,
 * and the address has its key.
 * @type {Map<string, string>}
 */
const typedSearches = new Map();

/** @param {string} query */
function keyOfSearch(query) {
  const key = [...typedSearches].find(([, text]) => text === query)?.[0] ?? Math.random().toString(36).slice(2);
  typedSearches.set(key, query);
  return key;
}

/** @typedef {{view: string, params: Record<string, string>}} Address */

function currentAddress() {
  return addressIn(location.hash);
}

/**
 * @param {string} hash
 * @returns {Address}
 */
function addressIn(hash) {
  const [view, ...query] = hash.slice(1).split("?");
  const { typed, ...params } = Object.fromEntries(new URLSearchParams(query.join("?")));
  params.q = typedSearches.get(typed) ?? params.q ?? "";
  return { view: view || "overview", params };
}

/**
 * @param {string} view
 * @param {Record<string, string | undefined>} params
 */
function address(view, params = {}) {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(params)) {
    if (value && key === "q" && !isOnPage(value)) {
      query.set("typed", keyOfSearch(value));
    } else if (value) {
      query.set(key, value);
    }
  }
  const text = query.toString().replaceAll("%2F", "/");
  return text ? `#${view}?${text}` : `#${view}`;
}

/**
 * @param {string} href
 * @param {Child[]} children
 */
function link(href, ...children) {
  const anchor = el("a", "", ...children);
  anchor.href = href;
  return anchor;
}

/**
 * @param {string} view
 * @param {string} name
 */
function nameLink(view, name, text = name) {
  return link(address(view, { name }), code(text));
}

/**
 * A link that follows one of the page's own requests, with all that it has.
 * @param {KongRequest} request
 */
function requestLink({ method, url, headers }, text = `${method} ${url}`) {
  return link(address("request", { method, url, headers: headers?.join("\n") }), code(text));
}

/** @param {string} ref */
function refLink(ref) {
  return nameLink("object", ref);
}

/** @param {number} id */
function objectLink(id) {
  return refLink(objects[id].ref);
}

/**
 * A link to the view of a Kong entity, or just its name if this config has no such view.
 * @param {string} entity
 * @param {string} name
 */
function entityLink(entity, name) {
  const lookups = { route: routesNamed, service: servicesNamed, plugin: pluginsNamed, consumer: consumersNamed };
  const hasView = Object.entries(lookups).some(([view, named]) => view === entity && named(name).length > 0);
  return hasView ? nameLink(entity, name) : code(name);
}

// Narrows the routes to those that could take a request. This never says which one wins: only kicdump route does.

/** @param {string} query */
function pastedURL(query) {
  return /^https?:\/\/\S+$/i.test(query.trim()) && URL.canParse(query.trim()) ? query.trim() : undefined;
}

/** @param {string} text */
function looksLikeHost(text) {
  return /^(localhost|[a-z0-9-]+(\.[a-z0-9-]+)+)(:\d+)?$/.test(text);
}

/** @param {string} host */
function withoutPort(host) {
  return host.toLowerCase().replace(/:\d+$/, "");
}

/**
 * Says how a route is open to a host that it does not name. It is undefined if it is not, or names it.
 * @param {Route} route
 * @param {string} host
 */
function coverOf(route, host) {
  if (route.stream || namesHost(route, host)) {
    return undefined;
  }
  if (!route.hosts) {
    return `It matches any host, including ${host}.`;
  }
  const name = withoutPort(host);
  const wildcard = route.hosts.map(withoutPort).find((pattern) => {
    return pattern.startsWith("*") && name.endsWith(pattern.slice(1)) ||
      pattern.endsWith("*") && name.startsWith(pattern.slice(0, -1));
  });
  return wildcard && `Its wildcard ${wildcard} covers ${host}.`;
}

/**
 * @param {Route} route
 * @param {string} host
 */
function namesHost(route, host) {
  return route.hosts?.some((own) => withoutPort(own) === withoutPort(host)) ?? false;
}

/**
 * Rules a route out only if the path cannot start as it needs. Kong rewrites an unusual path first.
 * @param {Route} route
 * @param {string} path
 */
function couldTakePath(route, path) {
  const isUsual = /^[\w/.~-]*$/.test(path) && !/\/\/|\/\.\.?(\/|$)/.test(path);
  return !isUsual || !route.paths || route.paths.some((own) => path.startsWith(literalStart(own)));
}

/** @param {string} path A prefix, =PATH or ~REGEX. */
function literalStart(path) {
  const start = path.includes("|") ? "" : path.replace(/^[=~]/, "");
  return start.match(/^(?:[\w/-](?![*?{]))*/)?.[0] ?? "";
}

/** @param {string} text */
function shellWord(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** Only kicdump serve lets the page ask anything. */
function isServed() {
  return document.querySelector("meta[http-equiv]")?.getAttribute("content")?.includes("connect-src") ?? false;
}

/** @param {string} url */
function servedAnswer(url) {
  const answer = el("pre", "answer", "Asking kicdump…");
  fetch(`route?${new URLSearchParams({ url, format: "text" })}`)
    .then((response) => response.text())
    .catch(() => "kicdump serve did not answer. Is it still running?")
    .then((text) => (answer.textContent = text));
  return section("What Kong does with it", el("div", "card", answer));
}

/** @param {string} url */
function requestView(url) {
  const { hostname } = new URL(url);
  const path = url.match(/^\w+:\/\/[^/?#]*([^?#]*)/)?.[1] || "/"; // As it was typed: URL would tidy it.
  const forHost = data.routes.filter((route) => namesHost(route, hostname) || coverOf(route, hostname));
  const candidates = forHost.filter((route) => couldTakePath(route, path));
  const others = forHost.filter((route) => !couldTakePath(route, path));
  const unrouted = data.unrouted.filter((one) => unroutedText(one).join().includes(hostname));
  /** @param {Route} route */
  const card = (route) => routeCard(route, [hostname]);
  return [
    el("h2", "", "A request for ", code(url)),
    refusalNote(),
    isServed() && servedAnswer(url),
    section("Routes that could match it",
      el("div", "candidates", some(candidates, card, 20) ?? paragraph("None: no route is for that host and path.")),
      paragraph("Methods, headers, regexes and priorities decide among them. This command works that out:"),
      el("pre", "card command", `kicdump route -f BUNDLE ${shellWord(url)}`)),
    section("Objects with that host that became no route", some(unrouted, unroutedCard)),
    section("Routes for that host and other paths", some(others, card, 3)),
  ];
}

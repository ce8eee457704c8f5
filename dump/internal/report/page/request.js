// Narrows the routes to those that could take a request. This never says which one wins: only kicdump route does.

/**
 * A request that was typed. It is certain if the text could be nothing else, and has no path if that was left out.
 * @typedef {{method?: string, url: string, host: string, port?: string, path?: string, isStream: boolean,
 *   isCertain: boolean}} Asked
 */

/**
 * Reads [METHOD] [SCHEME://]HOST[:PORT][/PATH]. The path stays as it was typed: URL would tidy it.
 * @param {string} text
 * @returns {Asked | undefined}
 */
function requestIn(text) {
  const [, method, url, scheme, host, port, path, rest] = text.trim().match(requestPattern) ?? [];
  const isMethod = !method || scheme || /^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$/.test(method);
  if (!url || !isMethod || !(scheme || port || /\.|^localhost$/.test(host))) {
    return undefined;
  }
  return {
    method: method?.toUpperCase(),
    url,
    host: host.toLowerCase(),
    port,
    path: path ?? (scheme || rest ? "/" : undefined),
    isStream: /^(tcp|tls|udp)$/i.test(scheme ?? ""),
    isCertain: Boolean(scheme || method),
  };
}

const requestPattern = new RegExp(String.raw`^(?:([a-z]+)\s+)?` +
  String.raw`((?:(https?|wss?|grpcs?|tcp|tls|udp)://(?:[^\s/?#]*@)?)?` +
  String.raw`([\w-]+(?:\.[\w-]+)*|\[[\da-f:]+\])(?::(\d+))?(/[^\s?#]*)?([?#]\S*)?)$`, "i");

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
  const wildcard = route.hosts.map(withoutPort).find((pattern) => {
    return pattern.startsWith("*") && host.endsWith(pattern.slice(1)) ||
      pattern.endsWith("*") && host.startsWith(pattern.slice(0, -1));
  });
  return wildcard && `Its wildcard ${wildcard} covers ${host}.`;
}

/**
 * @param {Route} route
 * @param {string} host
 */
function namesHost(route, host) {
  return route.hosts?.some((own) => withoutPort(own) === host) ?? false;
}

/**
 * A stream's port may be another at Kong than at its Service, so with a scheme any stream route could take it.
 * @param {Route} route
 * @param {Asked} request
 */
function couldTakeHost(route, { host, port = "", isStream, isCertain }) {
  if (route.stream) {
    return isStream || !isCertain && Boolean(route.ports?.includes(port) || route.snis?.includes(host));
  }
  return !isStream && (namesHost(route, host) || Boolean(coverOf(route, host)));
}

/**
 * Rules a route out only if the path cannot start as it needs. Kong rewrites an unusual path first.
 * @param {Route} route
 * @param {Asked} request
 */
function couldTake(route, request) {
  const { path = "" } = request;
  const isUsual = /^[\w/.~-]+$/.test(path) && !/\/\/|\/\.\.?(\/|$)/.test(path);
  return couldTakeHost(route, request) &&
    (!isUsual || !route.paths || route.paths.some((own) => path.startsWith(literalStart(own))));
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

/** @param {Asked} request */
function requestView(request) {
  const { method, url, host, port = "" } = request;
  /** @param {Route} route */
  const isNamed = (route) => Number(namesHost(route, host) || (route.ports ?? []).includes(port));
  const forHost = data.routes.filter((route) => couldTakeHost(route, request)).sort((a, b) => isNamed(b) - isNamed(a));
  const candidates = forHost.filter((route) => couldTake(route, request));
  const others = forHost.filter((route) => !couldTake(route, request));
  const unrouted = data.unrouted.filter((one) => fruitlessText(one).join().includes(host));
  /** @param {Route} route */
  const card = (route) => routeCard(route, [url]);
  const none = data.lacking.routes ? "Unknown: none of the routes that were read is for that host and path." :
    "None: no route is for that host and path.";
  return [
    el("h2", "", "A request for ", code(method ? `${method} ${url}` : url)),
    refusalNote(),
    isServed() && requestForm({ request: url, method }),
    section("Routes that could match it",
      el("div", "candidates", some(candidates, card, 20) ?? paragraph(none)),
      lackingNote("routes"),
      paragraph("Methods, headers, regexes and priorities decide among them. This command works that out:"),
      el("pre", "card command", `kicdump route -f BUNDLE ${method ? `-X ${method} ` : ""}${shellWord(url)}`)),
    section("Objects with that host that became no route", some(unrouted, fruitlessCard)),
    section("Routes for that host and other paths", some(others, card, 3)),
  ];
}

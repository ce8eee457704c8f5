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
  const [, method, url, scheme, host, port, path, rest] = wordsOf(text).join(" ").match(requestPattern) ?? [];
  const isMethod = !method || scheme || /^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$/.test(method);
  const isHost = /\.|^localhost$/.test(host) && !annotationPrefix.test(host);
  if (!url || !isMethod || !(scheme || port || isHost)) {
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

const annotationPrefix = /^konghq\.com$|(^|\.)(kubernetes|k8s)\.io$/;

const requestPattern = new RegExp(String.raw`^(?:([a-z]+)\s+)?` +
  String.raw`((?:(https?|wss?|grpcs?|tcp|tls|udp)://(?:[^\s/?#]*@)?)?` +
  String.raw`([\w-]+(?:\.[\w-]+)*|\[[\da-f:]+\])(?::(\d+))?(/[^\s?#]*)?([?#]\S*)?)$`, "i");

/**
 * Finds a curl command or a line of Kong's log. Only kicdump route reads those, so the page draws nothing from them.
 * @param {string} text
 */
function commandIn(text) {
  if (/"[A-Z_-]+ \/\S* HTTP\/[\d.]+"/.test(text)) {
    return text.trim();
  }
  // The search has one line, so the backslash that ended a line is now before a space. Quoted text stays as it is.
  return text.match(/(?<=^|[\s$])curl(\.exe)?\s.*/s)?.[0]
    .replace(/(?<=\s)(\\\s)|\\.|'[^']*'|"(?:\\.|[^"\\])*"/gs, (all, lineEnd) => (lineEnd ? "" : all)).trim();
}

/** @param {string} host */
function withoutPort(host) {
  return host.toLowerCase().replace(/:\d+$/, "");
}

/**
 * Says how a route is open to a host that it does not name. It is undefined if it is not, or names it.
 * @param {Match} route
 * @param {string} host
 */
function coverOf(route, host) {
  if (route.stream || namesHost(route, host)) {
    return undefined;
  }
  if (!route.hosts) {
    return `It matches any host, including ${host}.`;
  }
  const wildcard = wildcardFor(route, host);
  return wildcard && `Its wildcard ${wildcard} covers ${host}.`;
}

/**
 * @param {Match} route
 * @param {string} host
 */
function wildcardFor(route, host) {
  return route.hosts?.map(withoutPort).find((pattern) => {
    return pattern.startsWith("*") && host.endsWith(pattern.slice(1)) ||
      pattern.endsWith("*") && host.startsWith(pattern.slice(0, -1));
  });
}

/**
 * @param {Match} route
 * @param {string} host
 */
function namesHost(route, host) {
  return route.hosts?.some((own) => withoutPort(own) === host) ?? false;
}

/**
 * A stream's port may be another at Kong than at its Service, so with a scheme any stream route could take it.
 * @param {Match} route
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
 * @param {Match} route
 * @param {string} path
 */
function couldTakePath(route, path) {
  const isUsual = /^[\w/.~-]+$/.test(path) && !/\/\/|\/\.\.?(\/|$)/.test(path);
  return !isUsual || !route.paths || route.paths.some((own) => path.startsWith(literalStart(own)));
}

/**
 * @param {Match} route
 * @param {Asked} request
 */
function couldTake(route, request) {
  return couldTakeHost(route, request) && couldTakePath(route, request.path ?? "");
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

/** @param {string[]} args Those of kicdump route, quoted for a shell. */
function routeCommand(...args) {
  return el("pre", "card command", ["kicdump route -f BUNDLE", ...args].join(" "));
}

/** @param {string} command A curl command or a log line, or nothing. */
function commandView(command) {
  if (isServed()) {
    return formView(command);
  }
  return [
    el("h2", "", "Follow a request"),
    paragraph(command ? "This page cannot read a curl command or a log line without kicdump serve. This command does:" :
      "Paste a URL into the search. With kicdump serve, this page also takes headers and curl commands."),
    command && routeCommand(shellWord(command)),
  ];
}

/** @param {Leftover} leftover */
function leftoverCard(leftover) {
  return el("div", "card leftover changed",
    el("div", "title", el("span", "subject", code(leftover.name)), el("span", "toned changed", leftover.where)),
    labelled("flow", { host: hostsOf(leftover), match: matchOf(leftover) }));
}

/** @param {boolean} hasLeftovers */
function noCandidate(hasLeftovers) {
  if (data.lacking.routes) {
    return "Unknown: none of the routes that were read is for that host and path.";
  }
  return hasLeftovers || data.refusal ? "The objects give none, but Kong may be serving another config." :
    "None: the objects give no route for that host and path.";
}

/**
 * @param {Asked} request
 * @param {string} headers One to a line.
 */
function requestView(request, headers = "") {
  const { method, url, port = "" } = request;
  const headerLines = headers.split("\n").filter(Boolean);
  // A sample has a Host header where its route wants another TLS server name.
  const host = withoutPort(headerLines.find((one) => one.startsWith("host: "))?.slice(6) ?? request.host);
  const asked = { ...request, host };
  /** @param {Route} route */
  const isNamed = (route) => Number(namesHost(route, host) || (route.ports ?? []).includes(port));
  const forHost = data.routes.filter((route) => couldTakeHost(route, asked)).sort((a, b) => isNamed(b) - isNamed(a));
  const candidates = forHost.filter((route) => couldTake(route, asked));
  const others = forHost.filter((route) => !couldTake(route, asked));
  const leftovers = data.leftovers.filter((route) => couldTake(route, asked));
  const unrouted = data.unrouted.filter((one) => namesHost(one, host) || wildcardFor(one, host));
  /** @param {Route} route */
  const card = (route) => routeCard(route, [`http://${host}`]);
  const flags = [...(method ? [`-X ${method}`] : []), ...headerLines.map((one) => `-H ${shellWord(one)}`)];
  return [
    el("h2", "", "A request for ", code(method ? `${method} ${url}` : url)),
    refusalNote(),
    isServed() && requestForm({ request: url, method, headers }),
    section("Routes that Kong may still have for it, though the objects do not", some(leftovers, leftoverCard)),
    section("Routes that could match it",
      el("div", "candidates", some(candidates, card, 20) ?? paragraph(noCandidate(leftovers.length > 0))),
      lackingNote(data.lacking.routes),
      paragraph(candidates.length > 1 && "Methods, headers, regexes and priorities decide among them. ",
        "This command says what Kong does with it:"),
      routeCommand(...flags, shellWord(url))),
    section("Objects with that host that became no route", some(unrouted, fruitlessCard)),
    section("Routes for that host and other paths", some(others, card, 3)),
  ];
}

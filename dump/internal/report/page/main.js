// Draws the view that the address names.

const lists = [
  findingsList, changesList, requestsList, timelineList, routesList, servicesList, pluginsList, consumersList,
  objectsList, redactedList, unreadList,
];

const searchBox = /** @type {HTMLInputElement} */ (byID("search"));

/**
 * Whether one item of a list has all the words of a search.
 * @param {string} query
 */
function isOnPage(query) {
  return lists.some((list) => list.closeness(query) < closeness.indirect);
}

/** @param {string} query */
function searchView(query) {
  const closest = lists.toSorted((a, b) => a.closeness(query) - b.closeness(query));
  const found = closest.map((list) => section(list.title, list.preview(query)));
  const none = data.unread.length > 0 ? "Nothing that was read matches." : "Nothing matches.";
  return [el("h2", "", "Search"), ...found, !found.some(Boolean) && paragraph(none)];
}

/**
 * The request that a search stands for. Text such as konghq.com/plugins is one only if nothing else has it.
 * @param {string} query
 */
function requestSought(query) {
  const request = requestIn(query);
  if (!request || request.isCertain) {
    return request;
  }
  return (request.path || request.port) && !isOnPage(query) ? request : undefined;
}

/**
 * The views of all that has a name. In a config that Kong refuses, several may have the same.
 * @param {string} view
 * @param {string} name
 * @returns {Child[]}
 */
function namedViews(view, name) {
  switch (view) {
    case "finding":
      return findingsNamed(name).flatMap(findingView);
    case "object":
      return objectsNamed(name).flatMap(objectView);
    case "route":
      return routesNamed(name).flatMap(routeView);
    case "service":
      return servicesNamed(name).flatMap(serviceView);
    case "plugin":
      return pluginsNamed(name).flatMap(pluginView);
    case "consumer":
      return consumersNamed(name).flatMap(consumerView);
    default:
      return [];
  }
}

/**
 * @param {Address} where
 * @returns {Child[]}
 */
function viewAt({ view, params }) {
  const query = params.q;
  const command = commandIn(query);
  const request = requestSought(query);
  const list = lists.find((one) => one.view === view);
  if (command) {
    return commandView(command);
  }
  if (request) {
    return requestView(request);
  }
  if (list) {
    return list.draw(params);
  }
  if (view === "request") {
    const linked = requestIn(`${params.method ?? ""} ${params.url ?? ""}`);
    return linked ? requestView(linked, params.headers) : commandView("");
  }
  if (view === "search" && query) {
    return searchView(query);
  }
  if (view === "overview" || view === "search") {
    return overview();
  }
  const found = namedViews(view, params.name ?? "");
  return found.length > 0 ? found : [el("h2", "", "Not in this bundle"),
    paragraph("The bundle has nothing with that name."), section("What was not read", unreadList.preview(""))];
}

/** @param {Address} where */
function drawTabs({ view, params }) {
  const q = commandIn(params.q) || requestSought(params.q) ? "" : params.q;
  const tabs = lists.filter((list) => !list.isHidden).map((list) => {
    const n = list.count(q);
    return link(address(list.view, { q }), `${list.title} `, n && el("span", "", n));
  });
  tabs.unshift(link(address("overview"), "Overview"));
  if (isServed()) {
    tabs.push(link(address("request"), "Follow a request"));
  }
  const current = tabs.find((tab) => tab.hash.split("?")[0] === `#${view}`);
  current?.setAttribute("aria-current", "page");
  byID("tabs").replaceChildren(...tabs);
  byID("tabs").scrollLeft = (current?.offsetLeft ?? 0) - innerWidth / 3; // On a phone they are one row.
}

/** @param {Node[]} [content] A view that was drawn before. */
function draw(content) {
  const where = currentAddress();
  if (searchBox.value !== where.params.q) {
    searchBox.value = where.params.q;
  }
  drawTabs(where);
  byID("view").replaceChildren(...(content ?? present(viewAt(where))));
}

/**
 * The last few views that were left, as they were then. Each one's key is its state in the history.
 * @type {Map<number, {content: Node[], opened?: HTMLElement | null, top: number}>}
 */
const viewsLeft = new Map();

/**
 * The view that is shown, and the last link that was opened from it.
 * @type {{key: number, opened?: HTMLElement | null}}
 */
let visit;

function arrive() {
  visit = { key: history.state ?? Math.random() };
  history.replaceState(visit.key, "");
}

function leave() {
  viewsLeft.delete(visit.key); // It becomes the newest.
  viewsLeft.set(visit.key, { content: [...byID("view").childNodes], opened: visit.opened, top: scrollY });
  [...viewsLeft.keys()].slice(0, -30).forEach((old) => viewsLeft.delete(old));
}

/** Returns to the link that was opened, or keeps the focus on a filter that has it, or moves it to the new view. */
function navigate() {
  const left = viewsLeft.get(history.state);
  const filter = document.activeElement?.id.startsWith("filter-") && document.activeElement.id;
  leave();
  arrive();
  draw(left?.content);
  const heading = /** @type {HTMLElement} */ (byID("view").querySelector("h2"));
  heading.tabIndex = -1;
  const opened = left?.opened?.isConnected && left.opened;
  (opened || filter && document.getElementById(filter) || heading).focus({ preventScroll: true });
  scrollTo(0, left?.top ?? 0);
}

/** A search is one step in the history, however many keys it takes. */
function search() {
  const { view, params } = currentAddress();
  const isList = lists.some((list) => list.view === view);
  const next = address(isList ? view : "search", { ...(isList ? params : {}), q: searchBox.value });
  if (params.q || view === "search") {
    history.replaceState(visit.key, "", next);
  } else {
    leave();
    history.pushState(null, "", next);
    arrive();
  }
  draw();
  scrollTo(0, 0);
  byID("status").textContent = `${count(byID("view").querySelectorAll(".card, .row").length, "result")} shown.`;
}

/** Keeps what has the focus from under the bar, whose height depends on how the tabs wrap. */
function padForBar() {
  document.documentElement.style.scrollPaddingTop = `${byID("bar").offsetHeight + 8}px`;
}

history.scrollRestoration = "manual";
searchBox.addEventListener("input", search);
addEventListener("click", (event) => (visit.opened = /** @type {Element} */ (event.target).closest("a")));
addEventListener("hashchange", navigate);
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((one) => (one.open = true)));
new ResizeObserver(padForBar).observe(byID("bar"));
drawVerdict();
arrive();
draw();

// Draws the view that the address names.

const lists = [
  findingsList, changesList, routesList, servicesList, pluginsList, consumersList, objectsList, redactedList,
  unreadList,
];

const searchBox = /** @type {HTMLInputElement} */ (byID("search"));

/** @param {string} query */
function searchView(query) {
  const found = lists.map((list) => section(list.title, list.preview(query)));
  return [el("h2", "", "Search"), ...found, !found.some(Boolean) && paragraph("Nothing matches.")];
}

/**
 * The views of all that has a name. In a config that Kong refuses, several may have the same.
 * @param {string} view
 * @param {string} name
 * @returns {Child[]}
 */
function namedViews(view, name) {
  switch (view) {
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
  const query = params.q ?? "";
  const url = pastedURL(query);
  const list = lists.find((one) => one.view === view);
  if (url) {
    return requestView(url);
  }
  if (list) {
    return list.draw(params);
  }
  if (view === "search" && query) {
    return searchView(query);
  }
  if (view === "overview" || view === "search") {
    return overview();
  }
  const found = namedViews(view, params.name ?? "");
  return found.length > 0 ? found : [el("h2", "", "Not in this bundle"),
    paragraph("The bundle has nothing with that name.")];
}

/** @param {Address} where */
function drawTabs({ view, params }) {
  const q = pastedURL(params.q ?? "") ? "" : params.q ?? "";
  const tabs = lists.map((list) => {
    const n = list.count(q);
    return link(address(list.view, { q }), `${list.title} `, n !== undefined && el("span", "", number(n)));
  });
  tabs.unshift(link(address("overview"), "Overview"));
  tabs.find((tab) => tab.hash.split("?")[0] === `#${view}`)?.setAttribute("aria-current", "page");
  byID("tabs").replaceChildren(...tabs);
}

function draw() {
  const where = currentAddress();
  if (searchBox.value !== (where.params.q ?? "")) {
    searchBox.value = where.params.q ?? "";
  }
  drawTabs(where);
  byID("view").replaceChildren(...present(viewAt(where)));
}

/** Draws, and keeps the focus on a filter that has it, or else moves it to the new view. */
function navigate() {
  const filter = document.activeElement?.id.startsWith("filter-") && document.activeElement.id;
  draw();
  const heading = /** @type {HTMLElement} */ (byID("view").querySelector("h2"));
  heading.tabIndex = -1;
  (filter && document.getElementById(filter) || heading).focus();
}

/** A search is one step in the history, however many keys it takes. */
function search() {
  const { view, params } = currentAddress();
  const isList = lists.some((list) => list.view === view);
  const next = isList ? address(view, { ...params, q: searchBox.value }) : address("search", { q: searchBox.value });
  if (params.q || view === "search") {
    history.replaceState(null, "", next);
  } else {
    history.pushState(null, "", next);
  }
  draw();
  byID("status").textContent = `${count(byID("view").querySelectorAll(".card, .row").length, "result")} shown.`;
}

searchBox.addEventListener("input", search);
addEventListener("hashchange", navigate);
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((one) => (one.open = true)));
drawVerdict();
draw();

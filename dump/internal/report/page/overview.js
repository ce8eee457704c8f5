// The top of the page: what was running, what is wrong, which object causes it, and what changed with it.

/** @param {Replica[]} replicas */
function conditionOf(replicas) {
  /** @param {string} condition */
  const has = (condition) => replicas.some((replica) => replica.condition === condition);
  return has("unhealthy") ? "unhealthy" : has("unknown") || replicas.length === 0 ? "unknown" : "healthy";
}

/**
 * @param {string} label
 * @param {Replica[]} replicas
 * @param {string} good What to call those that are healthy.
 */
function healthSign(label, replicas, good) {
  /** @param {string} condition */
  const having = (condition) => replicas.filter((replica) => replica.condition === condition).length;
  const doubt = having("unknown") > 0 ? `, ${having("unknown")} unknown` : "";
  const text = replicas.length === 0 ? "none was found" : `${having("healthy")} of ${replicas.length} ${good}${doubt}`;
  const sign = link(address("overview"), `${label}: ${text}`);
  sign.className = `sign ${conditionOf(replicas)}`;
  return sign;
}

/**
 * Cuts a paragraph short on a phone, with a button for the rest.
 * @param {HTMLElement} text
 */
function clamped(text) {
  const more = el("button", "whole", "Show all");
  more.onclick = () => text.classList.remove("clamped");
  text.classList.add("clamped");
  new ResizeObserver(() => (more.hidden = text.scrollHeight <= text.clientHeight)).observe(text);
  return line(text, more);
}

function drawVerdict() {
  const { outcome, totals, basis } = data.verdict;
  byID("verdict").className = outcome;
  byID("verdict").append(...present([
    el("h1", "", data.headline),
    clamped(el("p", "faint", `${totals}. ${basis}`)),
    data.health && el("div", "signs",
      healthSign("Controller", data.health.controllers, "healthy"),
      healthSign("Gateways", data.health.gateways, "in sync")),
  ]));
  byID("made").append(data.made);
}

function healthSection() {
  /** @type {(role: string, good: string, bad: string) => (replica: Replica) => Node} */
  const cardOf = (role, good, bad) => ({ name, condition, state }) => el("div", `card replica ${condition}`,
    el("div", "title", faint(role), el("span", "aside",
      badge(condition, condition === "healthy" ? good : condition === "unhealthy" ? bad : condition))),
    line(code(name)),
    line(`It ${state}.`));
  return data.health && section("What was running", el("div", "replicas",
    ...data.health.controllers.map(cardOf("controller", "healthy", "unhealthy")),
    ...data.health.gateways.map(cardOf("gateway", "in sync", "not in sync"))));
}

function anonymousNote() {
  return data.anonymous && el("p", "faint", "This bundle is anonymous: each name, host and path is an ", word("alias"),
    ". Its owner can put the real ones back into your answer, with kicdump reveal.");
}

/** @param {Cause} cause */
function leadingCause(cause) {
  const changed = (cause.changes ?? []).map((position) => changes[position]);
  const cards = some(changed, changeCard, 2);
  return causeCard(cause, cards && line(el("b", "", "What changed with it"), cards));
}

/** All of them, since Kong accepts nothing until the last one is fixed. The card of a lone finding has them already. */
function rejectedSection() {
  const rejected = data.findings.filter((finding) => finding.severity === "rejected");
  const refs = [...new Set(rejected.flatMap((finding) => finding.objects))];
  return (rejected.length > 1 || refs.length > 3) &&
    section(`${count(refs.length, "object")} in what Kong rejects`, el("div", "culprits", ...refs.map(refLink)));
}

const unreadList = newList({
  view: "unread",
  title: "Not read",
  items: data.unread,
  text: (unread) => [unread.what, unread.why],
  facets: (unread) => ({ kind: [unread.kind ?? ""], namespace: [unread.namespace ?? ""] }),
  draw: (unread) => el("div", "row", code(unread.what), " ", faint(unread.why)),
  intro: () => [paragraph(data.verdict.basis), el("p", "faint",
    "What was not read is unknown, not missing. Where it is needed, it has a ", word("placeholder"), ".")],
  empty: "Everything was read.",
});

function overview() {
  const leading = data.causes.filter((cause) => cause.leads);
  const rest = data.causes.filter((cause) => !cause.leads);
  return [
    el("h2", "unseen", "Overview"),
    anonymousNote(),
    healthSection(),
    rejectedSection(),
    section(data.leadTitle, some(leading, leadingCause, 5)),
    section("What changed", ...baselineNote(),
      changes.length > 0 && paragraph(link(address("changes"), `See ${count(changes.length, "change")}`))),
    trafficSection(),
    section("What was not read", unreadList.preview("")),
    section(leading.length > 0 ? "Other findings" : "Findings", some(rest, causeCard, 3)),
    section("The latest changes to objects", timelineList.preview("")),
    eventsSection(data.events),
    section("Versions and settings", labelled("facts", {
      ...byLabel(data.setup),
      "running gateway": !data.health && "not read, so its health is unknown",
    })),
  ];
}

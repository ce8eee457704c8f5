
"use strict";
const { summary: data, flows: routes, replaced } = JSON.parse(document.getElementById("data").textContent);
data.findings ??= [];
const pageSize = 50;
const severities = ["rejected", "dropped", "warning", "info"];

// Strings become text nodes, so nothing in the data is ever markup.
function el(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children.filter((child) => child));
  return element;
}
// A long name breaks after a dot or a slash.
const code = (className, text) => el("code", className, ...(text.length > 500 ? [text] : text.split(/(?<=[./])/).flatMap((piece) => [piece, el("wbr", "")])));
const codes = (values, none) => (values?.length ? values.slice(0, 8).map((v) => code("", v)) : [el("span", "faint", none)])
  .concat(values?.length > 8 ? [el("span", "faint", `and ${values.length - 8} more`)] : []);
const some = (values) => values.slice(0, 8).join(", ") + (values.length > 8 ? ` and ${values.length - 8} more` : "");
const plural = (n, word) => `${n.toLocaleString("en")} ${word}${n === 1 ? "" : "s"}`;

function showVerdict() {
  const counts = severities.map((s) => [s, data.findings.filter((f) => f.severity === s).length]).filter(([, n]) => n);
  const worst = counts[0]?.[0];
  const header = document.getElementById("verdict");
  const fallback = data.settings.featureGates?.FallbackConfiguration;
  header.className = worst === "rejected" || worst === "dropped" ? worst : "good";
  header.querySelector("h1").textContent = {
    rejected: fallback ? "Kong refuses this config, so the controller falls back" : "Kong refuses this whole config",
    dropped: "Kong takes this config, but part of what you asked for is not in it",
  }[worst] ?? (data.gaps?.length ? "Nothing is rejected or dropped in what could be read" : "Nothing is rejected or dropped");
  header.querySelector("p").textContent = [
    counts.map(([s, n]) => s === "warning" ? plural(n, s) : `${n.toLocaleString("en")} ${s}`).join(", ") || "No findings",
    plural(routes.length, "route"), plural(data.consumers, "consumer"),
    `Kong ${data.settings.kongVersion}, ${data.settings.routerFlavor} router`, `class ${data.settings.ingressClass}`,
  ].join(" · ");
  document.querySelector("footer").textContent = `kicdump ${data.version}, ${data.settings.now}. Secrets are replaced by placeholders.`;
}

function findingCard(f) {
  return el("div", `card ${f.severity}`,
    el("div", "title", el("span", "badge", `${f.severity}: ${f.code}`), code("subject", f.objects[0] ?? "the whole config"), f.field && code("faint", f.field)),
    el("p", "text", f.message),
    f.objects.length > 1 && el("p", "text faint", `With ${some(f.objects.slice(1))}`),
    f.hint && el(f.hint.includes("\n") ? "pre" : "p", "text hint", f.hint));
}

function changeCard(c) {
  const lines = (c.patch ?? []).flatMap((op) => {
    const line = (sign, tone, value) => value === undefined ? [] : [el("span", tone, `${sign} ${op.path} ${JSON.stringify(value)}`)];
    if (op.op === "replace" && JSON.stringify(op.old) === JSON.stringify(op.value)) return [el("span", "changed", `~ ${op.path} changed`)];
    return c.action === "changed" ? [...line("-", "removed", op.old), ...line("+", "added", op.value)] : [];
  });
  return el("div", `card ${c.rejected ? "rejected" : c.action}`,
    el("div", "title", el("span", "badge", c.rejected ? `${c.action}, rejected` : c.action), code("subject", `${c.entity} ${c.name}`),
      code("faint aside", some(c.objects ?? []))),
    lines.length > 0 && el("pre", "", ...lines));
}

// The worst finding on each object marks its flows. An object with a fault and no route at all is shown as dropped.
const worstOn = new Map();
for (const f of data.findings) {
  for (const object of f.objects) {
    if (f.severity !== "info" && !worstOn.has(object)) worstOn.set(object, f);
  }
}
function flows() {
  const routed = new Set(routes.map((f) => f.object));
  const lost = [...worstOn.keys()].filter((o) => /^(\w*Route|(TCP|UDP)?Ingress)\//.test(o) && !routed.has(o)).map((object) => ({ object }));
  const rank = (f) => f.finding ? severities.indexOf(f.finding.severity) : severities.length;
  return [...lost, ...routes].map((flow) => {
    const found = [flow.object, ...(flow.parts ?? [])].map((o) => worstOn.get(o)).filter((f) => f);
    return { ...flow, finding: found.sort((a, b) => severities.indexOf(a.severity) - severities.indexOf(b.severity))[0] };
  }).sort((a, b) => rank(a) - rank(b));
}

function flowCard(f) {
  const mark = f.finding && el("span", "badge", f.route ? `${f.finding.severity}: ${f.finding.code}` : `not in Kong: ${f.finding.code}`);
  const steps = f.route ? el("div", "flow",
    el("div", "", ...codes(f.hosts, "any host")), el("div", "", ...codes(f.match, "any request")),
    el("div", "", ...codes(f.plugins, "none")), el("div", "", ...codes([f.service])), el("div", "", ...codes(f.targets, "no targets")),
  ) : el("p", "text faint", f.finding.message);
  return el("div", `card ${f.finding?.severity ?? ""}`, el("div", "title", mark, code("subject", f.object), f.route && code("faint aside", f.route)), steps);
}

// Search sees an item's values, and not the names of its fields.
const textOf = (value) => typeof value === "object" ? Object.values(value ?? {}).map(textOf).join("\n") : String(value ?? "");

// A list draws a page at a time, which keeps 10,000 routes quick.
function list(id, items, draw, empty) {
  const container = document.querySelector(`#${id} .list`);
  const entries = (items ?? []).map((item) => ({ item }));
  return (words) => {
    const matching = entries.filter((e) => words.every((word) => (e.text ??= textOf(e.item).toLowerCase()).includes(word)));
    document.querySelector(`nav a[href="#${id}"] span`).textContent = matching.length.toLocaleString("en");
    const more = el("button", "");
    let shown = 0;
    more.onclick = () => {
      more.before(...matching.slice(shown, shown += pageSize).map((e) => draw(e.item)));
      more.textContent = `Show more (${(matching.length - shown).toLocaleString("en")} left)`;
      more.hidden = shown >= matching.length;
    };
    container.replaceChildren(matching.length ? more : el("p", "faint", entries.length ? "Nothing here matches." : empty));
    if (matching.length) more.onclick();
  };
}

const row = (left, right) => el("div", "row", code("", left), el("span", "faint", right));
const lists = [
  list("findings", data.findings, findingCard, "None."),
  list("diff", data.diff?.changes, changeCard, data.diff ? "Nothing changed." : "There was no last good config to compare with."),
  list("flows", flows(), flowCard, "There are no routes."),
  list("redacted", replaced, (r) => row(r.place, r.rule), "Nothing had to be replaced."),
  list("gaps", data.gaps, (g) => row(g.kind + (g.namespace ? ` in ${g.namespace}` : g.except ? ` outside ${g.except.join(", ")}` : ""), g.reason), "Everything was read."),
];
if (data.diff) {
  const { baseline, endpoints, secretsMoved } = data.diff;
  document.querySelector("#diff .note").textContent = [`Against ${baseline.source}.`, baseline.trust, ...(baseline.notes ?? []),
    endpoints?.length ? `${plural(endpoints.length, "target")} came or went.` : "",
    secretsMoved ? `These have a new version: ${some(secretsMoved)}.` : ""].join(" ");
}
const search = document.getElementById("search");
search.oninput = () => lists.forEach((show) => show(search.value.toLowerCase().split(/\s+/).filter((word) => word)));
showVerdict();
search.oninput();

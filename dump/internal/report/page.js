
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const pageSize = 50;
const severities = ["rejected", "dropped", "warning", "info"];

// Strings become text nodes, so nothing in the data is ever markup.
function el(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children.filter((child) => child));
  return element;
}
const codes = (values, none) => (values?.length ? values.slice(0, 8).map((v) => el("code", "", v)) : [el("span", "faint", none)])
  .concat(values?.length > 8 ? [el("span", "faint", `and ${values.length - 8} more`)] : []);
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
    counts.map(([s, n]) => `${n} ${s}`).join(", ") || "No findings",
    plural(data.flows?.length ?? 0, "route"), plural(data.consumers, "consumer"),
    `Kong ${data.settings.kongVersion}, ${data.settings.routerFlavor} router`, `class ${data.settings.ingressClass}`,
  ].join(" · ");
  document.querySelector("footer").textContent = `kicdump ${data.version}, ${data.settings.now}. Secrets are replaced by placeholders.`;
}

function findingCard(f) {
  return el("div", `card ${f.severity}`,
    el("span", "badge", `${f.severity}: ${f.code}`), el("code", "", [f.objects[0], f.field].filter((s) => s).join(" ")),
    el("p", "text", f.message),
    f.objects.length > 1 && el("p", "text faint", `With ${f.objects.slice(1, 9).join(", ")}${f.objects.length > 9 ? ` and ${f.objects.length - 9} more` : ""}`),
    f.hint && el(f.hint.includes("\n") ? "pre" : "p", "text faint", f.hint));
}

function changeCard(c) {
  const lines = c.patch.flatMap((op) => {
    const line = (sign, tone, value) => value === undefined ? [] : [el("span", tone, `${sign} ${op.path} ${JSON.stringify(value)}`)];
    if (op.op === "replace" && JSON.stringify(op.old) === JSON.stringify(op.value)) return [el("span", "changed", `~ ${op.path} changed`)];
    return c.action === "changed" ? [...line("-", "removed", op.old), ...line("+", "added", op.value)] : [];
  });
  return el("div", `card ${c.rejected ? "rejected" : c.action}`,
    el("span", "badge", c.rejected ? `${c.action}, rejected` : c.action), el("code", "", `${c.entity} ${c.name}`),
    el("p", "text faint", c.objects.slice(0, 8).join(", ")), el("pre", "", ...lines));
}

// The worst finding on each object marks its flows. An object with a fault and no route at all is shown as dropped.
const worstOn = new Map();
for (const f of data.findings) {
  for (const object of f.objects) {
    if (f.severity !== "info" && !worstOn.has(object)) worstOn.set(object, f);
  }
}
function flows() {
  const routed = new Set((data.flows ?? []).map((f) => f.object));
  const lost = [...worstOn.keys()].filter((o) => /^(\w*Route|(TCP|UDP)?Ingress)\//.test(o) && !routed.has(o)).map((object) => ({ object }));
  const rank = (f) => f.finding ? severities.indexOf(f.finding.severity) : severities.length;
  return [...lost, ...(data.flows ?? [])].map((flow) => {
    const found = [flow.object, ...(flow.parts ?? [])].map((o) => worstOn.get(o)).filter((f) => f);
    return { ...flow, finding: found.sort((a, b) => severities.indexOf(a.severity) - severities.indexOf(b.severity))[0] };
  }).sort((a, b) => rank(a) - rank(b));
}

function flowCard(f) {
  const mark = f.finding && el("span", "badge", f.route ? `${f.finding.severity}: ${f.finding.code}` : `not in Kong: ${f.finding.code}`);
  const steps = f.route ? el("div", "flow",
    el("div", "", ...codes(f.hosts, "any host")), el("div", "", ...codes(f.match, "any request"), el("code", "faint", f.route)),
    el("div", "", ...codes(f.plugins, "none")), el("div", "", ...codes([f.service])), el("div", "", ...codes(f.targets, "no targets")),
  ) : el("p", "text faint", f.finding.message);
  return el("div", `card ${f.finding?.severity ?? ""}`, mark, el("code", "faint", f.object), steps);
}

// A list draws a page at a time, which keeps 10,000 routes quick.
function list(id, items, draw, empty) {
  const container = document.querySelector(`#${id} .list`);
  const entries = (items ?? []).map((item) => ({ item }));
  return (words) => {
    const matching = entries.filter((e) => words.every((word) => (e.text ??= JSON.stringify(Object.values(e.item)).toLowerCase()).includes(word)));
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

const row = (left, right) => el("div", "row", el("code", "", left), el("span", "faint", right));
const lists = [
  list("findings", data.findings, findingCard, "None."),
  list("diff", data.diff?.changes, changeCard, data.diff ? "Nothing changed." : "There was no last good config to compare with."),
  list("flows", flows(), flowCard, "There are no routes."),
  list("redacted", data.replaced, (r) => row(r.place, r.rule), "Nothing had to be replaced."),
  list("gaps", data.gaps, (g) => row(g.kind + (g.namespace ? ` in ${g.namespace}` : ""), g.reason), "Everything was read."),
];
if (data.diff) {
  const { baseline, endpoints } = data.diff;
  document.querySelector("#diff .note").textContent = [`Against ${baseline.source}.`, baseline.trust, ...(baseline.notes ?? []),
    endpoints.length ? `${plural(endpoints.length, "target")} came or went.` : ""].join(" ");
}
const search = document.getElementById("search");
search.oninput = () => lists.forEach((show) => show(search.value.toLowerCase().split(/\s+/).filter((word) => word)));
showVerdict();
search.oninput();

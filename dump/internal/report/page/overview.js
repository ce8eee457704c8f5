// The top of the page: what is wrong, which object causes it, what changed with it, and which requests fare otherwise.

function drawVerdict() {
  const { outcome, totals, basis } = data.verdict;
  byID("verdict").className = outcome;
  byID("verdict").append(el("h1", "", data.headline), el("p", "faint", `${totals}. ${basis}`));
  if (data.anonymous) {
    byID("verdict").append(el("p", "faint", "This bundle is anonymous: each name, host and path is an ",
      word("alias"), ". Its owner can put the real ones back into your answer, with kicdump reveal."));
  }
  byID("made").append(data.made);
}

/** @param {Cause} cause */
function leadingCause(cause) {
  const changed = (cause.changes ?? []).map((position) => changes[position]);
  const cards = some(changed, changeCard, 2);
  return causeCard(cause, cards && line(el("b", "", "What changed with it"), cards));
}

function healthSection() {
  /** @type {(label: string, replicas: Replica[]) => Fact[]} */
  const facts = (label, replicas) => replicas.map(({ name, state }) => ({ label, text: `${name} ${state}` }));
  const { controllers = [], gateways = [] } = data.health ?? {};
  return data.health && section("What was running",
    labelled("facts", byLabel([...facts("controller", controllers), ...facts("gateways", gateways)])));
}

function overview() {
  const leading = data.causes.filter((cause) => cause.leads);
  const rest = data.causes.filter((cause) => !cause.leads);
  return [
    el("h2", "unseen", "Overview"),
    healthSection(),
    section(data.leadTitle, some(leading, leadingCause, 3)),
    section("What changed", ...baselineNote(),
      changes.length > 0 && paragraph(link(address("changes"), `See ${count(changes.length, "change")}`))),
    trafficSection(),
    section("What was not read", unreadList.preview("")),
    section(leading.length > 0 ? "Other findings" : "Findings", some(rest, causeCard, 3)),
    eventsSection(data.events),
    section("Versions and settings", labelled("facts", byLabel(data.setup))),
  ];
}

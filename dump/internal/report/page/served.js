// Under kicdump serve, the page asks the server about a request. What is typed may have credentials, so it goes in
// the body of a POST, and never into the address.

/** Only kicdump serve lets the page ask anything. */
function isServed() {
  return document.querySelector("meta[http-equiv]")?.getAttribute("content")?.includes("connect-src") ?? false;
}

/**
 * Makes links of the objects and routes that a text names.
 * @param {string} text
 */
function withLinks(text) {
  return text.split(/([\w.][\w./*-]*[\w*])/).map((part) => {
    const view = objectsNamed(part).length > 0 ? "object" : routesNamed(part).length > 0 && "route";
    return view ? nameLink(view, part) : part;
  });
}

/**
 * The server's reply, as in its page.go.
 * @typedef {{label: string, text: string}} Row
 * @typedef {{request: string, route: string | null, owner?: string, brief: Brief, rows: Row[]}} FormAnswer
 * @typedef {{answers: FormAnswer[], notes?: string[]}} Reply
 */

/** @param {FormAnswer} answer */
function formAnswer({ request, route: name, owner, brief, rows }) {
  const named = routesNamed(name ?? "");
  const route = named.find((one) => objects[one.from[0]].ref === owner) ?? named[0];
  const picture = route && wayCard(route, [brief], brief.stoppedAt ? brief : undefined);
  const isAsGiven = brief.live?.every((live) => live.same) ?? true;
  const text = el("div", "card printed",
    el("p", "whole", request),
    ...(brief.live ?? []).map((live) => (live.same ? line(faint(`${live.where}: `), "as below") : liveLine(live))),
    !isAsGiven && paragraph(faint("The objects would give:")),
    ...rows.map((row) => el("div", "said", faint(row.label), paragraph(...withLinks(row.text)))));
  return isAsGiven ? [picture, text] : [text, picture]; // What is live comes first.
}

/**
 * @param {URLSearchParams} question
 * @returns {Promise<Child[]>}
 */
async function ask(question) {
  try {
    const response = await fetch("route?format=page", { method: "POST", body: question });
    if (!response.ok) {
      return [el("p", "card rejected", await response.text())];
    }
    const { answers, notes = [] } = /** @type {Reply} */ (await response.json());
    return [...answers.flatMap(formAnswer), ...notes.map(unknown)];
  } catch {
    return [el("p", "card rejected", "kicdump serve did not answer. Is it still running?")];
  }
}

/**
 * @param {"input" | "textarea"} tag
 * @param {string} name
 * @param {string} placeholder
 */
function formControl(tag, name, placeholder, value = "") {
  return Object.assign(el(tag, ""), { name, placeholder, value, autocomplete: "off", spellcheck: false });
}

/**
 * A form for a request, above the answer. It asks at once if it is given one.
 * @param {{request?: string, method?: string, headers?: string}} given
 */
function requestForm(given) {
  const request = formControl("textarea", "url", "https://HOST/PATH", given.request);
  const method = formControl("input", "method", "GET", given.method);
  const headers = formControl("textarea", "header", "NAME: VALUE", given.headers);
  const from = formControl("input", "from", "IP address");
  const consumer = formControl("input", "consumer", "username");
  const known = el("datalist", "", ...data.consumers.slice(0, 1000).map(({ name }) => new Option(name)));
  known.id = "known-consumers";
  consumer.setAttribute("list", known.id);
  request.required = true;

  const form = el("form", "card request",
    el("label", "wide", "URL, curl command or log line", request),
    el("label", "wide", "Headers, one to a line", headers),
    el("label", "", "Method", method),
    el("label", "", "Client address", from),
    el("label", "", "Consumer", consumer, known),
    el("button", "", "Follow the request"));
  const answer = el("div", "answer");
  answer.setAttribute("aria-live", "polite");

  let asked = 0;
  const submit = async () => {
    const turn = ++asked;
    const question = new URLSearchParams([request, method, from, consumer].map((one) => [one.name, one.value.trim()]));
    headers.value.split("\n").filter((one) => one.trim()).forEach((one) => question.append("header", one.trim()));
    answer.replaceChildren(el("p", "faint", "Asking kicdump…"));
    const content = await ask(question);
    if (turn === asked) {
      answer.replaceChildren(el("h3", "", "What Kong does with it"), ...present(content));
    }
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  request.onkeydown = (event) => {
    if (/** @type {KeyboardEvent} */ (event).key === "Enter" && !request.value.endsWith("\\")) {
      event.preventDefault();
      form.requestSubmit();
    }
  };
  if (given.request) {
    submit();
  }
  return line(form, answer);
}

/** @param {string} command A curl command or a log line that was pasted into the search, if one was. */
function formView(command) {
  return [
    el("h2", "", "Follow a request"),
    refusalNote(),
    el("p", "faint", "Only redacted values decide, so a key or a header's value cannot be checked. Name a consumer ",
      "to ask with its credentials."),
    requestForm({ request: command }),
  ];
}

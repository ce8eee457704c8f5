// When objects changed, who changed them, and what the controller said of them.

/** @param {Write} write */
function writeRow({ time, object, manager, what }) {
  return el("div", "row write",
    el("time", "faint", time.replace("T", " ").replace("Z", " UTC")),
    line(objectLink(object), ` ${what}`, manager && " by ", manager && code(manager), " ", markOf(data.marks[object])));
}

/** @param {KongEvent[] | undefined} events */
function eventsSection(events) {
  return section("What the controller said, in Events that may be out of date", some(events, (event) => {
    return el("div", "card event",
      el("div", "title",
        el("span", "subject", refLink(event.object)),
        code(event.reason),
        el("span", "aside faint", count(event.count, "time"), event.lastSeen && `, last at ${event.lastSeen}`)),
      paragraph(event.message));
  }, 3));
}

const timelineList = newList({
  view: "timeline",
  title: "Timeline",
  isHidden: data.timeline.length === 0,
  items: data.timeline,
  text: (write) => [objects[write.object].ref, write.time, write.manager, write.what],
  facets: (write) => entityFacets({ from: [write.object] }),
  draw: writeRow,
  intro: () => data.timelineNotes.map((note) => el("p", "faint", note)),
  empty: "Unknown: the objects do not say when they were written.",
});

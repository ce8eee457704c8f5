// When objects changed, and who changed them.

/** @param {Write} write */
function writeRow({ time, object, manager, what }) {
  return el("div", "row write",
    el("time", "faint", time.replace("T", " ").replace("Z", " UTC")),
    line(objectLink(object), ` ${what}`, manager && " by ", manager && code(manager), " ", markOf(data.marks[object])));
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

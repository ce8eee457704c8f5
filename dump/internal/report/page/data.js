// The data, and indexes into it. Every conclusion in it was drawn by the program that wrote the page.

/**
 * Restores, in place, a list of rows. One that is an array is a copy of an earlier row with other values: how many rows
 * back that is and then, for each value that differs, how many to pass over before it, and what it is.
 * @param {any[]} rows
 */
function unpack(rows) {
  rows.forEach((patch, position) => {
    if (!Array.isArray(patch)) {
      return;
    }
    let next = 1;
    let toPass = patch[next];
    /** @type {(value: any) => any} */
    const copy = (value) => {
      if (Array.isArray(value)) {
        return value.map(copy);
      }
      if (value !== null && typeof value === "object") {
        const members = { ...value };
        Object.keys(members).forEach((key) => (members[key] = copy(members[key])));
        return members;
      }
      if (toPass-- !== 0) {
        return value;
      }
      next += 2;
      toPass = patch[next];
      return patch[next - 1];
    };
    rows[position] = copy(rows[position - patch[0]]);
  });
}

/** @type {Data} */
const data = JSON.parse(byID("data").textContent ?? "");
[data.routes, data.leftovers, data.services, data.plugins, data.consumers, data.replaced, data.timeline]
  .forEach(unpack);

/** What is looked up by text from the address is a Map, since an object also has members such as constructor. */
const meanings = new Map(Object.entries(data.meanings));

/** @type {Objects} */
const { kinds, namesOf } = JSON.parse(byID("objects").textContent ?? "");

/**
 * An object of the bundle or, with no content, one that is only named.
 * @typedef {{id: number, ref: string, kind: string, namespace: string, apiVersion?: string, content?: any}} Known
 */

/**
 * The objects by their IDs, which start at 1.
 * @type {Known[]}
 */
const objects = [{ id: 0, ref: "", kind: "", namespace: "" }];
for (const { kind, apiVersion, items } of kinds) {
  unpack(items);
  for (const content of items) {
    const { name = "", namespace = "" } = content.metadata ?? {};
    objects.push({ id: objects.length, ref: `${kind}/${namespace}/${name}`, kind, namespace, apiVersion, content });
  }
}
for (const ref of data.absent) {
  const [kind, namespace] = ref.split("/");
  objects.push({ id: objects.length, ref, kind, namespace });
}

/**
 * @template T
 * @param {() => T} make
 * @returns {() => T}
 */
function once(make) {
  /** @type {T | undefined} */
  let made;
  return () => (made ??= make());
}

/**
 * Returns a lookup of the items that have a key. It indexes them on first use.
 * @template T, Key
 * @param {T[]} items
 * @param {(item: T) => Key[] | undefined} keysOf
 * @returns {(key: Key) => T[]}
 */
function indexBy(items, keysOf) {
  const index = once(() => {
    /** @type {Map<Key, T[]>} */
    const found = new Map();
    for (const item of items) {
      for (const key of new Set(keysOf(item))) {
        const list = found.get(key) ?? [];
        list.push(item);
        found.set(key, list);
      }
    }
    return found;
  });
  return (key) => index().get(key) ?? [];
}

const changes = data.diff?.changes ?? [];
const endpoints = data.diff?.endpoints ?? [];

/** A finding's name is its place in the order of check, from 1. */
const findingNames = new Map(data.findings.map((finding, position) => [finding, String(position + 1)]));

const findingsNamed = indexBy(data.findings, (finding) => [findingNames.get(finding)]);
const causesWith = indexBy(data.causes, (cause) => findingsOfCause(cause));
const routesMarked = indexBy(data.routes, ({ mark }) => (mark === undefined ? [] : [data.findings[mark]]));
const writesOf = indexBy(data.timeline, (write) => [write.object]);
const objectsNamed = indexBy(objects.slice(1), (object) => [object.ref]);
const objectsThatName = indexBy(objects, (object) => namesOf[object.id - 1]);
const changesOf = indexBy(changes, (change) => change.objects);
const eventsOf = indexBy(data.events ?? [], (event) => [event.object]);
const replacementsOf = indexBy(data.replaced, (group) => [group.object]);

const routesNamed = indexBy(data.routes, (route) => [route.name]);
const routesFrom = indexBy(data.routes, (route) => route.from);
const routesTo = indexBy(data.routes, (route) => [data.services[route.service]]);
const routesWith = indexBy(data.routes, (route) => pluginsOn(route).map((use) => use.plugin));

const servicesNamed = indexBy(data.services, (service) => [service.name]);
const servicesFrom = indexBy(data.services, (service) => service.from);
const pluginsNamed = indexBy(data.plugins, (plugin) => [pluginName(plugin)]);
const pluginsFrom = indexBy(data.plugins, (plugin) => plugin.from);
const pluginsFor = indexBy(data.plugins, (plugin) => [plugin.consumer]);
const pluginsInScope = indexBy(data.plugins, ({ scope }) => scope && [`${scope.route ?? ""} ${scope.service ?? ""}`]);
const consumersNamed = indexBy(data.consumers, (consumer) => [consumer.name]);
const consumersFrom = indexBy(data.consumers, (consumer) => {
  return [...consumer.from, ...(consumer.credentials ?? []).map((credential) => credential.secret)];
});
const othersFrom = indexBy(data.others, (entity) => entity.from);

/** @typedef {{plugin: KongPlugin, idle: string | undefined}} PluginUse */

/**
 * @param {Route} route
 * @returns {PluginUse[]}
 */
function pluginsOn(route) {
  return (route.plugins ?? []).map((position) => ({ plugin: data.plugins[position], idle: route.idle?.[position] }));
}

/**
 * The plugins of a route that are only for a consumer or a group.
 * @param {Route} route
 */
function consumerPluginsOn(route) {
  const service = data.services[route.service].name;
  return [`${route.name} ${service}`, `${route.name} `, ` ${service}`, " "].flatMap(pluginsInScope);
}

/** @param {KongPlugin} plugin */
function pluginName(plugin) {
  return `${plugin.name} on ${plugin.on}`;
}

/**
 * The findings that bear on some objects, worst first.
 * @param {number[]} ids
 */
function findingsOn(ids) {
  const positions = new Set(ids.flatMap((id) => data.findingsOn[id] ?? []));
  return [...positions].sort((a, b) => a - b).map((position) => data.findings[position]);
}

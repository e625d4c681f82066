// What every view needs: elements, the API, and the address that holds what is shown.

/** Strings become text nodes, so a label is never read as markup. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

export const note = (text) => element("p", { className: "note" }, text);
export const isolated = (text) => element("bdi", {}, text);

function parameters(values) {
  const pairs = Object.entries(values).flatMap(([key, own]) => [own ?? []].flat().map((x) => [key, x]));
  return new URLSearchParams(pairs);
}

export async function api(route, values = {}) {
  const response = await fetch(`api/${route}?${parameters(values)}`).catch(() => {
    throw new Error("The server does not answer. Is kgkeras serve still running?");
  });
  if (response.ok) return response.json();
  throw new Error(response.status === 422 ? (await response.json()).detail : await response.text());
}

/** Fills `box` with what `make` resolves to, or with its error. Only the latest call counts. */
export async function fill(box, make) {
  const turn = (box.turn = Symbol());
  box.ariaBusy = "true";
  const content = await make().catch((error) => element("p", { className: "error", role: "alert" }, error.message));
  if (box.turn !== turn) return;
  box.replaceChildren(...[content].flat().filter(Boolean));
  box.ariaBusy = "false";
}

export function state() {
  const given = new URLSearchParams(location.hash.slice(1));
  return { entity: given.get("entity"), relation: given.get("relation"), open: given.get("open"), step: given.getAll("step") };
}

export const address = (values) => `#${parameters(values)}`;

/** Puts a change within the view into the address, so that it can be linked to. */
export const remember = (changes) => history.replaceState(null, "", address({ ...state(), ...changes }));

export const entityLink = ({ label, name }) =>
  element("a", { href: address({ entity: label }), title: label }, isolated(name));

/** As path queries spell it. */
export const stepOf = ({ relation, backwards }) => (backwards ? "^" : "") + relation;

export function directionOf(step, relations) {
  const backwards = step.startsWith("^") && !relations.includes(step);
  return { relation: step.slice(Number(backwards)), backwards };
}

/** A list of all relations in both directions, with the `likely` ones first, and its button. */
export function relationChooser(title, action, relations, likely, chosen) {
  const group = (label, directions) =>
    directions.length && element("optgroup", { label }, directions.map((own) =>
      new Option(own.backwards ? `${own.relation} (backwards)` : own.relation, stepOf(own))));
  const every = relations.flatMap((relation) => [false, true].map((backwards) => ({ relation, backwards })));
  const select = element("select", { ariaLabel: title }, group("Known here", likely), group("All", every));
  const onsubmit = (event) => {
    event.preventDefault();
    chosen(select.value);
  };
  return element("form", { className: "chooser", onsubmit }, select, element("button", {}, action));
}

/** A path of entities and arrows. A guessed step is dashed. */
export function drawPath(start, steps) {
  const node = (entity) => element("span", { className: "node" }, entityLink(entity));
  const hop = ({ relation, backwards, guessed, entity }) => {
    const className = `edge${backwards ? " backwards" : ""}${guessed ? " guessed" : ""}`;
    const spoken = element("span", { className: "spoken" }, backwards && " backwards", guessed && " guessed");
    return element("span", { className: "hop" }, element("span", { className }, isolated(relation), spoken), node(entity));
  };
  return element("div", { className: "path" }, node(start), steps.map(hop));
}

// The box that finds an entity by a part of its name.

import { address, api, element, fill, isolated } from "./parts.js";

const input = document.querySelector("#search");
const list = document.querySelector("#matches");
let matches = [];
let active = 0;
let searching = Promise.resolve();

function show(shown) {
  list.hidden = !shown;
  input.ariaExpanded = String(shown);
}

function activate(place) {
  active = place;
  list.querySelectorAll("[role=option]").forEach((own, i) => {
    own.ariaSelected = String(i === place);
    if (i !== place) return;
    input.setAttribute("aria-activedescendant", own.id);
    own.scrollIntoView({ block: "nearest" });
  });
}

function choose(match) {
  input.value = "";
  matches = [];
  show(false);
  location.hash = address({ entity: match.label });
}

function option(match, place) {
  const facts = `${match.facts.toLocaleString("en")} fact${match.facts === 1 ? "" : "s"}`;
  return element("li", { id: `match-${place}`, role: "option", onclick: () => choose(match) },
    isolated(match.name), element("small", {}, `${facts} · `, isolated(match.hint)));
}

async function search() {
  const text = input.value.trim();
  await fill(list, async () => {
    const found = text ? await api("search", { text }) : [];
    if (text === input.value.trim()) matches = found;
    return found.length ? found.map(option) : element("li", { className: "note" }, "No entity has such a name.");
  });
  show(Boolean(input.value.trim()) && document.activeElement === input);
  activate(0);
}

export function startSearch() {
  input.oninput = input.onfocus = () => (searching = search());
  input.onblur = () => show(false);
  list.onmousedown = (event) => event.preventDefault(); // or the box would lose the focus before the click
  input.onkeydown = async (event) => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (move && matches.length) {
      event.preventDefault();
      activate((active + move + matches.length) % matches.length);
    } else if (event.key === "Enter") {
      await searching;
      if (matches.length) choose(matches[active]);
    } else if (event.key === "Escape") {
      show(false);
    }
  };
}

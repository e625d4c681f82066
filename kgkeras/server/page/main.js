// Shows what the address names: an entity, or else the run.

import { factsView } from "./facts.js";
import { api, element, entityLink, fill, isolated, note, state } from "./parts.js";
import { pathView } from "./paths.js";
import { startSearch } from "./search.js";

const main = document.querySelector("main");
const count = (number) => number.toLocaleString("en");
const links = (entities) => element("ul", { className: "links" }, entities.map((own) => element("li", {}, entityLink(own))));
let about;

function runView(run) {
  const { test } = run;
  const share = (name) => `${Math.round(100 * test[name])}%`;
  document.title = "kgkeras";
  return [
    element("h1", { tabIndex: -1 }, isolated(run.data)),
    element("p", {}, `${count(run.entities)} entities, ${count(run.relations.length)} relations and ${count(run.facts)} facts, with the model ${run.model}. `,
      test.mrr && `On test, the right answer came first ${share("hits@1")} of the time, and among the first ten ${share("hits@10")}. `,
      test.accuracy && `It judged ${share("accuracy")} of the test claims rightly. `,
      run.targets.length && `It was tested on ${run.targets.join(", ")} alone.`),
    element("p", {}, "Type part of a name above, or start from one of these:"),
    links(run.examples),
    element("p", { className: "note" }, "For programs: ", element("a", { href: "openapi.json" }, "the API's description")),
  ];
}

async function entityView(run, label) {
  // A model without entity vectors has no similar ones.
  const [entity, similar] = await Promise.all([api("entity", { entity: label }), api("similar", { entity: label, top: 6 }).catch(() => [])]);
  document.title = `${entity.name} · kgkeras`;
  return [
    element("h1", { tabIndex: -1 }, isolated(entity.name), " ", entity.label !== entity.name && element("small", {}, isolated(entity.label))),
    entity.untrained && note("It is in no training fact, so the model can only guess about it."),
    similar.length && element("div", { className: "similar" }, element("span", { className: "note" }, "Similar:"), links(similar)),
    pathView(run, entity),
    factsView(run, entity),
  ];
}

async function show() {
  const { entity } = state();
  await fill(main, async () => {
    about ??= await api("run");
    return entity ? entityView(about, entity) : runView(about);
  });
  (entity ? main.querySelector("h1") : document.querySelector("#search"))?.focus({ preventScroll: true });
  scrollTo(0, 0);
}

startSearch();
addEventListener("hashchange", show);
show();

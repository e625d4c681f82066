// An entity's known facts beside predicted ones, one card for each relation.

import {
  address, api, directionOf, drawPath, element, entityLink, fill, isolated, note, relationChooser, remember, state, stepOf,
} from "./parts.js";

const CARDS_AT_ONCE = 6;
const PREDICTIONS = 5;

function percent(chance) {
  if (chance === null) return "";
  return chance < 0.01 ? "<1%" : chance > 0.99 ? ">99%" : `${Math.round(100 * chance)}%`;
}

function knownAnswers(entity, known) {
  if (!known.count) return note("None.");
  const rest = known.count - known.answers.length;
  const more = element("a", { href: address({ entity: entity.label, step: stepOf(known) }) }, `${rest.toLocaleString("en")} more`);
  return element("ul", { className: "known" },
    known.answers.map((own) => element("li", {}, entityLink(own))), rest && element("li", { className: "note" }, more));
}

function card(run, entity, known) {
  const [given, asked] = known.backwards ? ["tail", "head"] : ["head", "tail"];
  const question = { [given]: entity.label, relation: known.relation, top: PREDICTIONS };

  async function evidence(label) {
    if (!run.explains) return note("This run ranks by the model alone, so its answers have no reasons.");
    const answers = await api("predict", { ...question, explain: true });
    const reasons = answers.find((own) => own[asked] === label)?.reasons ?? [];
    if (!reasons.length) return note("No rule of the graph speaks for this answer.");
    return reasons.map((own) => element("figure", {}, drawPath(entity, own.steps), element("figcaption", {}, own.rule)));
  }

  function prediction(answer) {
    const label = answer[asked];
    const place = { relation: stepOf(known), open: label };
    const isLinked = () => state().relation === place.relation && state().open === label;
    const body = element("div", { className: "evidence" });
    const bar = answer.probability !== null && element("meter", { value: answer.probability, ariaHidden: "true" });
    const details = element("details", { open: isLinked() },
      element("summary", {}, isolated(answer.name), bar, element("span", { className: "chance" }, percent(answer.probability))),
      body, element("p", { className: "note" }, "Go to ", entityLink({ label, name: answer.name })));
    details.ontoggle = () => {
      if (details.open) fill(body, () => evidence(label));
      if (details.isConnected && (details.open || isLinked())) remember(details.open ? place : { open: null });
    };
    return details;
  }

  const predicted = element("div");
  fill(predicted, async () => {
    const answers = await api("predict", question);
    return answers.length ? answers.map(prediction) : note("Every candidate is a known fact.");
  });
  const ends = [element("span", { className: "faint" }, isolated(entity.name)), "?"];
  const [left, right] = known.backwards ? ends.reverse() : ends;
  return element("section", { className: "card" },
    element("h3", { tabIndex: -1 }, left, " — ", isolated(known.relation), " → ", right),
    element("div", { className: "sides" },
      element("div", {}, element("h4", {}, "Known"), knownAnswers(entity, known)),
      element("div", {}, element("h4", {}, "Predicted"), predicted)));
}

export function factsView(run, entity) {
  const cards = element("div");
  const more = element("button");
  let waiting = [];

  function showMore() {
    const added = waiting.splice(0, CARDS_AT_ONCE).map((known) => card(run, entity, known));
    cards.append(...added);
    Object.assign(more, { hidden: !waiting.length, textContent: `More relations (${waiting.length})` });
    return added[0]?.querySelector("h3");
  }

  function showFirst(step) {
    const others = entity.relations.filter((own) => stepOf(own) !== step);
    const first = entity.relations.find((own) => stepOf(own) === step);
    waiting = step ? [first ?? { ...directionOf(step, run.relations), count: 0 }, ...others] : others;
    cards.replaceChildren();
    return showMore();
  }

  more.onclick = () => showMore().focus();
  showFirst(state().relation);
  const chooser = relationChooser("Relation to ask about", "Ask", run.relations, entity.relations.filter((own) => own.count), (relation) => {
    remember({ relation, open: null });
    showFirst(relation).focus();
  });
  return element("section", { id: "facts" }, element("h2", {}, "Facts"),
    note("A percentage is the chance that the answer is a missing fact, if the question has one. Open it for its evidence."),
    chooser, cards, more);
}

// A path query, built step by step.

import { api, drawPath, element, fill, isolated, note, relationChooser, remember, state } from "./parts.js";

const [FIRST_ANSWERS, MOST_ANSWERS] = [8, 100];

export function pathView(run, entity) {
  const box = element("div");

  async function content(steps, top) {
    const answers = steps.length ? await api("query", { start: entity.label, relations: steps, top }) : [];
    const end = answers.length ? await api("entity", { entity: answers[0].label }) : entity;
    const likely = end.relations.filter((own) => own.count);
    const chips = steps.map((step, place) =>
      element("li", {}, isolated(step),
        element("button", { ariaLabel: `Remove step ${place + 1}`, onclick: () => change(steps.toSpliced(place, 1)) }, "×")));
    const rows = answers.map((own) =>
      element("li", {}, element("span", { className: own.proved ? "proved" : "predicted" }, own.proved ? "proved" : "predicted"),
        drawPath(entity, own.steps)));
    return [
      chips.length && element("ol", { className: "steps" }, chips),
      steps.length < run.most_steps && relationChooser("Next step", "Add step", run.relations, likely, (step) => change([...steps, step])),
      rows.length && element("ol", { className: "answers" }, rows),
      answers.some((own) => !own.proved) && note("A dashed step is the model's guess."),
      rows.length === FIRST_ANSWERS && top < MOST_ANSWERS &&
        element("button", { onclick: () => change(steps, MOST_ANSWERS) }, `Show the first ${MOST_ANSWERS}`),
    ];
  }

  async function change(step, top = FIRST_ANSWERS) {
    remember({ step });
    await fill(box, () => content(step, top));
    (box.querySelector("select") ?? box.querySelector("button"))?.focus({ preventScroll: true });
  }

  fill(box, () => content(state().step, FIRST_ANSWERS));
  return element("section", { id: "path" }, element("h2", {}, "Follow a path"), box);
}

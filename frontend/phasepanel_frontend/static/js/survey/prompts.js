// The prompts on the question screen. Each kind has one widget, which reads its answer as the server
// takes it, and writes one as the server stores it.

import { pointsWidget } from "./points.js";

const byId = (id) => document.getElementById(id);
const [form, list, message, scrollHint] = ["answer", "list", "message", "scroll-hint"].map(byId);
// A study with only the phases keeps their heading in place.
const scroller = list.closest(".several") ? list : byId("options");

function radioWidget(box, convert) {
  const inputs = [...box.querySelectorAll("input:not([data-cannot-tell])")];
  const inputOf = (text) => inputs.find(({ value }) => value === text);
  return {
    read() {
      const chosen = inputs.find(({ checked }) => checked);
      return chosen ? convert(chosen.value) : null;
    },
    write: (text) => inputs.forEach((input) => (input.checked = input.value === text)),
    optionOf: (text) => inputOf(text)?.closest("label"),
    example: inputs[0].value,
  };
}

const WIDGETS = {
  choice: (box) => radioWidget(box, String),
  yes_no: (box) => radioWidget(box, String),
  scale: (box) => radioWidget(box, Number),
  points: pointsWidget,
};

export const prompts = [...form.querySelectorAll("[data-prompt]")].map((box) =>
  Object.assign(WIDGETS[box.dataset.kind](box), { box, key: box.dataset.prompt }),
);

export const labelOf = (option) => option.querySelector("span").textContent;
const cannotTell = () => form.querySelector("[data-cannot-tell]:checked");

/** The first prompt that still needs an answer, if any. */
export const lacking = () => (cannotTell() ? undefined : prompts.find((each) => each.read() === null));

/** The outcome and values of the form, as the server takes them. */
export function chosen() {
  if (cannotTell()) return { outcome: "cannot_tell", values: {} };
  return { outcome: "answered", values: Object.fromEntries(prompts.map((each) => [each.key, each.read()])) };
}

export function resetPrompts() {
  form.reset();
  prompts.forEach((each) => each.reset?.());
  for (const option of form.querySelectorAll(".choice")) option.classList.remove("annotated", "of-you", "of-model");
  scroller.scrollTop = 0;
}

/** Brings the widgets into line with what is chosen, and takes any hint away. */
export function showChosen() {
  for (const each of prompts) {
    each.box.disabled = Boolean(cannotTell()) && !each.box.contains(cannotTell());
    each.box.classList.remove("lacking");
  }
  prompts.forEach((each) => each.draw?.());
  byId("next").classList.toggle("incomplete", lacking() !== undefined);
  message.hidden = true;
}

export const showHint = (textContent) => Object.assign(message, { textContent, hidden: false });

export function askFor({ box }) {
  showHint(box.dataset.need);
  box.classList.add("lacking");
  reveal(box);
}

/** Scrolls a prompt into view. True if it was not. */
export function reveal(box) {
  if (!scroller.contains(box)) return false;
  const before = scroller.scrollTop;
  box.scrollIntoView({ block: box.offsetHeight > scroller.clientHeight ? "start" : "nearest" });
  return scroller.scrollTop !== before;
}

// A list that happens to end between two rows looks complete, and would bias the answers.
function hintAtMore() {
  const below = scroller.scrollHeight - scroller.clientHeight - (scroller === list ? list.scrollTop + 8 : 0);
  scrollHint.hidden = below <= 0;
}

new ResizeObserver(hintAtMore).observe(scroller);
list.addEventListener("scroll", hintAtMore);
addEventListener("hint", ({ detail }) => showHint(detail));
addEventListener("seen", () => (message.hidden = true));

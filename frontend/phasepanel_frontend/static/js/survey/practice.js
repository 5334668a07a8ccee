// The verdict on a practice question.

import { labelOf, prompts, reveal } from "./prompts.js";
import { fill, words } from "./words.js";

const [form, verdict] = ["answer", "verdict"].map((id) => document.getElementById(id));

/** Whether it is a practice question that has a reference to show. */
export const hasVerdict = ({ practice }) => Object.keys(practice ?? {}).length > 0;
export const showsVerdict = () => !verdict.hidden;

export function hideVerdict() {
  verdict.hidden = true;
  form.toggleAttribute("data-is-final", false);
}

/** Marks each reference, and says how the given values compare. */
export function showVerdict(references, values) {
  const marked = prompts
    .filter(({ key }) => Object.hasOwn(references, key))
    .map(({ key, box, optionOf }) => ({ box, option: optionOf(references[key]), isSame: String(values[key]) === references[key] }));
  marked.forEach(({ option }) => option?.classList.add("annotated"));
  const missed = marked.filter(({ isSame }) => !isSame);
  const { box, option } = missed[0] ?? marked[0];
  reveal(box);
  option?.scrollIntoView({ block: "nearest" });
  const textContent = words.verdict
    ? fill(words.verdict, { same: marked.length - missed.length, count: marked.length })
    : fill(missed.length ? words.wrong : words.right, { phase: labelOf(option) });
  Object.assign(verdict, { textContent, className: `notice ${missed.length ? "warn" : "good"}`, hidden: false });
  form.toggleAttribute("data-is-final", true);
}

// Reading with a model's help: which round of a question is due, and showing the model's answer.
// Where that comes after the reader's own, the page has none until the server has stored theirs.

import { ask } from "./connection.js";
import { givenSoFar, isUnsent, outbox, secondOf, send } from "./outbox.js";
import { plan } from "./progress.js";
import { labelOf, prompts } from "./prompts.js";
import { percents, words } from "./words.js";

const RETRY_MS = 1000;
const EXAMPLE_PERCENT = 70;

export const hasTwoRounds = plan.assist === "after";
const suggested = prompts.filter(({ key }) => plan.suggested.includes(key));
// The first answers of the practice questions whose second round is being tried out. It is not sent.
const rehearsals = new Map();

/** The questions that have a round left, here and in this device's other tabs. */
export function withRoundLeft(questions) {
  const isGiven = givenSoFar("answers");
  return questions.filter(({ id, practice }) => rehearsals.has(id) || !isGiven(hasTwoRounds && !practice ? secondOf(id) : id));
}

export function isAtSecond({ id, practice, hasFirst }) {
  return practice ? rehearsals.has(id) : hasTwoRounds && (hasFirst || givenSoFar("answers")(id));
}

export function endRound(question, response) {
  const second = isAtSecond(question);
  if (rehearsals.delete(question.id)) return;
  send("answers", { question: question.id, ...response, ...(second && { second }) });
  if (hasTwoRounds && question.practice && response.values) {
    const stored = (value) => (Array.isArray(value) ? value.join(" ") : String(value));
    rehearsals.set(question.id, Object.fromEntries(Object.entries(response.values).map(([key, value]) => [key, stored(value)])));
  }
}

/** The stored `first` answer and the `suggestion`, or `isRefused`. It waits out any outage while `isWanted`. */
export async function secondRound({ id, practice }, isWanted) {
  if (practice) return { first: rehearsals.get(id) };
  while (isWanted()) {
    const reply = isUnsent("answers", id) ? undefined : await ask(`suggestions/${id}`);
    if (reply?.suggestion || reply?.isRefused) return reply;
    await new Promise((resolve) => {
      setTimeout(resolve, RETRY_MS);
      outbox.addEventListener("receipt", resolve, { once: true });
    });
  }
}

export function hideSuggestion() {
  for (const { box } of suggested) box.querySelector(".told").classList.remove("shown");
}

/** Names the model's answer and marks its option, and the reader's `first` alike. Neither is chosen. */
export function showSuggestion({ practice }, suggestion, first) {
  for (const prompt of suggested) {
    const told = prompt.box.querySelector(".told");
    const example = { value: prompt.example ?? "0.25,0.25", percent: plan.showsProbability ? EXAMPLE_PERCENT : undefined };
    const { value, percent } = practice ? example : suggestion[prompt.key];
    const chance = percent === undefined ? "" : ` · ${percents.format(percent / 100)}`;
    told.querySelector(".by-model span").textContent = (practice ? words.example : words.model) + chance;
    told.querySelector(".by-model bdi").textContent = mark(prompt, value, "of-model");
    prompt.suggest?.(value);
    if (first) {
      const hasValue = Object.hasOwn(first, prompt.key);
      told.querySelector(".by-you bdi").textContent = hasValue ? mark(prompt, first[prompt.key], "of-you") : words.cannot_tell;
    }
    told.classList.add("shown");
  }
  // What the model has no say in need not be answered twice, and nor need points be placed again.
  for (const prompt of prompts.filter((each) => Object.hasOwn(first ?? {}, each.key) && each.read() === null)) {
    const isAfresh = "afresh" in prompt.box.dataset || (suggested.includes(prompt) && prompt.optionOf);
    if (!isAfresh) prompt.write(first[prompt.key]);
  }
}

/** Marks the option with this value, and gives its label. Points have none. */
function mark(prompt, value, className) {
  const option = prompt.optionOf?.(value);
  option?.classList.add(className);
  return option ? labelOf(option) : "";
}

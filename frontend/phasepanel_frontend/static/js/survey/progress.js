// The section's plan, and the bar that says where in it the reader is.

import { fill, words } from "./words.js";

const LONGEST_USUAL_MS = 120_000;

const byId = (id) => document.getElementById(id);

export const plan = JSON.parse(byId("section").dataset.plan);

/** `left` counts the section's questions that remain. A second round says what to do, not the time. */
export function showPlace(question, left, isSecond) {
  const place = byId("place");
  place.textContent = fill(question.practice ? words.practice : words.progress, question);
  place.focus({ preventScroll: true });
  Object.assign(byId("progress"), { max: question.count, value: question.number - 1 });
  // The study's own estimate weighs as much as three answers, and their pace soon takes over.
  const spentMs = plan.spentMs.reduce((sum, ms) => sum + Math.min(ms, LONGEST_USUAL_MS), 0);
  const paceMs = (3 * plan.expectedMs + spentMs) / (3 + plan.spentMs.length);
  const minutes = Math.max(1, Math.round(((left + plan.laterQuestions) * paceMs) / 60_000));
  byId("time-left").textContent = isSecond ? words.again : fill(words.time_left, { minutes });
}

/** The time of a second round is added to that of its question. */
export function noteSpent(ms, isSecond) {
  plan.spentMs.push(ms + (isSecond ? (plan.spentMs.pop() ?? 0) : 0));
}

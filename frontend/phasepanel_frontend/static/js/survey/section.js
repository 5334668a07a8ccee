// One section's questions. Stimuli are loaded ahead, and checked with the server before they show.

import { onKey } from "./keys.js";
import { carriedQuestion, refill } from "./language.js";
import { isGiven, moveOn, outbox, send } from "./outbox.js";
import * as stage from "./stage.js";
import { Preloader, Refused } from "./stimuli.js";
import { forgetFailures, maySkip, noteFailure } from "./trouble.js";
import { checkVersions, isBeingCut, isGone, watchVersions } from "./versions.js";
import { fill, words } from "./words.js";

const AHEAD = 3;
const RETRY_MS = 4000;
const LONGEST_USUAL_MS = 120_000;

const byId = (id) => document.getElementById(id);
const [form, next, message, verdict, options] = ["answer", "next", "message", "verdict", "options"].map(byId);
const plan = JSON.parse(byId("section").dataset.plan);

const preloader = new Preloader();
const skipped = new Set();
let question = null;
// Counts the attempts to show a stimulus, so that one which was overtaken stops.
let attempt = 0;
let showsVerdict = false;
let owesEndOfPractice = plan.followsPractice;
let changedAt = -Infinity;
let isTouch = false;
let retry;

const pending = () => plan.questions.filter(({ id }) => !skipped.has(id) && !isGone(id) && !isGiven("answers", id));
const chosenPhase = () => form.querySelector("[name=phase]:checked");

function preload(questions) {
  // A practice question is answered, but stays on the screen with its verdict.
  const due = showsVerdict ? [question, ...questions] : questions;
  const ids = due.map(({ id }) => id).filter((id) => !isBeingCut(id));
  preloader.keep(ids.slice(0, AHEAD + 1));
}

function showPanel(name) {
  for (const id of ["intro", "practised", "quiz", "saving"]) byId(id).hidden = id !== name;
  document.body.classList.toggle("asking", name === "quiz");
}

function askNext() {
  if (!byId("saving").hidden) return;
  const left = pending();
  [question = null] = left;
  showsVerdict = false;
  changedAt = performance.now();
  clearTimeout(retry);
  if (!question) return leave();
  if (owesEndOfPractice && !question.practice) return endPractice();
  showPanel("quiz");
  form.reset();
  form.querySelector(".annotated")?.classList.remove("annotated");
  verdict.hidden = true;
  options.scrollTop = 0;
  forgetFailures();
  showChoice();
  showPlace(left.length);
  load();
}

function endPractice() {
  stage.clear(question.id);
  question = null;
  attempt += 1;
  owesEndOfPractice = false;
  showPanel("practised");
  byId("go-on").focus();
}

async function load() {
  const mine = ++attempt;
  clearTimeout(retry);
  stage.clear(question.id);
  preload(pending());
  if (isBeingCut(question.id)) return stage.setState("preparing");
  const [{ value: element, reason: error }] = await Promise.allSettled([preloader.get(question.id)]);
  // Last of all, so that a mask added up to this moment is heard of. That begins a new attempt.
  if (mine === attempt) await checkVersions();
  if (mine !== attempt) return;
  if (element) return stage.show(element, showTrouble);
  if (error instanceof Refused) return leave();
  showTrouble();
  retry = setTimeout(retryUnseen, RETRY_MS);
}

/** Lets go of stimuli that were masked or withdrawn, the one on the screen too. */
function dropOutdated(changed) {
  preloader.drop(changed);
  if (!pending().length && !showsVerdict) return leave();
  if (!question || !changed.includes(question.id)) return preload(pending());
  if (isGone(question.id)) askNext();
  else load();
}

function showTrouble() {
  noteFailure();
  stage.setState("trouble");
  preload(pending().slice(1));
}

// In the background, so that the buttons stay put while the connection comes back.
function retryUnseen() {
  const mine = question;
  const isStuck = () => mine === question && byId("stage").dataset.state === "trouble";
  preload(pending());
  preloader.get(mine.id)?.then(
    () => isStuck() && load(),
    () => isStuck() && (retry = setTimeout(retryUnseen, RETRY_MS)),
  );
}

/** Nothing more can be asked here. The server's page then gives the next step, or the reason. */
function leave() {
  if (!byId("saving").hidden) return;
  question = null;
  showsVerdict = false;
  attempt += 1;
  showPanel("saving");
  moveOn();
}

function showPlace(left) {
  const place = byId("place");
  place.textContent = fill(question.practice ? words.practice : words.progress, question);
  place.focus({ preventScroll: true });
  Object.assign(byId("progress"), { max: question.count, value: question.number - 1 });
  // The study's own estimate weighs as much as three answers, and their pace soon takes over.
  const spentMs = plan.spentMs.reduce((sum, ms) => sum + Math.min(ms, LONGEST_USUAL_MS), 0);
  const paceMs = (3 * plan.expectedMs + spentMs) / (3 + plan.spentMs.length);
  const minutes = Math.max(1, Math.round(((left + plan.laterQuestions) * paceMs) / 60_000));
  byId("time-left").textContent = fill(words.time_left, { minutes });
}

function lacking() {
  if (!chosenPhase()) return words.need_phase;
  const cannotTell = chosenPhase().value === "";
  return cannotTell || form.querySelector("[name=confidence]:checked") ? null : words.need_confidence;
}

function showChoice() {
  byId("confidence").disabled = chosenPhase()?.value === "";
  next.classList.toggle("incomplete", lacking() !== null);
  next.textContent = question.practice ? words.check : words.next;
  message.hidden = true;
}

function submit(event) {
  event.preventDefault();
  if (showsVerdict) return askNext();
  if (!question || !stage.isShown()) return;
  const hint = stage.isSeen() ? lacking() : words.need_end;
  if (hint) return Object.assign(message, { textContent: hint, hidden: false });
  const answer = chosenPhase().value;
  const choice = answer
    ? { outcome: "answered", answer, confidence: Number(new FormData(form).get("confidence")) }
    : { outcome: "cannot_tell" };
  const measured = stage.measure(event.timeStamp);
  send("answers", { question: question.id, ...choice, ...measured });
  plan.spentMs.push(measured.response_ms);
  if (question.practice) showVerdict(answer);
  else askNext();
}

function showVerdict(answer) {
  const phase = question.practice;
  const label = [...form.elements.phase].find(({ value }) => value === phase).closest("label");
  label.classList.add("annotated");
  label.scrollIntoView({ block: "nearest" });
  const [text, tone] = answer === phase ? [words.right, "good"] : [words.wrong, "warn"];
  const textContent = fill(text, { phase: label.querySelector("span").textContent });
  Object.assign(verdict, { textContent, className: `notice ${tone}`, hidden: false });
  next.textContent = words.next;
  showsVerdict = true;
  changedAt = performance.now();
}

function passIfAnsweredElsewhere() {
  if (question && !showsVerdict && pending()[0] !== question) askNext();
}

// The second half of a double tap would land on the next screen, and choose or skip there.
// iOS does not count taps, so there any touch may be a second one.
function ignoreSecondTap(event) {
  const maybeSecond = event.detail > (isTouch ? 0 : 1);
  const isEcho = maybeSecond && event.timeStamp - changedAt < stage.DOUBLE_TAP_MS;
  if (isEcho || (showsVerdict && event.target.closest(".choice"))) {
    event.preventDefault();
    event.stopPropagation();
  }
}

byId("section").addEventListener("click", ignoreSecondTap, { capture: true });
addEventListener("pointerdown", (event) => (isTouch = event.pointerType === "touch"));
addEventListener("close", () => (changedAt = performance.now()), { capture: true });
form.addEventListener("change", showChoice);
form.addEventListener("submit", submit);
addEventListener("keydown", (event) => question && onKey(event));
addEventListener("storage", passIfAnsweredElsewhere);
addEventListener("seen", () => (message.hidden = true));
for (const id of ["start", "go-on"]) byId(id).addEventListener("click", askNext);
byId("retry").addEventListener("click", () => {
  changedAt = performance.now();
  load();
});
byId("skip").addEventListener("click", async () => {
  const mine = attempt;
  // The connection may have gone since the button was offered.
  await checkVersions();
  if (mine !== attempt || !maySkip()) return;
  send("answers", { question: question.id, outcome: "failed" });
  askNext();
});
// A list that happens to end between two rows looks complete, and would bias the answers.
new ResizeObserver(() => (byId("scroll-hint").hidden = options.scrollHeight <= options.clientHeight)).observe(options);
outbox.addEventListener("receipt", ({ detail }) => {
  if (!detail.mayGoOn) return leave();
  detail.skip.forEach((id) => skipped.add(id));
  passIfAnsweredElsewhere();
});

watchVersions(dropOutdated);

// The server has not heard of answers that still wait on this device.
owesEndOfPractice &&= plan.questions.every(({ id, practice }) => practice || !isGiven("answers", id));

if (carriedQuestion && carriedQuestion === pending()[0]?.id) {
  owesEndOfPractice &&= Boolean(pending()[0].practice);
  askNext();
  refill();
  showChoice();
} else if (plan.isBegun || pending().length < plan.questions.length) {
  askNext();
} else {
  showPanel("intro");
  preload(pending());
}

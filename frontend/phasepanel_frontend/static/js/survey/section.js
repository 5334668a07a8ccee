// One section's questions. Stimuli are loaded ahead, and checked with the server before they show.

import { onKey } from "./keys.js";
import { carriedQuestion, refill } from "./language.js";
import { givenSoFar, moveOn, outbox } from "./outbox.js";
import { hasVerdict, hideVerdict, showsVerdict, showVerdict } from "./practice.js";
import { noteSpent, plan, showPlace } from "./progress.js";
import { askFor, chosen, lacking, resetPrompts, reveal, showChosen, showHint } from "./prompts.js";
import * as rounds from "./rounds.js";
import * as stage from "./stage.js";
import { Preloader, Refused } from "./stimuli.js";
import { forgetFailures, maySkip, noteFailure } from "./trouble.js";
import { checkVersions, isBeingCut, isGone, watchVersions } from "./versions.js";
import { words } from "./words.js";

const AHEAD = 3;
const RETRY_MS = 4000;

const byId = (id) => document.getElementById(id);
const [form, next] = ["answer", "next"].map(byId);

const preloader = new Preloader();
const skipped = new Set();
let question = null;
// The round on the screen is the one after the model's answer, and that answer has yet to come.
let [isSecond, awaitsSuggestion] = [false, false];
// Counts the attempts to show a stimulus, so that one which was overtaken stops.
let attempt = 0;
let owesEndOfPractice = plan.followsPractice;
let changedAt = -Infinity;
let isTouch = false;
let retry;

const pending = () => rounds.withRoundLeft(plan.questions.filter(({ id }) => !skipped.has(id) && !isGone(id)));

function preload(questions) {
  // A practice question is answered, but stays on the screen with its verdict.
  const due = showsVerdict() ? [question, ...questions] : questions;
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
  const before = question;
  [question = null] = left;
  hideVerdict();
  changedAt = performance.now();
  clearTimeout(retry);
  if (!question) return leave();
  if (owesEndOfPractice && !question.practice) return endPractice();
  showPanel("quiz");
  isSecond = rounds.isAtSecond(question);
  awaitSuggestion(isSecond);
  resetPrompts();
  rounds.hideSuggestion();
  if (plan.assist === "with") rounds.showSuggestion(question, question.suggestion);
  forgetFailures();
  showChosen();
  next.textContent = isFirstOfTwo() ? words.confirm : hasVerdict(question) ? words.check : words.next;
  showPlace(question, left.length, isSecond);
  load({ keepsPicture: isSecond && question === before });
}

const isFirstOfTwo = () => rounds.hasTwoRounds && !isSecond;

function awaitSuggestion(awaits) {
  awaitsSuggestion = awaits;
  for (const part of form.querySelectorAll("#list, .foot fieldset")) part.inert = awaits;
}

function endPractice() {
  stage.clear(question.id);
  question = null;
  attempt += 1;
  owesEndOfPractice = false;
  showPanel("practised");
  byId("go-on").focus();
}

async function load({ keepsPicture = false } = {}) {
  const mine = ++attempt;
  clearTimeout(retry);
  stage.clear(question.id, { isSecond, keepsPicture });
  preload(pending());
  if (isBeingCut(question.id)) return stage.setState("preparing");
  let second;
  if (awaitsSuggestion) {
    stage.setState("awaiting");
    second = await rounds.secondRound(question, () => mine === attempt);
    if (mine !== attempt) return;
    if (second.isRefused) return leave();
    // A download may have failed in the same outage.
    preload(pending());
  }
  const [{ value: element, reason: error }] = await Promise.allSettled([preloader.get(question.id)]);
  // Last of all, so that a mask added up to this moment is heard of. That begins a new attempt.
  if (mine === attempt) await checkVersions();
  if (mine !== attempt) return;
  if (element && second) beginSecond(second);
  if (element) return stage.show(element, showTrouble);
  if (error instanceof Refused) return leave();
  showTrouble();
  retry = setTimeout(retryUnseen, RETRY_MS);
}

/** The model's answer appears with the picture, since the second round's clock starts then. */
function beginSecond({ suggestion, first }) {
  awaitSuggestion(false);
  rounds.showSuggestion(question, suggestion, first);
  showChosen();
}

/** Lets go of stimuli that were masked or withdrawn, the one on the screen too. */
function dropOutdated(changed) {
  preloader.drop(changed);
  if (!pending().length && !showsVerdict()) return leave();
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
  hideVerdict();
  attempt += 1;
  showPanel("saving");
  moveOn();
}

function submit(event) {
  event.preventDefault();
  if (showsVerdict()) return askNext();
  if (!question || !stage.isShown()) return;
  if (!stage.isSeen()) return showHint(words.need_end);
  if (lacking()) return askFor(lacking());
  // Another tab has ended this round, and this one has not heard of it yet.
  if (isSecond !== rounds.isAtSecond(question)) return askNext();
  const response = { ...chosen(), ...stage.measure(event.timeStamp) };
  rounds.endRound(question, response);
  noteSpent(response.response_ms, isSecond);
  if (isFirstOfTwo() || !hasVerdict(question)) return askNext();
  showVerdict(question.practice, response.values);
  next.textContent = words.next;
  changedAt = performance.now();
}

/** After an answer, brings the next prompt that needs one into view. */
function goToLacking() {
  if (lacking() && reveal(lacking().box)) changedAt = performance.now();
}

function passIfAnsweredElsewhere() {
  if (!question || showsVerdict()) return;
  if (pending()[0] !== question || isSecond !== rounds.isAtSecond(question)) askNext();
}

function hear({ mayGoOn, skip }) {
  if (!mayGoOn) return leave();
  if (rounds.hasTwoRounds) {
    // Only the server knows which round another device has reached.
    const isNews = (each) => skip.includes(each.id) && !rounds.isAtSecond(each);
    if (pending().some(isNews)) return leave();
  } else {
    skip.forEach((id) => skipped.add(id));
  }
  passIfAnsweredElsewhere();
}

// The second half of a double tap would land on the next screen, and choose or skip there.
// iOS does not count taps, so there any touch may be a second one.
function ignoreSecondTap(event) {
  const maybeSecond = event.detail > (isTouch ? 0 : 1);
  const isEcho = maybeSecond && event.timeStamp - changedAt < stage.DOUBLE_TAP_MS;
  if (isEcho || (showsVerdict() && event.target.closest(".choice"))) {
    event.preventDefault();
    event.stopPropagation();
  }
}

byId("section").addEventListener("click", ignoreSecondTap, { capture: true });
addEventListener("pointerdown", (event) => (isTouch = event.pointerType === "touch"));
addEventListener("close", () => (changedAt = performance.now()), { capture: true });
form.addEventListener("change", showChosen);
// Not on the arrow keys, which choose each option that they pass.
form.addEventListener("click", ({ detail, target }) => detail && target.closest(".choice") && setTimeout(goToLacking));
addEventListener("chosen", goToLacking);
form.addEventListener("submit", submit);
addEventListener("keydown", (event) => question && onKey(event));
addEventListener("storage", passIfAnsweredElsewhere);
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
  if (isSecond === rounds.isAtSecond(question)) {
    rounds.endRound(question, { outcome: "failed" });
    skipped.add(question.id);
  }
  askNext();
});
outbox.addEventListener("receipt", ({ detail }) => hear(detail));

watchVersions(dropOutdated);

// The server has not heard of answers that still wait on this device.
const isGiven = givenSoFar("answers");
owesEndOfPractice &&= plan.questions.every(({ id, practice }) => practice || !isGiven(id));

if (carriedQuestion && carriedQuestion === pending()[0]?.id) {
  owesEndOfPractice &&= Boolean(pending()[0].practice);
  askNext();
  refill();
  showChosen();
} else if (plan.isBegun || plan.questions.some(({ id }) => isGiven(id))) {
  askNext();
} else {
  showPanel("intro");
  preload(pending());
}

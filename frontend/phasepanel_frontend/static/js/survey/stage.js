// Showing one stimulus: painting, playing, zooming, and the clock that runs while it is in sight.

import { secondOf } from "./outbox.js";
import { Stopwatch } from "./stopwatch.js";
import { device } from "./storage.js";

export const DOUBLE_TAP_MS = 500;
const PLAY_WAIT_MS = 10_000;
const TICK_MS = 500;

const byId = (id) => document.getElementById(id);
const [stage, picture, lookAgain, played] = ["stage", "picture", "look-again", "played"].map(byId);
const recordKey = `looking:${byId("visit").dataset.holder}`;
const nextFrame = () => new Promise(requestAnimationFrame);
const isCovered = () => document.hidden || document.querySelector(".covering[open]") !== null;

let current = null;
let tappedAt = -Infinity;

export const isShown = () => stage.dataset.state === "shown";
/** A snippet ends on the second in question, so it must have played to its end once, where the study says so. */
export const isSeen = () => isShown() && (!played?.hasAttribute("data-must-end") || current.hasEnded);

/**
 * "loading", "preparing" (it is being cut again), "awaiting" (the model's answer), "blocked" (it needs
 * a tap to play), "trouble" or "shown". The window gets a "staged" event each time.
 */
export function setState(state) {
  stage.dataset.state = state;
  byId("next").setAttribute("aria-disabled", !isSeen());
  followSight();
  dispatchEvent(new Event("staged"));
}

/** Begins a round of a question. The second has its own clock, and may keep the first one's picture. */
export function clear(id, { isSecond = false, keepsPicture = false } = {}) {
  setState("loading");
  if (!keepsPicture) {
    picture.replaceChildren();
    zoom(false);
    if (played) played.value = 0;
  }
  const question = isSecond ? secondOf(id) : id;
  const { ms, replays, hasEnded } = recorded(question);
  Object.assign(stage.dataset, { question: id, round: isSecond ? 2 : 1 });
  current = { question, replays, hasEnded: hasEnded || isSecond, watch: new Stopwatch(ms), element: null };
}

/** How this question was looked at so far, before a reload or in a tab that was closed. */
function recorded(question) {
  return device.get(recordKey)?.[question] ?? { ms: 0, replays: 0, hasEnded: false };
}

function record() {
  const { question, replays, hasEnded, watch } = current;
  // A tab that was left open must not turn back what another has recorded.
  const before = recorded(question);
  const recent = Object.entries(device.get(recordKey) ?? {}).slice(-10);
  device.set(recordKey, {
    ...Object.fromEntries(recent),
    [question]: {
      ms: Math.max(before.ms, watch.read(performance.now())),
      replays: Math.max(before.replays, replays),
      hasEnded: before.hasEnded || hasEnded,
    },
  });
}

export async function show(element, onError) {
  const mine = Object.assign(current, { element, onError });
  element.addEventListener("error", () => mine === current && onError());
  element.addEventListener("ended", () => mine === current && noteEnd());
  element.draggable = false;
  if (element instanceof HTMLImageElement) element.alt = picture.getAttribute("aria-label");
  // It is still there from the first round.
  if (element.isConnected) return reveal(mine);
  const reported = paintReport(element);
  picture.replaceChildren(element);
  if (element.play) {
    try {
      await play(element);
    } catch (error) {
      if (mine !== current) return;
      return error.name === "NotSupportedError" ? onError() : setState("blocked");
    }
  }
  await reveal(mine, reported);
}

function noteEnd() {
  current.hasEnded = true;
  setState(stage.dataset.state);
  dispatchEvent(new Event("seen"));
}

/** Records the time, since a browser that is killed says no goodbye, and follows a snippet. */
function tick() {
  if (!isShown() || isCovered()) return;
  record();
  if (!played) return;
  const { currentTime, duration } = current.element;
  played.value = currentTime / duration || 0;
  current.stalledMs = currentTime === current.lastTime ? current.stalledMs + TICK_MS : 0;
  current.lastTime = currentTime;
  // One that sticks before its end could never be answered.
  if (!current.hasEnded && current.stalledMs >= PLAY_WAIT_MS) current.onError();
}

/** A decoder that never starts leaves the browser's own promise open for good. */
function play(video) {
  return new Promise((resolve, reject) => {
    video.play().then(resolve, reject);
    setTimeout(reject, PLAY_WAIT_MS, new Error("It did not start."));
  });
}

/** When the browser says that it reached the screen. Not every browser ever says. */
function paintReport(element) {
  return new Promise((resolve) => {
    element.requestVideoFrameCallback?.((_, frame) => resolve(frame.expectedDisplayTime));
    if (element.play || !PerformanceObserver.supportedEntryTypes.includes("element")) return;
    element.setAttribute("elementtiming", "stimulus");
    new PerformanceObserver((paints, observer) => {
      const paint = paints.getEntries().find((each) => each.element === element);
      if (paint || !element.isConnected) observer.disconnect();
      if (paint?.renderTime) resolve(paint.renderTime);
    }).observe({ type: "element" });
  });
}

async function reveal(mine, reported) {
  if (mine !== current) return;
  stage.dataset.state = "painting";
  // The first callback comes before the frame is drawn, and the second about when it shows.
  // A slow device takes some frames more, which its own report then corrects.
  await nextFrame();
  const paintedAt = await nextFrame();
  if (mine !== current) return;
  mine.watch.run(paintedAt);
  setState("shown");
  reported?.then((exact) => mine.watch.correct(paintedAt, exact));
}

export function measure(now) {
  // The column holds 32 bits, which is 24 days.
  const response_ms = Math.min(Math.round(current.watch.read(now)), 2 ** 31 - 1);
  return { response_ms, replays: current.replays };
}

function followSight() {
  if (!current) return;
  const now = performance.now();
  const { watch, element } = current;
  if (isShown() && !isCovered()) {
    watch.run(now);
    if (element.paused && !element.ended) element.play().catch(() => {});
  } else {
    watch.stop(now);
    element?.pause?.();
  }
  record();
}

function zoom(on, x = 0.5, y = 0.5) {
  picture.classList.toggle("zoomed", on);
  if (lookAgain.hasAttribute("aria-pressed")) lookAgain.setAttribute("aria-pressed", on);
  if (on) pan(x, y);
}

function pan(x, y) {
  const { scrollWidth, scrollHeight, clientWidth, clientHeight } = picture;
  picture.scrollTo(x * (scrollWidth - clientWidth), y * (scrollHeight - clientHeight));
}

function pointOf(event) {
  const { left, top, width, height } = picture.getBoundingClientRect();
  return [(event.clientX - left) / width, (event.clientY - top) / height];
}

/** Replays a snippet, or zooms a still in or out. */
export function lookCloser(...point) {
  if (!isShown()) return;
  const { element } = current;
  if (!element.play) return zoom(!picture.classList.contains("zoomed"), ...point);
  // A double tap is one replay.
  if (element.paused || element.currentTime > 0.5) {
    current.replays += 1;
    element.currentTime = 0;
    element.play().catch(() => {});
  }
}

lookAgain.addEventListener("click", () => lookCloser());
picture.addEventListener("click", (event) => {
  // Where points are asked for, a tap places one.
  if (picture.classList.contains("marking")) return;
  // A double tap, the usual way to zoom on a phone, must not zoom out again.
  if (event.timeStamp - tappedAt > DOUBLE_TAP_MS) lookCloser(...pointOf(event));
  tappedAt = event.timeStamp;
});
picture.addEventListener("pointermove", (event) => event.pointerType === "mouse" && pan(...pointOf(event)));
picture.addEventListener("contextmenu", (event) => event.preventDefault());
byId("play").addEventListener("click", () => {
  const mine = current;
  play(mine.element).then(
    () => reveal(mine),
    () => mine === current && stage.dataset.state === "blocked" && mine.onError(),
  );
});
setInterval(tick, TICK_MS);
document.addEventListener("visibilitychange", followSight);
for (const type of ["pagehide", "covered"]) addEventListener(type, followSight);
addEventListener("close", followSight, { capture: true });

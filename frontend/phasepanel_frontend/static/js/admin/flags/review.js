// Working through the open flags. A decision names exactly the flags that are on the screen.

import { call, showProblem } from "../api.js";
import { refresh } from "../live.js";
import * as form from "./form.js";
import { preload } from "./frames.js";
import { stop, toggle } from "./player.js";
import { firstUnseen, show, showStanding } from "./view.js";

const POLL_MS = 3000;
// A key that is pressed twice by a slip must not accept the next flag unseen.
const LEAST_SHOWN_MS = 350;
const KEYS = { f: "fine", m: "mask", a: "maskAll", l: "leave", u: "undo", p: "play", " ": "play", escape: "cancel", arrowleft: "previous", arrowright: "next" };

const byId = (id) => document.getElementById(id);
const root = byId("review");
const { api } = root.dataset;
const button = (name) => root.querySelector(`[data-act=${name}]`);

let groups = [];
let position = 0;
// The group on the screen, the flag of it whose frame is large, and since when it is all there.
let [shown, enlarged, shownAt] = [null, null, Infinity];
let [isBusy, isAtWork] = [false, false];
// What takes back each decision made on this page.
const decisions = [];

const tell = (message) => showProblem(byId(byId("flag").hidden ? "none" : "trouble"), message);

async function load() {
  const [{ rows }, standing] = await Promise.all([call("GET", `${api}/flags?limit=500`), call("GET", `${api}/screening`)]);
  const byGroup = new Map();
  for (const flag of rows) byGroup.set(flag.group, [...(byGroup.get(flag.group) ?? []), flag]);
  [groups, isAtWork] = [[...byGroup.values()], standing.is_at_work];
  showStanding(standing);
}

async function go(to) {
  position = groups.length ? (to + groups.length) % groups.length : 0;
  const group = groups[position] ?? null;
  [shown, shownAt] = [group, Infinity];
  form.choose();
  for (const id of ["none", "trouble"]) showProblem(byId(id), "");
  byId("flag").hidden = !group;
  byId("none").hidden = Boolean(group);
  if (!group) {
    stop();
    return refresh().catch(() => {});
  }
  byId("flag").ariaBusy = "true";
  await show(group, (flag) => (enlarged = flag), () => shown === group);
  if (shown !== group) return;
  [shownAt, byId("flag").ariaBusy] = [performance.now(), null];
  root.scrollIntoView();
  preload(api, groups.slice(position, position + 3));
}

async function reload(flagId) {
  await load();
  const found = groups.findIndex((group) => group.some((flag) => flag.id === flagId));
  await go(found >= 0 ? found : position < groups.length ? position : 0);
}

async function decide(path, flags, body, done) {
  const ids = flags.map((flag) => flag.id);
  try {
    await call("POST", `${api}/flags/${path}`, { flags: ids, ...body });
  } catch (error) {
    if (error.code === "needs_reason") form.askForReason();
    // Someone else was quicker, so this page shows what is no longer so.
    if (error.code === "conflict") await reload(ids[0]);
    throw error;
  }
  decisions.push({ flags: ids, only_fine: path === "acceptance" });
  byId("done").textContent = `${done} in ${flags[0].procedure}.`;
  await reload();
}

async function mask(allProcedures) {
  const values = form.values();
  const done = allProcedures ? "Masked all procedures, for a flag" : "Masked";
  if (values) await decide("mask", shown, { ...values, all_procedures: allProcedures }, done);
}

const isSeen = () => performance.now() - shownAt > LEAST_SHOWN_MS;
const isLoaded = () => shownAt < Infinity;

const acts = {
  async fine() {
    if (form.mode !== "choose" || !isSeen()) return;
    // A long group may run off the screen, and nothing is fine before it has been on it.
    if (firstUnseen()) {
      firstUnseen().scrollIntoView();
      byId("hint").textContent = "Here is more of the text. Choose Fine again if all of it is.";
      shownAt = performance.now();
      return;
    }
    await decide("acceptance", shown, { picture: shown[0].picture }, "Found fine");
  },
  async mask() {
    if (form.mode === "mask") await mask(false);
    else if (isLoaded()) form.proposeMask(shown);
  },
  maskAll: async () => form.mode === "mask" && mask(true),
  async leave() {
    if (form.mode !== "leave") return isLoaded() && form.proposeStretch(enlarged);
    const values = form.values();
    if (values) await decide("exclusion", [enlarged], values, "Left a stretch out");
  },
  async undo() {
    if (!decisions.length) return;
    const last = decisions.pop();
    await call("POST", `${api}/flags/reopening`, last).catch((error) => {
      if (!error.code) decisions.push(last); // It never arrived, and can be tried again.
      throw error;
    });
    byId("done").textContent = "Took the last decision back.";
    await reload(last.flags[0]);
  },
  cancel: async () => form.choose(),
  play: async () => isLoaded() && toggle(),
  previous: () => go(position - 1),
  next: () => go(position + 1),
};

async function act(task) {
  if (isBusy) return;
  isBusy = true;
  await task().catch((error) => tell(error.message));
  isBusy = false;
  button("undo")?.toggleAttribute("disabled", !decisions.length);
}

root.addEventListener("click", ({ target }) => {
  const name = target.closest("[data-act]")?.dataset.act;
  if (name) act(acts[name]);
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const isOnControl = event.target.matches("a, button, video");
  let name = KEYS[event.key.toLowerCase()];
  if (event.key === "Enter" && form.mode !== "choose" && !isOnControl) name = form.mode;
  else if ((event.target.matches("input") && name !== "cancel") || (event.key === " " && isOnControl)) return;
  if (!name || !button(name) || !(shown || name === "undo")) return;
  event.preventDefault();
  act(acts[name]);
});

async function lookForMore() {
  const wasAtWork = isAtWork;
  await load().catch(() => {}); // A restart of the server is no news.
  if (groups.length || wasAtWork !== isAtWork) await go(0);
}

async function follow() {
  await act(reload);
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    // What is on the screen stays there: only a decision or a step replaces it.
    if (!document.hidden && !shown) await act(lookForMore);
  }
}

follow();

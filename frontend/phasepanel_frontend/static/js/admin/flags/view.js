// Showing one group of flags: the frame, the text of every flag in the group, and what it is.

import { around, draw, framesOf } from "./frames.js";
import { cue } from "./player.js";

const byId = (id) => document.getElementById(id);
const { api, home, beyond, beyondS } = byId("review").dataset;
const overlay = byId("frame").querySelector("svg");

const HINTS = {
  text: "Mask a name, a date or a number. An instrument’s label is fine.",
  scene: "Leave out a face, a room or skin. Smoke and blood are fine: dropping them would bias the study.",
};

const clock = (seconds) => new Date(seconds * 1000).toISOString().slice(11, 19).replace(/^0/, "");

// The crops of the group that have not been on the screen yet, in their order.
const unseen = new Set();
const watcher = new IntersectionObserver(
  (entries) => {
    for (const entry of entries) if (entry.intersectionRatio >= 0.95) unseen.delete(entry.target);
  },
  { threshold: 0.95 },
);

export const firstUnseen = () => [...unseen][0];

function showCrops(crops) {
  byId("crops").replaceChildren(...crops);
  watcher.disconnect();
  unseen.clear();
  for (const crop of crops) {
    unseen.add(crop);
    watcher.observe(crop);
  }
}

export function place(shape, rectangle) {
  for (const side of ["x", "y", "width", "height"]) shape.setAttribute(side, Math.max(0, rectangle?.[side] ?? 0));
}

function enlarge(flag, frame) {
  const { x, y, width, height } = flag.crop;
  draw(byId("frame").querySelector("canvas"), frame, flag.crop);
  byId("flag").style.setProperty("--ratio", String(frame.width / frame.height));
  overlay.setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
  place(overlay.querySelector(".found"), flag.rectangle);
  const [from, to] = [clock(flag.start_s), clock(flag.end_s)];
  byId("when").textContent = from === to ? `at ${from}` : `from ${from} to ${to}`;
  cue(flag, api, Number(beyondS));
}

// Resolves once everything that "fine" would cover is on the page. `choose` is told which flag of
// the group is the large one. Nothing is drawn if `isWanted` has turned false meanwhile.
export async function show(group, choose, isWanted) {
  const frames = await framesOf(api, group);
  if (!isWanted()) return;
  const [first] = group;
  const crops = group.map((flag, index) => {
    const button = Object.assign(document.createElement("button"), { type: "button", ariaLabel: `Show the frame at ${clock(flag.frame_s)}` });
    if (flag.rectangle) draw(button.appendChild(document.createElement("canvas")), frames[index], flag.crop, around([flag.rectangle], Number(beyond)));
    button.onclick = () => {
      for (const other of crops) other.ariaPressed = String(other === button);
      enlarge(flag, frames[index]);
      choose(flag);
    };
    return button;
  });
  showCrops(group.length > 1 ? crops : []);
  byId("crops").style.setProperty("--share", String((first.rectangle?.width ?? 0) / first.crop.width));
  crops[0].click();
  byId("what").textContent = first.kind === "scene" ? "An unusual scene" : group.length > 1 ? `Text in the same place, ${group.length} times` : "Text";
  byId("hint").textContent = `${group.length > 1 ? "Read each piece under the frame. " : ""}${HINTS[first.kind]}`;
  Object.assign(byId("where"), { textContent: first.procedure, href: `${home}/procedures/${encodeURIComponent(first.procedure)}` });
}

export function showStanding({ open_flags: open, decided_flags: decided, is_at_work: isAtWork, waiting }) {
  byId("counts").textContent = open + decided ? `${decided.toLocaleString()} decided, ${open.toLocaleString()} open` : "";
  Object.assign(byId("progress"), { max: open + decided || 1, value: decided, hidden: !(open + decided) });
  const [title, text] = isAtWork
    ? ["Cutting and screening", "New flags appear here by themselves."]
    : waiting.length
      ? ["No flag is open", "Some items are not screened yet, so more may come."]
      : ["No flag is open", decided ? "Every flag has been decided." : "Whatever screening finds appears here."];
  byId("none").children[0].textContent = title;
  byId("none").children[1].textContent = text;
}

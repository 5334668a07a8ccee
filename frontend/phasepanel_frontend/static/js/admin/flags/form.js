// The second step of masking or leaving out: the proposal, which the reviewer may adjust.

import { onDrag } from "../dragging.js";
import { around } from "./frames.js";
import { showFrame } from "./player.js";
import { place } from "./view.js";

const SIDES = ["x", "y", "width", "height"];
const SMALLEST = 0.005;

// A viewer's page has no form.
const form = document.getElementById("decision");
const overlay = document.querySelector("#frame svg");
const field = (name) => form.querySelector(`[name=${name}]`);

let crop = null;
export let mode = "choose";

const rectangle = () => Object.fromEntries(SIDES.map((side) => [side, Number(field(side).value)]));

function fill(values) {
  for (const side of SIDES) field(side).value = values?.[side] ?? "";
  place(overlay.querySelector(".mask"), values);
}

function enter(next) {
  mode = next;
  if (!form) return;
  form.querySelector(":focus")?.blur();
  form.hidden = mode === "choose";
  for (const part of document.querySelectorAll("[data-mode]")) {
    part.hidden = part.dataset.mode !== mode;
    part.toggleAttribute("disabled", part.hidden);
  }
  overlay.classList.toggle("drawing", mode === "mask");
}

export const choose = () => enter("choose");

export function askForReason() {
  document.getElementById("reason").hidden = false;
}

export function proposeMask(group) {
  const [first] = group;
  crop = first.crop;
  showFrame();
  fill(first.rectangle && around(group.map((flag) => flag.rectangle)));
  document.getElementById("reason").hidden = !first.shown;
  enter("mask");
}

export function proposeStretch(flag) {
  [field("start_s").value, field("end_s").value] = flag.leave_out_s;
  document.getElementById("consequence").textContent = flag.shown
    ? "Live participants have seen this procedure, so items that show the stretch are withdrawn, for good."
    : "Items that show the stretch are replaced.";
  document.getElementById("reason").hidden = !flag.shown;
  enter("leave");
}

// What to send, or null if a field needs mending first.
export function values() {
  if (!form.reportValidity()) return null;
  const reason = document.getElementById("reason").hidden ? undefined : field("reason").value.trim() || undefined;
  if (mode === "mask") return { rectangle: rectangle(), reason };
  return { stretch: { start_s: Number(field("start_s").value), end_s: Number(field("end_s").value) }, reason };
}

form?.addEventListener("input", () => place(overlay.querySelector(".mask"), rectangle()));

onDrag(overlay, () => ({ x, y, width, height }) => {
  if (Math.min(width, height) < SMALLEST) return;
  fill(around([{ x: crop.x + x * crop.width, y: crop.y + y * crop.height, width: width * crop.width, height: height * crop.height }]));
});

// Choosing a stretch to leave out by dragging on the timeline. It is also two fields.

import { onDrag } from "./dragging.js";

const form = document.getElementById("stretch");
const axis = form.querySelector(".axis");
const chosen = form.querySelector(".chosen");
const [start, end] = ["start_s", "end_s"].map((name) => form.querySelector(`[name=${name}]`));
const durationS = Number(form.dataset.durationS);

function paint() {
  const isSet = start.value !== "" && Number(end.value) > Number(start.value);
  chosen.setAttribute("x", `${(100 * Number(start.value)) / durationS}%`);
  chosen.setAttribute("width", `${isSet ? (100 * (Number(end.value) - Number(start.value))) / durationS : 0}%`);
}

onDrag(axis, () => ({ x, width }) => {
  if (!width) return;
  start.value = String(Math.floor(x * durationS));
  end.value = String(Math.min(Math.ceil((x + width) * durationS), Number(end.max)));
  paint();
});

form.addEventListener("input", paint);

// Drawing the crop and masks on a frame. Each rectangle is also four fields, for the keyboard.

import { onDrag } from "./dragging.js";

const SIDES = ["x", "y", "width", "height"];
const SMALLEST = 0.005;

const form = document.getElementById("picture");
const canvas = form.querySelector(".canvas svg");
const field = (entry, side) => entry.querySelector(`[data-key=${side}]`);

function paint() {
  canvas.querySelectorAll(".drawn").forEach((shape) => shape.remove());
  for (const entry of form.querySelectorAll(".entry")) {
    const shape = document.createElementNS(canvas.namespaceURI, "rect");
    for (const side of SIDES) shape.setAttribute(side, Math.max(0, Number(field(entry, side).value)));
    shape.setAttribute("class", `drawn ${entry.dataset.tool}`);
    canvas.append(shape);
  }
}

function entryFor(tool) {
  if (tool === "mask") form.querySelector("[data-do=add]").click();
  return [...form.querySelectorAll(`.entry[data-tool=${tool}]`)].at(-1);
}

onDrag(canvas, () => {
  let entry = null;
  return (dragged) => {
    if (Math.min(dragged.width, dragged.height) < SMALLEST) return;
    entry ??= entryFor(form.querySelector("[name=tool]:checked").value);
    for (const side of SIDES) field(entry, side).value = Number(dragged[side].toFixed(3));
    paint();
  };
});

document.getElementById("moment").addEventListener("change", ({ target }) => {
  const picture = form.querySelector(".canvas img");
  picture.src = picture.src.replace(/second=\d+/, `second=${target.value}`);
});

form.addEventListener("input", paint);
new MutationObserver(paint).observe(form.querySelector("[data-kind=list]"), { childList: true });
paint();

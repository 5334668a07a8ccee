// The widget for points: placing them on the picture by touch, mouse or keyboard, and drawing them.
// A point is two fractions of the stimulus from its top left, whatever the zoom, window or language.

import { DOUBLE_TAP_MS, isShown } from "./stage.js";
import { fill, words } from "./words.js";

const SVG = "http://www.w3.org/2000/svg";
const REACH_PX = 14;
const STEP = 0.02;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const picture = document.getElementById("picture");
// It has the stimulus's own size and fit, so its marks follow every zoom and turn of the phone.
const layer = document.createElementNS(SVG, "svg");
layer.setAttribute("aria-hidden", true);

const widgets = [];
let active;
let cross = [0.5, 0.5];
let lastTap = { timeStamp: -Infinity, clientX: 0, clientY: 0 };

const parse = (text) => (text ? text.split(" ").map((pair) => pair.split(",").map(Number)) : []);
const stimulus = () => picture.querySelector("img, video");
const sizeOf = (element) => [element.naturalWidth ?? element.videoWidth, element.naturalHeight ?? element.videoHeight];
const isStill = () => Boolean(stimulus()) && (!stimulus().play || stimulus().ended);
const hint = (detail) => dispatchEvent(new CustomEvent("hint", { detail }));

export function pointsWidget(box) {
  const input = box.querySelector("input");
  const widget = {
    box,
    input,
    suggested: [],
    read: () => (input.value ? parse(input.value) : null),
    write: (text) => (input.value = text),
    draw,
    suggest(text) {
      widget.suggested = parse(text);
    },
    reset() {
      [active, cross, widget.suggested] = [widgets[0], [0.5, 0.5], []];
    },
  };
  widgets.push(widget);
  active ??= widget;
  picture.classList.add("marking");
  box.addEventListener("click", () => activate(widget));
  box.querySelector(".mark").addEventListener("click", () => picture.focus({ focusVisible: true }));
  box.querySelector(".undo").addEventListener("click", () => {
    activate(widget);
    store(parse(input.value).slice(0, -1));
  });
  return widget;
}

function activate(widget) {
  active = widget;
  draw();
}

function store(points) {
  if (active.box.disabled || active.box.closest("[inert], [data-is-final]")) return;
  active.input.value = points.map((point) => point.map((part) => part.toFixed(3))).join(" ");
  active.input.dispatchEvent(new Event("change", { bubbles: true }));
}

/** The part of the window that the stimulus fills, without the bars around it. */
function frame() {
  const box = stimulus().getBoundingClientRect();
  const [naturalWidth, naturalHeight] = sizeOf(stimulus());
  const scale = Math.min(box.width / naturalWidth, box.height / naturalHeight);
  const [width, height] = [scale * naturalWidth, scale * naturalHeight];
  return { left: box.left + (box.width - width) / 2, top: box.top + (box.height - height) / 2, width, height };
}

/** Removes the point that lies at this place, or else puts one there. */
function toggle(place) {
  const [x, y] = place;
  if (!isStill()) return hint(words.last_frame);
  const [{ width, height }, points] = [frame(), parse(active.input.value)];
  const hit = points.findIndex((each) => Math.hypot((each[0] - x) * width, (each[1] - y) * height) < REACH_PX);
  const most = Number(active.input.dataset.most);
  if (hit >= 0) store(points.filter((_, index) => index !== hit));
  else if (Math.min(x, y) < 0 || Math.max(x, y) > 1) return;
  else if (points.length < most) store([...points, [x, y]]);
  else if (most === 1) store([[x, y]]);
  else hint(words.full);
}

function draw() {
  for (const { box, input } of widgets) {
    box.querySelector(".placed").textContent = fill(words.placed, { number: parse(input.value).length });
    if (widgets.length > 1) box.querySelector(".mark").setAttribute("aria-pressed", box === active.box);
  }
  if (!isStill() || active.box.disabled) return layer.remove();
  const [width, height] = sizeOf(stimulus());
  // A stroke of no length is a dot, which keeps its size on the screen.
  const dots = (points, kind) =>
    ["rim", "ring", "core"].map((part) => {
      const path = document.createElementNS(SVG, "path");
      path.setAttribute("class", `${kind} ${part}`);
      path.setAttribute("d", points.map(([x, y]) => `M${x * width} ${y * height}h.01`).join(""));
      return path;
    });
  const lines = document.createElementNS(SVG, "path");
  lines.setAttribute("class", "cross");
  lines.setAttribute("d", `M${cross[0] * width} 0V${height}M0 ${cross[1] * height}H${width}`);
  layer.setAttribute("viewBox", `0 0 ${width} ${height}`);
  layer.replaceChildren(...dots(active.suggested, "of-model"), ...dots(parse(active.input.value), "of-you"), lines);
  if (!layer.isConnected) picture.append(layer);
}

function moveCross(direction, steps) {
  const [right, down] = direction;
  const moved = (part, by) => Math.min(1, Math.max(0, part + by * steps * STEP));
  cross = [moved(cross[0], right), moved(cross[1], down)];
  const [{ left, top, width, height }, view] = [frame(), picture.getBoundingClientRect()];
  // On a zoomed picture it stays in the middle.
  picture.scrollBy(left + cross[0] * width - view.left - view.width / 2, top + cross[1] * height - view.top - view.height / 2);
  draw();
}

picture.addEventListener("click", (event) => {
  // The second half of a double tap would take the point away again.
  const isNear = Math.hypot(event.clientX - lastTap.clientX, event.clientY - lastTap.clientY) < 2 * REACH_PX;
  const isEcho = isNear && event.timeStamp - lastTap.timeStamp < DOUBLE_TAP_MS;
  lastTap = event;
  if (!active || !isShown() || isEcho) return;
  const { left, top, width, height } = frame();
  toggle([(event.clientX - left) / width, (event.clientY - top) / height]);
  // So that Space zooms or replays, and places no point where nobody looks.
  picture.blur();
});
picture.addEventListener("keydown", (event) => {
  if (!active || !isShown() || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key in ARROWS) moveCross(ARROWS[event.key], event.shiftKey ? 5 : 1);
  else if (event.key === " ") !event.repeat && toggle(cross);
  else if (event.key === "Delete" || event.key === "Backspace") store(parse(active.input.value).slice(0, -1));
  else return;
  event.preventDefault();
  event.stopPropagation();
});
for (const type of ["play", "ended"]) picture.addEventListener(type, () => active && draw(), { capture: true });
addEventListener("staged", () => active && draw());

// Loads each reviewed stimulus as it comes into view, and lets go of it if it is masked or withdrawn.

import { loadStimulus, release } from "./stimuli.js";
import { checkVersions, isBeingCut, isGone, watchVersions } from "./versions.js";

const boxes = new Map([...document.querySelectorAll(".thumbnail")].map((box) => [box.dataset.question, box]));
// The download that each box waits for or shows.
const loads = new Map();

async function show(box) {
  const { question, name, failed, preparing } = box.dataset;
  if (loads.has(question) || isGone(question)) return;
  if (isBeingCut(question)) return box.replaceChildren(preparing);
  const load = loadStimulus(question);
  loads.set(question, load);
  const element = await load.catch(() => null);
  await checkVersions();
  if (loads.get(question) !== load) return;
  if (element instanceof HTMLVideoElement) {
    element.controls = true;
    element.setAttribute("controlslist", "nodownload");
    element.setAttribute("aria-label", name);
  } else if (element) {
    element.alt = name;
  } else {
    loads.delete(question);
  }
  box.replaceChildren(element ?? failed);
}

function dropOutdated(changed) {
  for (const question of changed.filter((each) => boxes.has(each))) {
    const box = boxes.get(question);
    loads.get(question)?.then(release, () => {});
    loads.delete(question);
    box.replaceChildren();
    observer.unobserve(box);
    if (isGone(question)) box.closest("li").remove();
    else observer.observe(box);
  }
  // The server's page says why there is nothing left to review.
  if (!document.querySelector(".thumbnail")) location.reload();
}

const observer = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => show(entry.target)),
  { rootMargin: "300px" },
);
boxes.forEach((box) => observer.observe(box));
watchVersions(dropOutdated);

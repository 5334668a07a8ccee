// What to offer when a stimulus does not load. A skipped question is lost for good, so skipping is
// only for a stimulus that fails twice although the server replies. An outage is waited out.

import { outbox } from "./outbox.js";
import { serverReplies } from "./versions.js";

const panel = document.getElementById("trouble");
let failures = 0;
let answersAreStuck = false;

function advise() {
  const isOutage = answersAreStuck || !serverReplies();
  if (isOutage) failures = 0;
  panel.dataset.advice = isOutage ? "wait" : failures > 1 ? "skip" : "retry";
}

export const maySkip = () => panel.dataset.advice === "skip";

export function noteFailure() {
  failures += 1;
  advise();
}

export function forgetFailures() {
  failures = 0;
  advise();
}

addEventListener("connection", advise);
for (const type of ["stuck", "clear"]) {
  outbox.addEventListener(type, () => {
    answersAreStuck = type === "stuck";
    advise();
  });
}

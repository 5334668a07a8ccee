// What every form does while it is sent: it takes no second click, and tells what went wrong.

import { showProblem } from "./api.js";
import { clearMistakes, markMistakes } from "./mistakes.js";

// A page that has not gone after this long is staying, because the researcher chose so.
const LEAVING_MS = 10_000;

// `send` resolves to true if another page is on its way, and the form stays busy until then.
export async function sending(form, send) {
  if (form.ariaBusy) return;
  const place = form.querySelector("[data-problems]") ?? form;
  const release = () => (form.ariaBusy = null);
  form.ariaBusy = "true";
  // The submitter may be a button of the old problem, so the form is read before that goes.
  const sent = send();
  showProblem(place, "");
  clearMistakes(form);
  const isLeaving = await sent.catch((error) => showProblem(place, markMistakes(form, error), error.remedies));
  if (isLeaving) setTimeout(release, LEAVING_MS);
  else release();
}

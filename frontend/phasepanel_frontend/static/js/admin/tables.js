// Sends the table of a form marked `data-table`, with its other fields in the address, and tells
// how the table was read.

import { call } from "./api.js";
import { refresh } from "./live.js";
import { sending } from "./sending.js";

async function send(form) {
  const outcome = form.querySelector("[role=status]");
  const fields = [...form.elements].filter((control) => control.name && control.value);
  const query = new URLSearchParams(fields.map((control) => [control.name, control.value]));
  const chooser = form.querySelector("input[type=file]");
  const [file] = chooser.files;
  outcome.hidden = true;
  if (!file.size) throw new Error(`${file.name} is empty. Choose another file.`);
  // A browser cannot send a file again that was corrected after it was chosen.
  const answer = await call("POST", `${form.getAttribute("action")}?${query}`, file).finally(() => (chooser.value = ""));
  await refresh().catch(() => {});
  outcome.textContent = [answer.summary, ...answer.statements].join("\n");
  outcome.hidden = false;
  return false;
}

const form = document.querySelector("form[data-table]");
form?.addEventListener("submit", (event) => {
  event.preventDefault();
  sending(form, () => send(form));
});

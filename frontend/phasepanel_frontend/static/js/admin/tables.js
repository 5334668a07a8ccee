// Sends the files of a form marked `data-table`, or the folder that one marked `data-folder` names,
// and tells how they were read.

import { call } from "./api.js";
import { refresh } from "./live.js";
import { sending } from "./sending.js";
import { bodyOf } from "./values.js";

function valuesOf(control) {
  if (control.type === "file") return [...control.files];
  return [control.type === "checkbox" ? control.checked : control.value].filter(Boolean);
}

// A lone table is the whole body, and then the other fields go in the address.
function requestOf(form, files) {
  const action = form.getAttribute("action");
  if (!files.length) return [action, bodyOf(form)];
  const isMultipart = form.enctype === "multipart/form-data";
  const fields = isMultipart ? new FormData() : new URLSearchParams();
  for (const control of [...form.elements].filter(({ name }) => name)) {
    for (const value of valuesOf(control)) fields.append(control.name, value);
  }
  return isMultipart ? [action, fields] : [`${action}?${fields}`, files[0]];
}

async function send(form) {
  const outcome = form.querySelector("[role=status]");
  const choosers = [...form.querySelectorAll("input[type=file]")];
  const files = choosers.flatMap(valuesOf);
  const empty = files.find((file) => !file.size);
  outcome.hidden = true;
  if (empty) throw new Error(`${empty.name} is empty. Choose another file.`);
  // A browser cannot send a file again that was corrected after it was chosen.
  const forget = () => choosers.forEach((chooser) => (chooser.value = ""));
  const answer = await call("POST", ...requestOf(form, files)).finally(forget);
  await refresh().catch(() => {});
  outcome.textContent = [answer.summary, ...answer.statements].join("\n");
  outcome.hidden = false;
  return false;
}

for (const form of document.querySelectorAll("form[data-table], form[data-folder]")) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    sending(form, () => send(form));
  });
}

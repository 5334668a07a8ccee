// The form after each section. It goes through the outbox, and its draft outlives a reload.

import { isGiven, moveOn, send } from "./outbox.js";
import { tab } from "./storage.js";

const form = document.getElementById("feedback");
const { question } = form.dataset;
const draftKey = `draft:${question}`;
const values = () => Object.fromEntries(new FormData(form));

function finish() {
  form.hidden = true;
  document.getElementById("saving").hidden = false;
  moveOn();
}

function noteInput({ target }) {
  // The server takes spaces for no answer.
  if (target.matches("textarea[required]") && !target.value.trim()) target.value = "";
  tab.set(draftKey, values());
}

function submit(event) {
  event.preventDefault();
  const { difficulty, landmarks, length_sufficient, comment = "", ...own } = values();
  send("feedback", {
    question,
    difficulty: Number(difficulty),
    landmarks,
    length_sufficient: length_sufficient ? length_sufficient === "Yes" : null,
    comment,
    answers: Object.fromEntries(Object.entries(own).map(([name, text]) => [name.replace("own.", ""), text])),
  });
  finish();
}

if (isGiven("feedback", question)) {
  finish();
} else {
  for (const [name, value] of Object.entries(tab.get(draftKey) ?? {})) form.elements[name].value = value;
  form.addEventListener("input", noteInput);
  form.addEventListener("submit", submit);
  form.hidden = false;
}

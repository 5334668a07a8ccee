// The translation page. It sends only the texts that were changed, so two people can share a language.

import { call } from "./api.js";
import { sending } from "./sending.js";

const form = document.getElementById("translation");
const boxesOf = (pair) => [...pair.querySelectorAll("textarea")];
const isEdited = (pair) => pair.querySelector(":checked") || boxesOf(pair).some((box) => box.value !== box.defaultValue);
const edited = () => [...form.querySelectorAll(".pair")].filter(isEdited);
let isSaved = false;

async function save() {
  const body = { texts: {}, based_on: {} };
  for (const pair of edited()) {
    const forms = boxesOf(pair).map((box) => [box.dataset.form, box.value]);
    body.texts[pair.id] = forms.length > 1 ? Object.fromEntries(forms) : forms[0][1];
    body.based_on[pair.id] = pair.dataset.version;
  }
  try {
    if (edited().length) await call("PATCH", form.getAttribute("action"), body);
  } catch (error) {
    // A mistake's location is "translations", the language, and the text's key.
    for (const mistake of error.mistakes ?? []) mistake.control = document.getElementById(mistake.location[2])?.querySelector("textarea");
    throw error;
  }
  isSaved = true;
  location.assign(`${location.pathname}?saved=true`);
  return true;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  sending(form, save);
});
form.addEventListener("input", () => document.getElementById("saved")?.classList.add("withdrawn"));
addEventListener("beforeunload", (event) => !isSaved && edited().length && event.preventDefault());
// The checklist links to single texts, which may lie in a group that is folded.
document.querySelector(":target")?.closest("details").setAttribute("open", "");

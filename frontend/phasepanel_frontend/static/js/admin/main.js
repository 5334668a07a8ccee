// Forms marked `data-method` go to the REST API. `data-then` is the page to go to afterwards, and
// `data-show` the field of the answer to show instead, under the form's `data-caption`.

import { call } from "./api.js";
import { follow, refresh } from "./live.js";
import { sending } from "./sending.js";
import { bodyOf } from "./values.js";

const COPIED_MS = 2000;
const unsaved = new Set();

const filledIn = (text, valueOf) => text.replace(/\{(\w+)\}/g, (_, field) => valueOf(field));

// Resolves to true if it has asked for another page.
async function submit(form, submitter) {
  const { method, then, show, caption } = form.dataset;
  const body = bodyOf(form, submitter);
  const answer = await call(method, form.getAttribute("action"), body);
  unsaved.delete(form);
  if (show) await showSecret(form, answer[show], filledIn(caption, (field) => body[field]));
  else if (then) location.assign(filledIn(then, (field) => encodeURIComponent(answer[field])));
  else location.reload();
  return !show;
}

async function showSecret(form, value, caption) {
  form.reset(); // A second click then makes no twin.
  const secret = form.querySelector(".secret");
  secret.hidden = false;
  secret.querySelector("input").value = value;
  secret.querySelector("p").textContent = caption;
  secret.querySelector("button").textContent = "Copy";
  await refresh().catch(() => {});
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.id === "link") {
    // A second click would find the one-time link spent, and replace the first one's answer.
    if (form.ariaBusy) event.preventDefault();
    await sending(form, async () => true);
  }
  if (!form.dataset.method) return;
  event.preventDefault();
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  document.getElementById("saved")?.remove();
  await sending(form, () => submit(form, event.submitter));
});

// Enter on a box would press the form's first button, which may open the study.
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("[type=checkbox], [type=radio]")) event.preventDefault();
});

const clicks = {
  async copy(button) {
    const input = button.parentElement.querySelector("input");
    input.select();
    // Browsers offer the clipboard only over HTTPS. The text is selected either way.
    const isCopied = await navigator.clipboard?.writeText(input.value).then(() => true, () => false);
    button.textContent = isCopied ? "Copied" : "Selected";
    setTimeout(() => (button.textContent = "Copy"), COPIED_MS);
  },
  add(button) {
    button.before(button.parentElement.querySelector(":scope > template").content.cloneNode(true));
    button.previousElementSibling.querySelector("input, textarea").focus({ preventScroll: true });
  },
  remove: (button) => button.closest(".entry").remove(),
  up(button) {
    const entry = button.closest(".entry");
    if (entry.previousElementSibling?.matches(".entry")) entry.previousElementSibling.before(entry);
    button.focus();
  },
  open: (button) => button.nextElementSibling.showModal(),
  close: (button) => button.closest("dialog").close(),
};

function noteEdit(form) {
  // Closing a dialog discards what was typed into it.
  if (!form?.dataset.kind || form.closest("dialog")) return;
  unsaved.add(form);
  // Hidden, not removed: the page must not move under a click that is on its way.
  document.getElementById("saved")?.classList.add("withdrawn");
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-do]");
  if (!button) return;
  noteEdit(button.form);
  clicks[button.dataset.do](button);
});

// `data-shown-for` holds a neighbour's key, and then the values of it for which a field applies.
function showWhatApplies(control) {
  for (const field of control.closest(".fields")?.querySelectorAll(":scope > [data-shown-for]") ?? []) {
    const [key, ...values] = field.dataset.shownFor.split(" ");
    if (key === control.dataset.key) field.hidden = !values.includes(control.value);
  }
}

document.addEventListener("change", ({ target }) => {
  showWhatApplies(target);
  if (target.form?.matches(".filters")) target.form.requestSubmit();
  noteEdit(target.form);
});

addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

// A page that Back brings out of the browser's memory shows what is no longer so.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// "Saved" is said once, and not again after a reload or Back.
if (document.getElementById("saved")) history.replaceState(null, "", location.pathname);

follow();

// Keyboard shortcuts during questions.

import { lookCloser } from "./stage.js";

const form = document.getElementById("answer");

// A button that was clicked gives up the focus, so that Enter and Space keep their meaning.
const release = (event) => event.detail && event.target.closest("button")?.blur();
document.getElementById("quiz").addEventListener("click", release, { capture: true });
// An Enter that is held down must not press the button of the screen that follows.
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());

export function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat) action();
}

function actionFor({ key, code, target }) {
  const pressesButton = target.matches("button") && target.checkVisibility?.() !== false;
  if (key === "?" || key === "؟") return () => document.getElementById("descriptions").showModal();
  if (key === "Enter" && !pressesButton) return () => form.requestSubmit();
  if (key === " " && !pressesButton && !target.matches("input:not(:checked)")) return () => lookCloser();
  // By the key's place, since the digits of a French keyboard need Shift.
  const digit = code.match(/^(?:Digit|Numpad)(\d)$/)?.[1];
  // So too on a keyboard for another script, whose keys also bear the Latin letters.
  const letter = /^[a-z]$/i.test(key) ? key.toUpperCase() : /^\p{L}+$/u.test(key) && code.match(/^Key(\w)$/)?.[1];
  const inputs = [...form.querySelectorAll("[data-key]:enabled")].filter((each) => each.dataset.key === (digit ?? letter));
  // Scales share the digits. They are filled in order, and after that the one with the focus is changed.
  const isOpen = ({ name }) => !new FormData(form).has(name);
  const input = inputs.find(isOpen) ?? inputs.find(({ name }) => name === target.name) ?? inputs.at(-1);
  if (!input) return null;
  return () => {
    input.focus();
    input.click();
    dispatchEvent(new Event("chosen"));
  };
}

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
  const input = [...form.querySelectorAll("input")].find((each) =>
    each.name === "phase" ? each.dataset.key === (digit ?? letter) : each.value === digit,
  );
  if (!input) return null;
  return () => {
    input.focus();
    input.click();
  };
}

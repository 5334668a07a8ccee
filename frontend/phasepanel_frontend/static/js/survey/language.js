// Switching the language. The server writes the page anew, and what was filled in is carried over.

import { fetchVersions } from "./connection.js";
import { tab } from "./storage.js";

const KEY = "switching";

// Read as the page starts, before a signed-out page clears the tab's storage. It is used only once.
const carried = tab.get(KEY);
tab.remove(KEY);

const controls = () => [...document.querySelectorAll("main :is(input, select, textarea)[name]:not([type=hidden])")];
const isChoice = ({ type }) => type === "radio" || type === "checkbox";

/** The question that was on the screen as the language was switched, if that just happened. */
export const carriedQuestion = carried?.question;

/** Fills in again what the page held before the switch. */
export function refill() {
  for (const [name, value] of carried?.values ?? []) {
    for (const control of controls().filter((each) => each.name === name)) {
      if (isChoice(control)) control.checked = control.value === value;
      else control.value = value;
    }
  }
}

async function switchTo(link, onOffline) {
  // The browser's own error page would take away the form, or the pictures that are loaded.
  if (!(await fetchVersions())) return onOffline(link);
  const given = controls().filter((each) => !isChoice(each) || each.checked);
  const question = document.querySelector("#quiz:not([hidden]) #stage")?.dataset.question;
  tab.set(KEY, { question, values: given.map(({ name, value }) => [name, value]) });
  location.replace(link.href);
}

export function watchLanguage(onOffline) {
  // A cookie holds the choice now. Left in the address, a reload would undo a later one.
  const address = new URL(location.href);
  if (address.searchParams.has("lang")) {
    address.searchParams.delete("lang");
    history.replaceState(null, "", address);
  }
  // The question screen does this itself, once it knows which question is due.
  if (!document.getElementById("quiz")) refill();
  for (const link of document.querySelectorAll("[data-language]")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      switchTo(link, onOffline);
    });
  }
}

// Signing out. Only the server can remove the cookie, so until it can be reached the survey stays
// locked on this device, even if the page is closed and opened again.

import { fetchVersions } from "./connection.js";
import { device } from "./storage.js";

const RETRY_MS = 2000;

const { root } = document.getElementById("visit").dataset;
const key = `leaving:${root}`;
// A page for someone who is signed out has none.
const dialog = document.getElementById("leaving");

async function signOut() {
  device.set(key, true);
  for (const other of document.querySelectorAll("dialog[open]")) other.close();
  dialog.showModal();
  dispatchEvent(new Event("covered"));
  while (!(await fetchVersions())) {
    document.getElementById("leaving-offline").hidden = false;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
  // Another tab may have signed out meanwhile, and the next person may have begun there.
  if (device.get(key)) dialog.querySelector("form").submit();
  else location.reload();
}

export function watchLeaving() {
  if (!dialog) return device.remove(key);
  // Some browsers let Escape close any dialog.
  dialog.addEventListener("close", () => dialog.showModal());
  for (const form of document.querySelectorAll("[data-leaves]")) {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      signOut();
    });
  }
  if (device.get(key)) signOut();
}

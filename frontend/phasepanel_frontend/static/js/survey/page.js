// What every survey page does.

import { watchLanguage } from "./language.js";
import { watchLeaving } from "./leaving.js";
import { flush, outbox } from "./outbox.js";
import { watchPresence } from "./presence.js";
import { wordValidation } from "./validation.js";

const offline = document.getElementById("offline");
const offlineForm = document.getElementById("offline-form");

watchPresence();
watchLeaving();
watchLanguage(tellOffline);
wordValidation();

outbox.addEventListener("stuck", () => (offline.hidden = false));
outbox.addEventListener("clear", () => (offline.hidden = true));
document.addEventListener("visibilitychange", flush);
addEventListener("online", () => {
  offlineForm.hidden = true;
  flush();
});
flush();

/** The browser's own error page would take away the form, or the pictures that are loaded. */
function stayIfOffline(event) {
  if (navigator.onLine || event.defaultPrevented) return;
  event.preventDefault();
  tellOffline(event.target);
}

function tellOffline(control) {
  // An open dialog covers everything outside it.
  (control.closest("dialog") ?? offline.parentElement).append(offlineForm);
  offlineForm.hidden = false;
}

addEventListener("submit", (event) => event.target.method === "post" && stayIfOffline(event));
addEventListener("click", (event) => event.target.closest("a[href]") && stayIfOffline(event));

for (const button of document.querySelectorAll("[data-opens]")) {
  button.addEventListener("click", () => {
    document.getElementById(button.dataset.opens).showModal();
    dispatchEvent(new Event("covered"));
  });
}

// Back can bring a page out of memory, after its step or its participant has gone.
addEventListener("pageshow", (event) => event.persisted && location.reload());

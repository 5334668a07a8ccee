// Who is at this device. On a ward, the next person must not go on as the last one.

import { device, tab } from "./storage.js";

const IDLE_MS = 15 * 60_000;

const { root, holder, signedOut } = document.getElementById("visit").dataset;
const key = `present:${root}`;
const dialog = document.getElementById("idle");

function touch() {
  device.set(key, { ...device.get(key), at: Date.now() });
}

function askIfIdle() {
  if (dialog && !document.querySelector("#idle[open], #leaving[open]") && Date.now() - device.get(key)?.at > IDLE_MS) {
    dialog.showModal();
    dispatchEvent(new Event("covered"));
  }
}

export function watchPresence() {
  if (signedOut !== undefined) {
    device.remove(key);
    tab.keys("").forEach(tab.remove);
  }
  if (holder) {
    if (device.get(key)?.holder !== holder) device.set(key, { holder, at: Date.now() });
    addEventListener("storage", () => device.get(key)?.holder !== holder && location.reload());
    dialog.addEventListener("cancel", (event) => event.preventDefault());
    dialog.querySelector("[method=dialog]").addEventListener("submit", touch);
    document.addEventListener("visibilitychange", askIfIdle);
    setInterval(askIfIdle, 5000);
    askIfIdle();
  }
  for (const type of ["pointerdown", "keydown"]) {
    const noteActivity = () => {
      askIfIdle();
      if (!dialog?.open) touch();
    };
    addEventListener(type, noteActivity, { capture: true });
  }
}

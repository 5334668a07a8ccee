// Parts marked `data-live` follow the server: the page is fetched again, and they are swapped in.

import { SIGNED_OUT, showProblem } from "./api.js";

const EVERY_MS = 2000;
const served = new Map();

export async function refresh() {
  const response = await fetch(location.href, { headers: { Accept: "text/html" } });
  // Figures that have stopped following the server must not pass for current ones.
  const guide = document.getElementById("guide") ?? document.querySelector("main");
  if (response.redirected !== Boolean(guide.querySelector(":scope > .problem"))) showProblem(guide, response.redirected && SIGNED_OUT);
  if (!response.ok || response.redirected) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const next = fresh.getElementById(part.id);
    if (!next || next.outerHTML === served.get(part.id)) continue;
    // Never pull a form from under someone who is filling it in.
    if (part.querySelector("dialog[open], :is(input, select, textarea):focus")) continue;
    served.set(part.id, next.outerHTML);
    part.replaceWith(next);
    showLocalTimes(next);
  }
}

export function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
}

export async function follow() {
  for (const part of document.querySelectorAll("[data-live]")) served.set(part.id, part.outerHTML);
  showLocalTimes(document);
  for (let tookMs = 0; ; ) {
    // A slow page is asked for less often, so that watching never holds up participants.
    await new Promise((resolve) => setTimeout(resolve, Math.max(EVERY_MS, 20 * tookMs)));
    const startedMs = performance.now();
    // A restart of the server is no news: the next round will find it again.
    if (!document.hidden && document.querySelector("[data-live=on]")) await refresh().catch(() => {});
    tookMs = Math.min(performance.now() - startedMs, 1000);
  }
}

// What the server last said of this participant's stimuli. A mask gives a stimulus a new version,
// and a withdrawal takes it off the list, so a page can tell when a picture that it holds must go.

const LONGEST_WAIT_MS = 4000;
const POLL_MS = 5000;
const GIVE_UP_MS = 15_000;

const { root } = document.getElementById("visit").dataset;
// These are older than any download, so a picture is at least as new as its version here.
let known = Object.fromEntries(JSON.parse(document.querySelector("[data-versions]").dataset.versions));
let [asked, heard] = [0, 0];
let onChange;
let poll;

/** It was withdrawn, or its participant may see nothing more. */
export const isGone = (question) => !(question in known);
export const isBeingCut = (question) => known[question] === null;

/** From now on, calls `listener` with the questions whose stimuli have changed or gone. */
export function watchVersions(listener) {
  onChange = listener;
  for (const type of ["online", "visibilitychange"]) addEventListener(type, pollIfSeen);
  poll = setTimeout(pollIfSeen, POLL_MS);
}

/** Resolves once the listener has heard of any change, or the server is taken to be out of reach. */
export function checkVersions() {
  clearTimeout(poll);
  poll = setTimeout(pollIfSeen, POLL_MS);
  return Promise.race([ask(), new Promise((resolve) => setTimeout(resolve, LONGEST_WAIT_MS))]);
}

function pollIfSeen() {
  if (!document.hidden) checkVersions();
}

async function ask() {
  const turn = ++asked;
  const { versions } = await fetch(`${root}/versions`, { signal: AbortSignal.timeout(GIVE_UP_MS) })
    .then((response) => response.json())
    .catch(() => ({}));
  // A reply that comes after the wait still counts, unless a later one has overtaken it.
  if (!versions || turn < heard) return;
  const changed = Object.keys(known).filter((question) => versions[question] !== known[question]);
  [known, heard] = [versions, turn];
  if (changed.length) onChange(changed);
}

// What the server last said of this participant's stimuli. A mask gives a stimulus a new version,
// and a withdrawal takes it off the list, so a page can tell when a picture that it holds must go.

import { fetchVersions } from "./connection.js";

const LONGEST_WAIT_MS = 4000;
const POLL_MS = 5000;

// These are older than any download, so a picture is at least as new as its version here.
let known = Object.fromEntries(JSON.parse(document.querySelector("[data-versions]").dataset.versions));
let [asked, heard] = [0, 0];
let replies = true;
let onChange;
let poll;

/** It was withdrawn, or its participant may see nothing more. */
export const isGone = (question) => !(question in known);
export const isBeingCut = (question) => known[question] === null;

/** Whether the server replied when it was last asked. The window gets a "connection" event each time. */
export const serverReplies = () => replies;

/** From now on, calls `listener` with the questions whose stimuli have changed or gone. */
export function watchVersions(listener) {
  onChange = listener;
  for (const type of ["online", "offline", "visibilitychange"]) addEventListener(type, pollIfSeen);
  poll = setTimeout(pollIfSeen, POLL_MS);
}

/** Resolves once the listener has heard of any change, or the server is taken to be out of reach. */
export function checkVersions() {
  clearTimeout(poll);
  poll = setTimeout(pollIfSeen, POLL_MS);
  const silence = new Promise((resolve) => setTimeout(resolve, LONGEST_WAIT_MS, false));
  return Promise.race([ask(), silence]).then(noteReply);
}

function noteReply(came) {
  replies = came;
  dispatchEvent(new Event("connection"));
}

function pollIfSeen() {
  if (!document.hidden) checkVersions();
}

/** Resolves to whether the server replied. */
async function ask() {
  const turn = ++asked;
  const versions = await fetchVersions();
  // A reply that comes after the wait still counts, unless a later one has overtaken it.
  if (!versions || turn < heard) return Boolean(versions);
  const changed = Object.keys(known).filter((question) => versions[question] !== known[question]);
  [known, heard] = [versions, turn];
  if (changed.length) onChange(changed);
  return true;
}

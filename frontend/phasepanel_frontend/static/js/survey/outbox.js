// Keeps each answer on the device until the server confirms that it has committed it, or a server
// that knows its participant says that it never can.
// Any survey page sends whatever is waiting, whoever left it there.

import { device } from "./storage.js";

const TIMEOUT_MS = 15_000;
const LONGEST_WAIT_MS = 5000;

const { root, holder } = document.getElementById("visit").dataset;
const requestedAt = Date.now() - performance.now();
// What this page has given, since the device's record may be cleared under it.
const given = new Set();
// Set while the study's server does not know this participant, so that waiting for it is no use.
let isUnknown = false;
let isSending = false;
let waitMs = 500;
let retry;

/** Tells of "receipt" (in `detail`), "stuck" and "clear". */
export const outbox = new EventTarget();

const keyOf = (kind, question) => `outbox:${kind}:${question}`;
const tell = (type, detail) => outbox.dispatchEvent(new CustomEvent(type, { detail }));

function waiting() {
  const entries = device.keys("outbox:").map(device.get);
  return entries.filter(Boolean).sort((a, b) => a.turn - b.turn);
}

/** What stands for a question's second round, where the first goes by the question's id. */
export const secondOf = (question) => `${question}:second`;

/** A test of whether something was given since the server wrote this page, in this tab or another. */
export function givenSoFar(kind) {
  // Read once, since a section may have hundreds of questions to test.
  const [unsent, sent] = [new Set(device.keys("outbox:")), device.get("sent")];
  return (question) => {
    const key = keyOf(kind, question);
    return given.has(key) || unsent.has(key) || sent?.[key] >= requestedAt;
  };
}

export const isGiven = (kind, question) => givenSoFar(kind)(question);
export const isUnsent = (kind, question) => device.get(keyOf(kind, question)) !== null;

export function send(kind, body) {
  const question = body.second ? secondOf(body.question) : body.question;
  if (isGiven(kind, question)) return;
  const key = keyOf(kind, question);
  const turn = (waiting().at(-1)?.turn ?? 0) + 1;
  device.set(key, { key, turn, holder, url: `${root}/${kind}`, body });
  given.add(key);
  flush();
}

/** Reloads, which leads to the next step, once the server has all that this person gave. */
export function moveOn() {
  const check = () => {
    if (!isUnknown && waiting().some((entry) => entry.holder === holder)) setTimeout(check, 50);
    else location.reload();
  };
  check();
}

export async function flush() {
  if (isSending) return;
  isSending = true;
  clearTimeout(retry);
  // One person's entries go in order. If theirs are stuck, the next person's still go.
  const stuck = new Set();
  for (let entry; (entry = waiting().find((each) => !stuck.has(each.holder))); ) {
    if (!(await deliver(entry))) stuck.add(entry.holder);
  }
  isSending = false;
  // Someone else's may wait for good, if their study was deleted. That is no news for this person.
  tell(stuck.has(holder) ? "stuck" : "clear");
  waitMs = stuck.size ? Math.min(waitMs * 2, LONGEST_WAIT_MS) : 500;
  if (stuck.size) retry = setTimeout(flush, waitMs);
}

async function deliver(entry) {
  const abort = new AbortController();
  const timeout = setTimeout(() => abort.abort(), TIMEOUT_MS);
  try {
    const response = await fetch(`${entry.url}?holder=${entry.holder}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(entry.body),
      signal: abort.signal,
    });
    // A hospital's Wi-Fi sign-in page answers 200 too, so only our own words count.
    const reply = await response.json();
    if (entry.holder === holder) isUnknown = reply.discard === false;
    if (reply.stored !== true && reply.discard !== true) return false;
    if (reply.stored) {
      const recent = Object.entries(device.get("sent") ?? {}).slice(-100);
      device.set("sent", { ...Object.fromEntries(recent), [entry.key]: Date.now() });
    }
    device.remove(entry.key);
    if (entry.holder === holder) tell("receipt", reply);
    return true;
  } catch {
    return false;
  } finally {
    clearTimeout(timeout);
  }
}

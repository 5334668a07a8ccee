// Whether the study's server can be reached. The browser only knows whether it has a network.

const GIVE_UP_MS = 15_000;

const { root } = document.getElementById("visit").dataset;

// The last reply with a list. The server leaves the list out while its digest stays the same.
let last = { digest: "", versions: undefined };

/** The versions of this participant's stimuli, or nothing if the study's server did not reply. */
export async function fetchVersions() {
  const known = last;
  const reply = await ask("versions", { "Known-Versions": known.digest });
  if (reply?.versions) last = reply;
  return reply?.digest === known.digest ? known.versions : reply?.versions;
}

/** The JSON at this path under the study's address, or nothing if none came. */
export async function ask(path, headers = {}) {
  try {
    const response = await fetch(`${root}/${path}`, { headers, signal: AbortSignal.timeout(GIVE_UP_MS) });
    return await response.json();
  } catch {
    return undefined;
  }
}

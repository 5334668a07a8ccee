// Whether the study's server can be reached. The browser only knows whether it has a network.

const GIVE_UP_MS = 15_000;

const { root } = document.getElementById("visit").dataset;

/** The versions of this participant's stimuli, or nothing if the study's server did not reply. */
export async function fetchVersions() {
  try {
    const response = await fetch(`${root}/versions`, { signal: AbortSignal.timeout(GIVE_UP_MS) });
    return (await response.json()).versions;
  } catch {
    return undefined;
  }
}

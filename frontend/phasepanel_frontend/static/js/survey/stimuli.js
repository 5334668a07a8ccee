// Fetching stimuli. No cache may keep them, so they are held as blobs until they are needed.

const STALL_MS = 20_000;
// iOS decodes nothing before play() is called, so readiness is not awaited for longer than this.
const DECODE_WAIT_MS = 1000;

const { root } = document.getElementById("visit").dataset;

/** The server will not show it: it was withdrawn, or its participant cannot go on. */
export class Refused extends Error {}

/** A decoded <img> or <video>. */
export async function loadStimulus(question) {
  const blob = await download(`${root}/stimuli/${question}`);
  const element = document.createElement(blob.type.startsWith("video/") ? "video" : "img");
  element.src = URL.createObjectURL(blob);
  try {
    await (element instanceof HTMLVideoElement ? ready(element) : element.decode());
  } catch (error) {
    release(element);
    throw error;
  }
  return element;
}

export function release(element) {
  URL.revokeObjectURL(element.src);
  element.removeAttribute("src");
  element.load?.();
}

async function download(url) {
  // Slow Wi-Fi may take as long as it needs, so long as bytes keep coming.
  const abort = new AbortController();
  let stall;
  const expectMore = () => {
    clearTimeout(stall);
    stall = setTimeout(() => abort.abort(), STALL_MS);
  };
  try {
    expectMore();
    const response = await fetch(url, { signal: abort.signal });
    const type = response.headers.get("Content-Type") ?? "";
    if (response.status === 404 && type.includes("json")) throw new Refused();
    if (!response.ok) throw new Error(`Status ${response.status}`);
    const chunks = [];
    for (let reader = response.body.getReader(), read; !(read = await reader.read()).done; ) {
      chunks.push(read.value);
      expectMore();
    }
    return new Blob(chunks, { type });
  } finally {
    clearTimeout(stall);
  }
}

function ready(video) {
  Object.assign(video, { muted: true, defaultMuted: true, playsInline: true, preload: "auto" });
  Object.assign(video, { disablePictureInPicture: true, disableRemotePlayback: true });
  return new Promise((resolve, reject) => {
    video.addEventListener("loadeddata", resolve);
    video.addEventListener("error", reject);
    setTimeout(resolve, DECODE_WAIT_MS);
    video.load();
  });
}

/** Loads the stimuli that are due next, one at a time, so that the nearest gets all the line. */
export class Preloader {
  #loads = new Map();

  keep(questions) {
    this.drop([...this.#loads.keys()].filter((question) => !questions.includes(question)));
    let earlier = Promise.resolve();
    for (const question of questions) {
      if (!this.#loads.has(question)) {
        const load = earlier.then(() => loadStimulus(question));
        this.#loads.set(question, load);
        load.catch(() => this.#loads.get(question) === load && this.#loads.delete(question));
      }
      earlier = this.#loads.get(question).catch(() => {});
    }
  }

  drop(questions) {
    for (const question of questions) {
      this.#loads.get(question)?.then(release, () => {});
      this.#loads.delete(question);
    }
  }

  get(question) {
    return this.#loads.get(question);
  }
}

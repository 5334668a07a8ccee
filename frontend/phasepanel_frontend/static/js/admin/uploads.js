// Sends chosen or dropped files one after the other. Choosing a file again resumes it.

import { SIGNED_OUT, showProblem } from "./api.js";
import { refresh } from "./live.js";

const CHUNK_BYTES = 64 * 2 ** 20;
const RETRY_DELAYS_MS = [0, 1000, 3000, 5000, ...Array(30).fill(10000)];
// Refusals that pass by themselves: a timeout, a file that is still locked, and a rate limit.
const PASSING = [408, 409, 423, 429];
const TOO_LARGE_FOR_PROXY =
  "A proxy in front of PhasePanel refuses large requests (413). Ask its administrator to allow 100 MB " +
  "(in nginx, client_max_body_size 100m). Then choose the files again.";

const panel = document.getElementById("uploads");
const [bar, status] = [panel.querySelector("progress"), panel.querySelector("[role=status]")];
const waiting = [];
const problems = [];
let batch = null;

function show(name, sentBytes) {
  const done = batch.doneBytes + sentBytes;
  batch.resumedBytes ??= sentBytes;
  const bytesPerMs = (done - batch.resumedBytes) / (performance.now() - batch.startedMs);
  const minutes = Math.ceil((batch.totalBytes - done) / bytesPerMs / 60000);
  bar.hidden = false;
  bar.value = done / batch.totalBytes || 0;
  status.textContent = `Uploading ${name}` + (Number.isFinite(minutes) ? `, about ${minutes} min left in all` : "");
}

function send({ file, shelf }) {
  const name = file.webkitRelativePath || file.name;
  // The answer to the latest request, or null if none came.
  let answer = null;
  return new Promise((resolve, reject) => {
    const upload = new tus.Upload(file, {
      endpoint: panel.dataset.endpoint,
      metadata: { name, shelf },
      fingerprint: async () => [panel.dataset.endpoint, shelf, name, file.size, file.lastModified].join("|"),
      chunkSize: CHUNK_BYTES,
      retryDelays: RETRY_DELAYS_MS,
      removeFingerprintOnSuccess: true,
      onProgress: (sentBytes) => show(name, sentBytes),
      onBeforeRequest: () => (answer = null),
      onAfterResponse(request, response) {
        answer = response;
        // tus would start from byte 0 whenever it is not told how far the upload is. Only our own
        // "no such upload" means that, so anything else counts as a failed request.
        const isGone = answer.getStatus() === 404 && isOurs(answer);
        if (request.getMethod() === "HEAD" && answer.getStatus() >= 400 && !isGone) throw new Error("No offset");
      },
      onShouldRetry: () => !answer || answer.getStatus() >= 500 || PASSING.includes(answer.getStatus()),
      onSuccess: resolve,
      onError: () => reject(new Error(causeOf(answer, file))),
    });
    upload.findPreviousUploads().then(([earlier]) => {
      if (earlier) upload.resumeFromPreviousUpload(earlier);
      upload.start();
    });
  });
}

const isOurs = (answer) => answer?.getHeader("Content-Type") === "application/json";

function causeOf(answer, file) {
  if (answer?.getStatus() === 401) return SIGNED_OUT;
  const detail = isOurs(answer) && answer.getBody() && JSON.parse(answer.getBody()).detail;
  if (detail) return detail;
  return answer?.getStatus() === 413 ? TOO_LARGE_FOR_PROXY : `${file.name} was cut off. Choose it again to resume.`;
}

async function add(files, shelf) {
  const isIdle = !batch;
  batch ??= { totalBytes: 0, doneBytes: 0, count: 0, startedMs: performance.now() };
  for (const file of files.filter((file) => !file.name.startsWith("."))) {
    waiting.push({ file, shelf });
    batch.totalBytes += file.size;
  }
  if (!isIdle) return;
  problems.length = 0;
  showProblem(panel, "");
  while (waiting.length) {
    const next = waiting.shift();
    await send(next).then(() => batch.count++, (error) => problems.push(error.message));
    batch.doneBytes += next.file.size;
  }
  await refresh().catch(() => {});
  bar.hidden = true;
  status.textContent = `Uploaded ${batch.count} ${batch.count === 1 ? "file" : "files"}.`;
  showProblem(panel, [...new Set(problems)].join("\n"));
  batch = null;
  if (waiting.length) add([], shelf);
}

panel.addEventListener("change", ({ target }) => {
  add([...target.files], target.closest("[data-shelf]").dataset.shelf);
  target.value = "";
});
panel.addEventListener("dragover", (event) => event.preventDefault());
panel.addEventListener("drop", (event) => {
  event.preventDefault();
  const zone = event.target.closest("[data-shelf]");
  if (zone) add([...event.dataTransfer.files], zone.dataset.shelf);
});
addEventListener("beforeunload", (event) => batch && event.preventDefault());

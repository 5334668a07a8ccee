// Playing a flag's stretch in a loop: small beside the frame, or large in its place.

const [small, large, frame] = ["small", "large", "frame"].map((id) => document.getElementById(id));
const label = document.querySelector("[data-act=play] span");

let flag = null;
let source = "";
let beyondS = 0;
let request = null;

for (const video of [small, large]) {
  // A snippet's last frame is its item's second.
  const timeOf = (procedureS) => flag.length_s - flag.second + procedureS;
  const restart = () => {
    video.currentTime = Math.max(0, timeOf(flag.start_s) - beyondS);
    video.play().catch(() => {});
  };
  video.addEventListener("loadedmetadata", restart);
  video.addEventListener("ended", restart);
  // The large one runs on, since it has controls of its own.
  if (video === small) video.addEventListener("timeupdate", () => video.currentTime > timeOf(flag.end_s) + beyondS && restart());
}

async function load() {
  request = new AbortController();
  const response = await fetch(source, { signal: request.signal });
  if (!response.ok) throw new Error("The snippet cannot be shown just now.");
  small.src = URL.createObjectURL(await response.blob());
  small.hidden = false;
}

export function showFrame() {
  large.pause();
  [large.hidden, frame.hidden, label.textContent] = [true, false, "Play it large"];
}

export function stop() {
  request?.abort();
  showFrame();
  URL.revokeObjectURL(small.src);
  for (const video of [small, large]) {
    video.removeAttribute("src");
    video.load();
  }
}

export function cue(next, api, margin) {
  stop();
  [flag, source, beyondS] = [next, `${api}/flags/${next.id}/snippet.mp4`, margin];
  document.getElementById("stretch").hidden = !flag.length_s;
  // One that is being cut again must be cut for the reviewer, which takes seconds.
  small.hidden = !flag.is_cut;
  if (flag.length_s && flag.is_cut) load().catch(() => {});
}

export async function toggle() {
  if (!flag.length_s) return;
  if (!large.hidden) return showFrame();
  if (!small.src) {
    label.textContent = "Loading";
    request?.abort();
    await load().finally(showFrame);
  }
  large.src = small.src;
  [large.hidden, frame.hidden, label.textContent] = [false, true, "Show the frame"];
}

// The frames of flags: loading them ahead, and drawing them.

const loading = new Map();

// The address changes with the picture, so a frame from before a mask is never shown again.
const addressOf = (api, flag) => `${api}/flags/${flag.id}/frame.jpg?picture=${flag.picture}`;

async function fetchFrame(address) {
  const response = await fetch(address, { headers: { Accept: "application/json" } });
  if (response.ok) return createImageBitmap(await response.blob());
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(`The frame cannot be shown. ${detail ?? `The server answered ${response.status}.`}`);
}

// Resolves to the frames of these flags.
export function framesOf(api, flags) {
  return Promise.all(
    flags.map((flag) => {
      const address = addressOf(api, flag);
      if (!loading.has(address)) {
        loading.set(address, fetchFrame(address));
        loading.get(address).catch(() => loading.delete(address));
      }
      return loading.get(address);
    }),
  );
}

// Keeps the frames of these groups, loads them one group after another, and forgets the rest.
export async function preload(api, groups) {
  const wanted = new Set(groups.flat().map((flag) => addressOf(api, flag)));
  for (const address of loading.keys()) if (!wanted.has(address)) loading.delete(address);
  for (const group of groups) await framesOf(api, group).catch(() => {});
}

// `part` is in fractions of the picture before `crop`, as masks are.
export function draw(canvas, frame, crop, part = crop) {
  const [xScale, yScale] = [frame.width / crop.width, frame.height / crop.height];
  canvas.width = Math.max(1, Math.round(part.width * xScale));
  canvas.height = Math.max(1, Math.round(part.height * yScale));
  canvas.getContext("2d").drawImage(frame, Math.round((crop.x - part.x) * xScale), Math.round((crop.y - part.y) * yScale));
}

// The least rectangle that holds them all and the margin, as far as the picture goes.
export function around(rectangles, margin = 0) {
  const rounded = (value) => Number(Math.min(Math.max(value, 0), 1).toFixed(4));
  const x = rounded(Math.min(...rectangles.map((one) => one.x)) - margin);
  const y = rounded(Math.min(...rectangles.map((one) => one.y)) - margin);
  const right = rounded(Math.max(...rectangles.map((one) => one.x + one.width)) + margin);
  const bottom = rounded(Math.max(...rectangles.map((one) => one.y + one.height)) + margin);
  return { x, y, width: rounded(right - x), height: rounded(bottom - y) };
}

// Tells the server that a person is at a personal link's consent page. Mail scanners load it too,
// and some run its scripts, so only a touch, a key or a movement of the mouse counts.

const form = document.querySelector("form#consent");
const heard = new AbortController();

function report(event) {
  if (!event.isTrusted) return;
  heard.abort();
  const code = form.querySelector("input[name=code]").value;
  navigator.sendBeacon(`${document.getElementById("visit").dataset.root}/opened`, new URLSearchParams({ code }));
}

for (const type of ["pointerdown", "pointermove", "keydown", "wheel"]) {
  addEventListener(type, report, { passive: true, signal: heard.signal });
}

// The wait between two sections. It gives the time in the reader's own zone, and ends by itself.

const CHECK_MS = 10_000;

const time = document.querySelector("time");
const format = new Intl.DateTimeFormat(document.documentElement.lang, { dateStyle: "full", timeStyle: "short", numberingSystem: "latn" });
// From the server's count, since this device's clock may be wrong.
const opensAt = Date.now() + Number(time.dataset.waitMs);

time.textContent = format.format(new Date(time.dateTime));
setInterval(() => Date.now() >= opensAt && navigator.onLine && location.reload(), CHECK_MS);

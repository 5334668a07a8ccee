"""How soon the next stimulus appears on a slow network, and how exact response times are.

    python -m benchmarks.survey [--footage VIDEO]

Chromium takes the survey with 300 ms added to every request. The next stimulus is loaded already,
and waits for one round trip, in which the page learns of any new mask or withdrawal.
"""

import argparse
import shutil
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from playwright.sync_api import sync_playwright
from sqlalchemy import select

from benchmarks.footage import write_stimuli
from benchmarks.measuring import Row, parser_for, run
from phasepanel.db.schema import open_store
from phasepanel.settings import Settings
from phasepanel.studies.links import survey_path
from phasepanel.survey.models import Question, Response
from tests.support.commands import Server
from tests.support.participants import BrowserParticipant
from tests.support.studies import add_study

LATENCY_MS = 300
DELAY_MS = 1500
READING_PHASES_MS = 2000
LIMITS_MS = {"next stimulus": LATENCY_MS + 100, "response time error": 20}

# Chromium's own record of when a frame reached the screen is the reference: Element Timing for
# stills, and the video frame callback for snippets.
ANSWER_ALL = """async ({ count, delayMs, introMs }) => {
    const picture = document.getElementById("picture");
    const nextPaint = () => new Promise((resolve) => {
        new MutationObserver((_, observer) => {
            const element = picture.firstElementChild;
            if (!element) return;
            observer.disconnect();
            if (element.play) {
                element.requestVideoFrameCallback((_, frame) => resolve(frame.expectedDisplayTime));
                return;
            }
            new PerformanceObserver((list, paints) => {
                paints.disconnect();
                resolve(list.getEntries()[0].renderTime);
            }).observe({ type: "element" });
        }).observe(picture, { childList: true });
    });
    const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    const rows = [];
    await wait(introMs);
    let painted = nextPaint();
    let pressedAt = performance.now();
    document.getElementById("start").click();
    while (rows.length < count) {
        const paintedAt = await painted;
        const question = document.getElementById("stage").dataset.question;
        await wait(delayMs / 2);
        document.querySelector("[name=phase]").click();
        document.querySelector("[name=confidence]").click();
        await wait(paintedAt + delayMs - performance.now());
        // A snippet must play to its end first.
        while (document.getElementById("next").ariaDisabled === "true") await wait(50);
        painted = nextPaint();
        const now = performance.now();
        const appearMs = paintedAt - pressedAt;
        rows.push({ question, paintedAt, appearMs, delayMs: now - paintedAt });
        pressedAt = now;
        document.getElementById("next").click();
    }
    return rows;
}"""


class Line(NamedTuple):
    """A connection, as Chromium imitates it. A rate of -1 has no limit."""

    latency_ms: int
    bytes_per_s: int = -1


def take_survey(
    options: argparse.Namespace,
    folder: Path,
    line: Line,
    *,
    items: int,
    delays_ms: tuple[int, int],
    intro_ms: int,
) -> dict[str, list[dict[str, Any]]]:
    """What `ANSWER_ALL` saw of each question, and its `storedMs`, for stills and for snippets.

    `delays_ms` is the time that a still and a snippet take, and `intro_ms` that before each Start.
    """
    media_dir = Path(tempfile.mkdtemp(dir=folder), "media")
    store = open_store(Settings(media_dir=media_dir, database_url=None, broker_url=None))
    study = add_study(store, procedures=1, status="open", preset="rapn", sampling={"items": items})
    write_stimuli(options, folder, store.media_dir)
    sections = {}
    with Server(store) as server, sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = chromium.new_page(viewport={"width": 390, "height": 844})
        network = page.context.new_cdp_session(page)
        network.send("Network.enable")
        rates = dict.fromkeys(("downloadThroughput", "uploadThroughput"), line.bytes_per_s)
        conditions = {"offline": False, "latency": line.latency_ms, **rates}
        network.send("Network.emulateNetworkConditions", conditions)
        reader = BrowserParticipant(page, server.url + survey_path(study))
        reader.consent()
        page.wait_for_timeout(READING_PHASES_MS)
        page.click("#begin button")
        for kind, delay_ms in zip(("stills", "snippets"), delays_ms, strict=True):
            page.wait_for_selector("#start")
            pace = {"count": items, "delayMs": delay_ms, "introMs": intro_ms}
            sections[kind] = page.evaluate(ANSWER_ALL, pace)
            reader.feedback()
    with store.read() as session:
        times = select(Question.public_id, Response.response_ms).join(Response)
        stored_ms = dict(session.execute(times).all())
    return {
        kind: [row | {"storedMs": stored_ms[row["question"]]} for row in rows]
        for kind, rows in sections.items()
    }


def measure(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    pace = {"items": 2 if options.tiny else 17, "delays_ms": (DELAY_MS, DELAY_MS)}
    sections = take_survey(options, folder, Line(LATENCY_MS), intro_ms=DELAY_MS, **pace)
    found = {}
    for kind, rows in sections.items():
        found["next stimulus", kind] = [row["appearMs"] for row in rows[1:]]
        found["response time error", kind] = [abs(r["storedMs"] - r["delayMs"]) for r in rows]
    for (what, kind), values in sorted(found.items()):
        note = f"median; worst {max(values):.0f} ms, limit {LIMITS_MS[what]} ms"
        yield Row(f"{what.capitalize()}, {kind}", f"{statistics.median(values):.0f} ms", note=note)


if __name__ == "__main__":
    run(parser_for(__doc__).parse_args(), measure)

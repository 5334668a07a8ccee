"""How soon the next stimulus appears on a slow network, and how exact response times are.

    python -m benchmarks.survey [--footage VIDEO]

Chromium takes the survey with 300 ms added to every request. The next stimulus is loaded already,
and waits for one round trip, in which the page learns of any new mask or withdrawal.
"""

import argparse
import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path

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
LIMITS_MS = {"next stimulus": LATENCY_MS + 100, "response time error": 20}

# Chromium's own record of when a frame reached the screen is the reference: Element Timing for
# stills, and the video frame callback for snippets.
ANSWER_ALL = """async ({ count, delayMs }) => {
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
    await wait(delayMs);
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
        rows.push({ question, appearMs: paintedAt - pressedAt, delayMs: now - paintedAt });
        pressedAt = now;
        document.getElementById("next").click();
    }
    return rows;
}"""


def take_survey(options: argparse.Namespace, folder: Path) -> dict[tuple[str, str], list[float]]:
    items = 2 if options.tiny else 17
    store = open_store(Settings(media_dir=folder / "media", database_url=None, broker_url=None))
    study = add_study(store, procedures=1, status="open", preset="rapn", sampling={"items": items})
    write_stimuli(options, folder, store.media_dir)
    sections = {}
    with Server(store) as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        network = page.context.new_cdp_session(page)
        network.send("Network.enable")
        unlimited = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
        network.send("Network.emulateNetworkConditions", {"latency": LATENCY_MS, **unlimited})
        reader = BrowserParticipant(page, server.url + survey_path(study))
        reader.consent()
        page.click("#begin button")
        for kind in ("stills", "snippets"):
            page.wait_for_selector("#start")
            sections[kind] = page.evaluate(ANSWER_ALL, {"count": items, "delayMs": DELAY_MS})
            reader.feedback()
    with store.read() as session:
        times = select(Question.public_id, Response.response_ms).join(Response)
        stored_ms = dict(session.execute(times).all())
    found = {}
    for kind, rows in sections.items():
        found["next stimulus", kind] = [row["appearMs"] for row in rows[1:]]
        found["response time error", kind] = [
            abs(stored_ms[row["question"]] - row["delayMs"]) for row in rows
        ]
    return found


def measure(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    for (what, kind), values in sorted(take_survey(options, folder).items()):
        note = f"median; worst {max(values):.0f} ms, limit {LIMITS_MS[what]} ms"
        yield Row(f"{what.capitalize()}, {kind}", f"{statistics.median(values):.0f} ms", note=note)


if __name__ == "__main__":
    run(parser_for(__doc__).parse_args(), measure)

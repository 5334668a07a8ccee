"""Sending a run's requests side by side, and trying again what fails."""

import asyncio
import random
import time
from collections import Counter
from dataclasses import dataclass, field

from phasepanel.errors import UserError
from phasepanel.jobs.attempts import Attempt, SupersededError
from phasepanel.runs.asking.needs import Needs, Request, may_be_sent
from phasepanel.runs.asking.replying import (
    Ask,
    FailedRequestError,
    PassingError,
    RefusedError,
    Said,
    storable,
)
from phasepanel.runs.asking.settings import Asking
from phasepanel.runs.asking.storing import store_reply
from phasepanel.runs.models import Run
from phasepanel.studies.models import Study
from phasepanel.studies.service import lock_study
from phasepanel.video.snippet_frames import evenly_spaced

MOST_TRIES, MOST_THROTTLED_TRIES = 5, 12
FIRST_WAIT_S, LONGEST_OWN_WAIT_S, LONGEST_ASKED_WAIT_S = 1.0, 30, 600
# After so many requests in a row are given up, the fault is taken to lie with the model.
MOST_FAILURES_IN_A_ROW = 3
_LOOK_EVERY_S = 0.1


@dataclass
class Sender:
    """Asks for the replies that one run lacks, and stores each as it comes."""

    attempt: Attempt
    run_id: int
    length_s: int
    asking: Asking
    # Requests that were begun, with repeats, and the pictures in them.
    requests: int = 0
    pictures: int = 0
    stored: int = 0
    # Why each request that was given up failed.
    given_up: dict[Request, str] = field(default_factory=dict)
    _failures_in_a_row: int = 0
    # A server that throttles one request is sent no other until then.
    _paused_until: float = 0

    async def send(self, ask: Ask, needs: Needs, requests: list[Request]) -> None:
        """Return once each request has a reply, was given up, or may no longer be sent."""
        # The order in which items are stored would tell their procedure and their time.
        waiting = random.SystemRandom().sample(requests, len(requests))
        before = self.stored

        async def lane() -> None:
            while waiting:
                await self._settle(ask, needs, waiting.pop())

        lanes = {asyncio.create_task(lane()) for _ in range(self.asking.side_by_side)}
        try:
            while lanes:
                have = needs.total - len(needs.lacking) + self.stored - before
                share = self.stored / (before + len(requests))
                self.attempt.progress(share, f"{have:,} of {needs.total:,} replies")
                ended, lanes = await asyncio.wait(lanes, timeout=_LOOK_EVERY_S)
                if errors := [error for one in ended if (error := one.exception())]:
                    raise errors[0]
        finally:
            for one in lanes:
                one.cancel()
            await asyncio.gather(*lanes, return_exceptions=True)

    async def _settle(self, ask: Ask, needs: Needs, request: Request) -> None:
        try:
            said = await self._with_repeats(ask, needs, request)
        except FailedRequestError as error:
            self.given_up[request] = cause = storable(str(error))
            self._failures_in_a_row += 1
            if self._failures_in_a_row >= MOST_FAILURES_IN_A_ROW:
                raise RefusedError(cause) from None
            return
        if said:
            self._failures_in_a_row = 0
            await asyncio.to_thread(self._store, needs, request, said)

    async def _with_repeats(self, ask: Ask, needs: Needs, request: Request) -> Said | None:
        """The reply, or None if the request's pictures were hidden before it came."""
        pictures, failures = await asyncio.to_thread(self._pictures, request), Counter[bool]()
        while True:
            while (pause_s := self._paused_until - time.monotonic()) > 0:
                await asyncio.sleep(pause_s)
            if not await asyncio.to_thread(self._may_be_sent, request):
                return None
            if not pictures:
                raise UserError("A stimulus's file is missing. Prepare the study again.")
            self.requests += 1
            self.pictures += len(pictures)
            try:
                return await ask(pictures, needs.wordings[request.prompt])
            except PassingError as error:
                failures[error.is_throttled] += 1
                if failures[False] >= MOST_TRIES or failures[True] >= MOST_THROTTLED_TRIES:
                    raise
                await self._wait_after(error, failures.total())

    async def _wait_after(self, error: PassingError, failures: int) -> None:
        if error.wait_s > LONGEST_ASKED_WAIT_S:
            raise RefusedError(f"The server asks for a pause of {error.wait_s:,.0f} s. {error}")
        wait_s = error.wait_s or min(FIRST_WAIT_S * 2 ** (failures - 1), LONGEST_OWN_WAIT_S)
        if error.is_throttled:
            self._paused_until = max(self._paused_until, time.monotonic() + wait_s)
        await asyncio.sleep(wait_s)

    def _pictures(self, request: Request) -> list[bytes]:
        """The JPEGs to send. There are none if a file is gone, as it is after a new mask."""
        assert request.files
        media_dir, (stimulus, still) = self.attempt.store.media_dir, request.files
        try:
            frames = (
                evenly_spaced(media_dir / stimulus, self.asking.frames) if self.length_s else []
            )
            return [*frames[:-1], (media_dir / still).read_bytes()] if still else frames
        except FileNotFoundError:
            return []

    def _may_be_sent(self, request: Request) -> bool:
        if self.attempt.stopped.is_set():
            raise SupersededError
        with self.attempt.store.read() as session:
            study = session.get(Study, self.attempt.study_id)
            if study is None:
                raise SupersededError
            return may_be_sent(session, study=study, length_s=self.length_s, request=request)

    def _store(self, needs: Needs, request: Request, said: Said) -> None:
        with self.attempt.write() as session:
            study = lock_study(session, study_id=self.attempt.study_id)
            if (run := session.get(Run, self.run_id)) is None:
                raise SupersededError
            if may_be_sent(session, study=study, length_s=self.length_s, request=request):
                store_reply(session, study=study, run=run, needs=needs, request=request, said=said)
                self.stored += 1

"""The frame and the snippet that a reviewer judges a flag by, with today's crop and masks.

A mask deletes stimuli at once. These come from the recording, so the review need not wait.
"""

import io
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from sqlalchemy import select
from sqlalchemy.orm import Session

from phasepanel.errors import NotFoundError
from phasepanel.items.models import Flag, FlagState, Item, Stimulus
from phasepanel.items.screening.pictures import Picture
from phasepanel.procedures.models import Procedure
from phasepanel.studies.models import Study
from phasepanel.video.clock import frames_at
from phasepanel.video.cut import MAX_LINES, cut
from phasepanel.video.picture import Painter, fitted_size


def picture_of(session: Session, *, study: Study, flag: Flag) -> Picture:
    """Only while an item in use shows the flag: what was withdrawn or left out stays hidden."""
    if flag.state in (FlagState.GONE, FlagState.LEFT_OUT):
        raise NotFoundError("No item shows this flag's picture any more.")
    return Picture.of(session.get_one(Procedure, flag.procedure_id), study.definition)


def stored_stimulus(session: Session, *, flag: Flag) -> str | None:
    """The longest stimulus that shows the flag, in the media folder. None while it is cut again."""
    own = select(Stimulus.path).join(Item).where(Stimulus.path.is_not(None))
    own = own.filter_by(procedure_id=flag.procedure_id, second=flag.second)
    return session.scalar(own.order_by(Stimulus.length_s.desc()).limit(1))


def frame_jpeg(picture: Picture, time_s: float) -> bytes:
    recording = picture.recording
    ((info, frame),) = frames_at(recording, [Fraction(time_s)])
    painter = Painter(recording, fitted_size(recording, info, max_lines=MAX_LINES), "rgb24")
    written = io.BytesIO()
    Image.fromarray(painter.paint(info, frame)).save(written, "JPEG", quality=90)
    return written.getvalue()


def snippet_mp4(picture: Picture, second: int) -> bytes:
    """The longest snippet of the item at this second, cut afresh."""
    with TemporaryDirectory() as scratch:
        still, snippet = Path(scratch, "still.jpg"), Path(scratch, "snippet.mp4")
        cut(picture.recording, second, still=still, snippets={picture.length_s: snippet})
        return snippet.read_bytes()

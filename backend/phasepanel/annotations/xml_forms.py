"""ELAN and ANVIL files."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from phasepanel.annotations.exports import Export, Exported, choose_tier
from phasepanel.annotations.naming import procedure_of, recording_name
from phasepanel.annotations.options import ReadOptions, Unit
from phasepanel.annotations.problems import NotAnnotationsError, check_file, quoted
from phasepanel.errors import UserError

Tiers = dict[str, list[list[str]]]
"""Rows of label, start and end."""


def read_xml(path: Path, options: ReadOptions) -> Export:
    check_file(path)
    try:
        root = ElementTree.fromstring(path.read_bytes().lstrip())
    except (ParseError, ValueError, LookupError) as error:
        raise UserError(f"{path}: this is not valid XML ({error}). Export it again.") from None
    if root.tag == "ANNOTATION_DOCUMENT":
        form, unit, tiers = "ELAN tier", Unit.MILLISECONDS, _elan_tiers(root)
        link = _elan_video(root).get("MEDIA_URL", "")
    elif root.tag == "annotation" and root.find("body") is not None:
        form, unit, tiers = "ANVIL track", Unit.SECONDS, _anvil_tracks(root)
        link = next((video.get("src", "") for video in root.iterfind("head/video")), "")
    else:
        raise NotAnnotationsError(f"{path}: this XML is neither ELAN's nor ANVIL's.")
    tiers = {name: rows for name, rows in tiers.items() if any(row[0] for row in rows)}
    if not tiers:
        raise NotAnnotationsError(f"{path}: no {form} holds a label.")
    tier = choose_tier(str(path), tiers, options.tier)
    video, annotator, media = procedure_of(path), "", recording_name(unquote(link))
    # `op1_anna.eaf`, made on `op1.mp4`, is Anna's copy of `op1`.
    if media and (match := re.fullmatch(rf"{re.escape(media)}[-_. ]+(.+)", video)):
        video, annotator = media, match[1]
    spans = (
        Exported(number, video, label, start, end, annotator)
        for number, (label, start, end) in enumerate(tiers[tier], start=1)
    )
    return Export(f"{form} {quoted(tier)}", unit, spans, media={video: media})


def _elan_video(root: Element) -> dict[str, str]:
    """The first linked video. A sound file can stand before it, with an offset of its own."""
    linked = (media.attrib for media in root.iterfind("HEADER/MEDIA_DESCRIPTOR"))
    return min(linked, key=lambda media: media.get("MIME_TYPE", "").startswith("audio"), default={})


def _elan_tiers(root: Element) -> Tiers:
    # Where a recording was synchronised by hand, ELAN's zero is this far into the video.
    origin = _elan_video(root).get("TIME_ORIGIN", "")

    def on_video_clock(time: str) -> str:
        both_numbers = all(re.fullmatch(r"\d{1,12}", text) for text in (time, origin))
        return str(int(time) + int(origin)) if both_numbers else time

    slots = {
        slot.get("TIME_SLOT_ID"): on_video_clock(slot.get("TIME_VALUE", "unaligned"))
        for slot in root.iter("TIME_SLOT")
    }
    times = {
        entry.get("ANNOTATION_ID"): [
            slots.get(entry.get(f"TIME_SLOT_REF{end}"), "unaligned") for end in (1, 2)
        ]
        for entry in root.iter("ALIGNABLE_ANNOTATION")
    }
    # An entry of a dependent tier takes its parent's times, and that may be dependent too.
    children: dict[str | None, list[str | None]] = {}
    for entry in root.iter("REF_ANNOTATION"):
        children.setdefault(entry.get("ANNOTATION_REF"), []).append(entry.get("ANNOTATION_ID"))
    timed = list(times)
    for parent in timed:
        for child in children.pop(parent, []):
            times[child] = times[parent]
            timed.append(child)
    return {
        tier.get("TIER_ID", ""): [
            [
                entry.findtext("ANNOTATION_VALUE", "").strip(),
                *times.get(entry.get("ANNOTATION_ID"), ["unaligned"] * 2),
            ]
            for entry in tier.iterfind("ANNOTATION/*")
        ]
        for tier in root.iterfind("TIER")
    }


def _anvil_tracks(root: Element) -> Tiers:
    """A track with several attributes gives a tier for each, named `track/attribute`."""
    tracks = {track.get("name", ""): track for track in root.iterfind("body/track")}
    times = {
        (name, element.get("index")): [element.get("start", "?"), element.get("end", "?")]
        for name, track in tracks.items()
        for element in track.iterfind("el[@start]")
    }
    tiers: Tiers = {}
    for name, track in tracks.items():
        by_attribute: Tiers = {}
        for attribute, label, element in _anvil_labels(track):
            if track.get("ref") is None:
                span = [element.get("start", "?"), element.get("end", "?")]
            else:  # it points at one element of another track, or at a first and a last
                ends = (element.get("ref") or element.get(end) for end in ("start", "end"))
                span = [
                    times.get((str(track.get("ref")), index), ["?", "?"])[side]
                    for side, index in enumerate(ends)
                ]
            by_attribute.setdefault(attribute, []).append([label, *span])
        for attribute, rows in by_attribute.items():
            tiers[name if len(by_attribute) == 1 else f"{name}/{attribute}"] = rows
    return tiers


def _anvil_labels(track: Element) -> Iterator[tuple[str, str, Element]]:
    for element in track.iterfind("el"):
        if element.get("time") is None:  # a point in time is no span
            for attribute in element.iterfind("attribute"):
                yield attribute.get("name", ""), (attribute.text or "").strip(), element

"""Personal links to hand out: a table for a mail merge, and a sheet of QR codes to print."""

from collections.abc import Sequence
from dataclasses import fields
from operator import attrgetter

from jinja2 import Environment, PackageLoader, StrictUndefined

from phasepanel.analysis.personal_links import LinkRow
from phasepanel.errors import UserError
from phasepanel.exports.formats import csv_lines
from phasepanel.studies.models import Study
from phasepanel.survey.qr import qr_data_uri

MOST_ON_A_SHEET = 1000

_templates = Environment(
    loader=PackageLoader("phasepanel_frontend"), autoescape=True, undefined=StrictUndefined
)


def mail_merge_csv(rows: Sequence[LinkRow]) -> bytes:
    """Only each invitation's id and its link."""
    return csv_lines([("invitation_id", "link"), *((r.invitation_id, r.link) for r in rows)])


def links_csv(rows: Sequence[LinkRow]) -> bytes:
    """All that the team may know about each link, with yes and no as 1 and 0."""
    names = [field.name for field in fields(LinkRow)]
    records = map(attrgetter(*names), rows)
    return csv_lines([names, *([int(c) if isinstance(c, bool) else c for c in r] for r in records)])


def qr_sheet(study: Study, rows: Sequence[LinkRow]) -> str:
    """One HTML file with a card to cut out for each link that is not revoked."""
    links = {row: row.link for row in rows if row.link}
    if not links:
        raise UserError("There is no such link to print. Make some, or choose others.")
    if len(links) > MOST_ON_A_SHEET:
        raise UserError(
            f"A sheet holds {MOST_ON_A_SHEET:,} links, and these are {len(links):,}. Choose one "
            "batch, and make links that are to be printed in batches of that size or less."
        )
    cards = [(row, qr_data_uri(link)) for row, link in links.items()]
    sheet = _templates.get_template("admin/sheet.html")
    return sheet.render(title=study.definition.title, cards=cards)

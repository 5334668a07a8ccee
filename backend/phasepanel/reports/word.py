"""The report as a Word file, with Word's own headings, captions, tables and cross-references."""

import io
from collections.abc import Iterator, Mapping

import docx
from docx.document import Document
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.oxml.ns import nsdecls
from docx.oxml.parser import parse_xml
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.section import Section
from docx.shared import Mm, Pt, RGBColor

from phasepanel.db.base import utcnow
from phasepanel.reports import paper
from phasepanel.reports.content import Plot, Table, Text
from phasepanel.reports.document import Printed, Results, printable
from phasepanel.reports.prose import Bullets, Heading
from phasepanel.reports.word_xml import (
    KEEP_WITH_NEXT,
    SUPERSCRIPT,
    field,
    paragraph,
    run,
    runs,
    table,
)

# Each style's size, boldness, and space before and after, in points.
_STYLES = {
    "Normal": (10, False, 0, 6),
    "Title": (18, True, 0, 8),
    "Heading 1": (14, True, 16, 6),
    "Heading 2": (11.5, True, 10, 4),
    "Heading 3": (10, True, 8, 2),
    "List Bullet": (10, False, 0, 3),
    "Caption": (9, True, 10, 3),
    "Footer": (8, False, 0, 0),
    "Notice": (10, False, 0, 4),
    "Note": (8, False, 3, 10),
    "Figure": (10, False, 8, 0),
    "Table Text": (paper.TABLE_FONT_PT, False, 1.5, 1.5),
    "Table Heading": (paper.TABLE_FONT_PT, True, 2, 2),
}
_SHADED = '<w:shd w:val="clear" w:color="auto" w:fill="FDF2D9"/>'


def document(results: Results, pictures: Mapping[str, bytes]) -> bytes:
    """`pictures` holds each figure's PNG by its name."""
    file = docx.Document()
    _set_styles(file)
    about = file.core_properties
    about.title, about.author, about.comments = printable(results.title)[:255], "", ""
    about.created = about.modified = utcnow()
    _add(file, paragraph("Note", run(results.byline)) + paragraph("Title", run(results.title)))
    _add(file, "".join(paragraph("Notice", run(text), _SHADED) for text in results.notices))
    for number, (sideways, items) in enumerate(paper.pages(results)):
        section = file.add_section() if number else file.sections[0]
        _set_page(section, sideways=sideways, stamp=results.stamp)
        for item in items:
            if isinstance(item, paper.Title):
                page_break = "<w:pageBreakBefore/>" * (item.level == 0 and item is not items[0])
                _add(
                    file,
                    paragraph("Heading1" if item.level else "Title", run(item.text), page_break),
                )
            elif isinstance(item, Plot):
                _add_figure(file, results, item, pictures[item.name])
            elif isinstance(item, Table):
                _add(file, "".join(_table(results, item)))
            else:
                _add(file, "".join(_text(results, item)))
    file.save(out := io.BytesIO())
    return out.getvalue()


def _set_styles(file: Document) -> None:
    for name, (size, bold, before, after) in _STYLES.items():
        known = name in file.styles
        style = file.styles[name] if known else file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        # The template's theme fonts and rules would win over what is set here.
        for old in style.element.xpath("w:rPr | w:pPr/w:pBdr | w:pPr/w:tabs"):
            old.getparent().remove(old)
        font, spacing = style.font, style.paragraph_format
        font.name, font.size, font.bold, font.color.rgb = "Arial", Pt(size), bold, RGBColor(0, 0, 0)
        style.element.rPr.find("{*}sz").addnext(*_parsed(f'<w:szCs w:val="{2 * size:.0f}"/>'))
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing = 1.1 if size >= 10 else 1
        spacing.keep_with_next = bold or name == "Figure"
    file.styles["Figure"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    # The template would open in Word's compatibility mode.
    for setting in file.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        setting.set(f"{{{setting.nsmap['w']}}}val", "15")


def _set_page(section: Section, *, sideways: bool, stamp: str) -> None:
    section.orientation = WD_ORIENT.LANDSCAPE if sideways else WD_ORIENT.PORTRAIT
    section.page_width, section.page_height = map(Mm, sorted(paper.PAGE_MM, reverse=sideways))
    section.left_margin = section.right_margin = Mm(paper.MARGIN_MM)
    section.top_margin = section.bottom_margin = Mm(paper.MARGIN_MM)
    section.footer_distance = Mm(paper.MARGIN_MM / 2)
    section.footer.is_linked_to_previous = False
    width_pt = paper.SIDEWAYS_PT if sideways else paper.UPRIGHT_PT
    (line,) = section.footer.paragraphs
    line.paragraph_format.tab_stops.add_tab_stop(Pt(width_pt), WD_TAB_ALIGNMENT.RIGHT)
    line._p.extend(_parsed(run(stamp) + "<w:r><w:tab/></w:r>" + field("PAGE", "1")))


def _text(results: Results, text: Text) -> Iterator[str]:
    yield paragraph("Heading2", _bookmarked(results, text, run(text.title)))
    for each in text.paragraphs:
        if isinstance(each, Heading):
            yield paragraph("Heading3", run(each.text))
        elif isinstance(each, Bullets):
            yield from (paragraph("ListBullet", runs(results, item)) for item in each.items)
        else:
            yield paragraph("Normal", runs(results, each))


def _table(results: Results, block: Table) -> Iterator[str]:
    stamp = f" ({results.stamp_of(block)})" * bool(results.stamp_of(block))
    yield paragraph("Caption", _caption(results, block) + run(stamp))
    pieces = (table(results, panel) for panel in paper.panels(results, block))
    yield paragraph("Note", run("Continued:"), KEEP_WITH_NEXT).join(pieces)
    remarks = results.grids[block.name].remarks.items()
    marked = (run(" ") + run(mark, SUPERSCRIPT) + run(text) for mark, text in remarks)
    yield paragraph("Note", runs(results, block.note) + "".join(marked))


def _add_figure(file: Document, results: Results, plot: Plot, png: bytes) -> None:
    picture = file.add_paragraph(style="Figure").add_run().add_picture(io.BytesIO(png))
    width, height = picture.width, picture.height
    scale = min(1, Pt(paper.UPRIGHT_PT) / width, Pt(paper.FIGURE_HEIGHT_PT) / height)
    picture.width, picture.height = Pt(width.pt * scale), Pt(height.pt * scale)
    # Without these, LibreOffice pads the picture and pushes it over the right margin.
    picture._inline.attrib.update(dict.fromkeys(("distT", "distB", "distL", "distR"), "0"))
    picture._inline.docPr.set("descr", results.plain(f"{plot.title}. " + plot.caption))
    caption = paragraph("Caption", _caption(results, plot), '<w:spacing w:before="60"/>')
    _add(file, caption + paragraph("Note", runs(results, plot.caption)))


def _caption(results: Results, block: Table | Plot) -> str:
    """Word counts "Table" and "Table S" as series of their own."""
    label = results.numbers[block.name]
    series = label.rstrip("0123456789")
    number = field(rf"SEQ {series.strip().replace(' ', '_')} \* ARABIC", label[len(series) :])
    return _bookmarked(results, block, run(series) + number) + run(f". {block.title}")


def _bookmarked(results: Results, block: Printed, content: str) -> str:
    key = [b.name for section in results.sections for b in section.blocks].index(block.name)
    start = f'<w:bookmarkStart w:id="{key}" w:name="{block.name}"/>'
    return f'{start}{content}<w:bookmarkEnd w:id="{key}"/>'


def _add(file: Document, xml: str) -> None:
    for element in _parsed(xml):
        file.element.body.sectPr.addprevious(element)


def _parsed(xml: str) -> list[BaseOxmlElement]:
    return list(parse_xml(f"<w:body {nsdecls('w')}>{xml}</w:body>"))

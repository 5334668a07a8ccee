"""Paragraphs and tables in Word's XML. Text enters only through `run`, so it stays text."""

from collections.abc import Iterable, Iterator
from xml.sax.saxutils import escape

import regex

from phasepanel.reports import paper
from phasepanel.reports.document import Results, printable
from phasepanel.reports.grid import Column
from phasepanel.reports.paper import Panel
from phasepanel.reports.prose import Words

SUPERSCRIPT = '<w:vertAlign w:val="superscript"/>'
KEEP_WITH_NEXT = "<w:keepNext/>"

_RULE = 'w:val="single" w:sz="{}" w:space="0" w:color="222222"'
_LETTERS = r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]"
_RIGHT_TO_LEFT = regex.compile(rf"({_LETTERS}(?:[\p{{M}}\p{{P}} ]*{_LETTERS})*\p{{M}}*)")


def run(text: str, properties: str = "") -> str:
    """Word orders and joins Arabic and Hebrew letters only in a run that is marked as such."""
    found = []
    for i, piece in enumerate(_RIGHT_TO_LEFT.split(printable(text))):
        lines = (f'<w:t xml:space="preserve">{escape(line)}</w:t>' for line in piece.split("\n"))
        own = properties + "<w:rtl/>" * (i % 2)
        found += [f"<w:r><w:rPr>{own}</w:rPr>{'<w:br/>'.join(lines)}</w:r>"] * bool(piece)
    return "".join(found)


def field(code: str, shown: str) -> str:
    """A value that Word keeps up to date, such as a caption's number. `code` is never a user's."""
    return f'<w:fldSimple w:instr=" {code} ">{run(shown)}</w:fldSimple>'


def runs(results: Results, words: Words) -> str:
    return "".join(
        field(rf"REF {span.target} \h", span.text)
        if span.kind == "ref"
        else run(span.text, '<w:highlight w:val="yellow"/>' * (span.kind == "gap"))
        for span in results.spans(words)
    )


def paragraph(style: str, content: str, properties: str = "") -> str:
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{properties}</w:pPr>{content}</w:p>'


def table(results: Results, panel: Panel) -> str:
    """Ruled as journals do, with heading rows that repeat on each page."""
    widths = [int(20 * panel.width_pt * share) for share in panel.shares]
    padding = f'w:w="{20 * paper.CELL_PADDING_PT}" w:type="dxa"'
    columns = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    return (
        f'<w:tbl><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f"<w:tblBorders><w:top {_RULE.format(8)}/><w:bottom {_RULE.format(8)}/></w:tblBorders>"
        '<w:tblLayout w:type="fixed"/>'
        f"<w:tblCellMar><w:left {padding}/><w:right {padding}/></w:tblCellMar></w:tblPr>"
        f"<w:tblGrid>{columns}</w:tblGrid>{''.join(_rows(results, panel, widths))}</w:tbl>"
    )


def _rows(results: Results, panel: Panel, widths: list[int]) -> Iterator[str]:
    grid, breaks = panel.grid, panel.breaks
    ruled = f'<w:tcBorders><w:bottom {_RULE.format(4)}/></w:tcBorders><w:vAlign w:val="bottom"/>'
    if grid.spanners:
        # The indents part the rules under neighbouring headings.
        under = f'<w:pBdr><w:bottom {_RULE.format(4)}/></w:pBdr><w:ind w:left="20" w:right="20"/>'
        cells = (
            _cell(
                paragraph("TableHeading", run(text), under * bool(text) + '<w:jc w:val="center"/>'),
                sum(widths[i] for i in span),
                f'<w:gridSpan w:val="{len(span)}"/><w:vAlign w:val="bottom"/>',
            )
            for text, span in grid.spanners
        )
        yield _row(cells, "<w:tblHeader/>")
    labels = (paragraph("TableHeading", run(c.field.label), _side(c)) for c in grid.columns)
    yield _row((_cell(*each, ruled) for each in zip(labels, widths, strict=True)), "<w:tblHeader/>")
    for i, row in enumerate(grid.rows):
        if text := panel.subheadings.get(i):
            across = f'<w:gridSpan w:val="{len(widths)}"/>'
            yield _row([_cell(paragraph("TableHeading", run(text)), sum(widths), across)])
        keep = KEEP_WITH_NEXT * (i + 1 not in breaks)
        contents = []
        for cell, column in zip(row, grid.columns, strict=True):
            words = "" if cell.repeats else cell.words
            content = runs(results, words) + run(cell.mark, SUPERSCRIPT)
            contents.append(paragraph("TableText", content, keep + _side(column)))
        yield _row(map(_cell, contents, widths))


def _row(cells: Iterable[str], properties: str = "") -> str:
    return f"<w:tr><w:trPr><w:cantSplit/>{properties}</w:trPr>{''.join(cells)}</w:tr>"


def _cell(content: str, width: int, properties: str = "") -> str:
    return f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{properties}</w:tcPr>{content}</w:tc>'


def _side(column: Column) -> str:
    indent = f'<w:ind w:left="{20 * paper.INDENT_PT}"/>' * column.follows_number
    return '<w:jc w:val="right"/>' if column.field.is_number else indent

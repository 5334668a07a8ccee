"""The report as a LaTeX document, and each table as a file that a manuscript can take alone."""

from collections.abc import Iterable, Iterator

from phasepanel.reports import paper
from phasepanel.reports.content import Plot, Table, Text
from phasepanel.reports.document import Results, Span
from phasepanel.reports.grid import Cell, Column
from phasepanel.reports.latex_text import escape, preamble
from phasepanel.reports.paper import Panel, Title
from phasepanel.reports.prose import Bullets, Heading, Words


def document(results: Results) -> str:
    body = [rf"{{\small {escape(results.byline)}\par}}\medskip"]
    body.append(rf"{{\LARGE\bfseries\raggedright {escape(results.title)}\par}}\medskip")
    body += [rf"\notice{{{escape(notice)}}}" for notice in results.notices]
    for sideways, items in paper.pages(results):
        own = [line for item in items for line in _item(results, item)]
        body += [r"\begin{landscape}", *own, r"\end{landscape}"] if sideways else own
    printed = [b for section in results.sections for b in section.blocks if isinstance(b, Table)]
    text = "\n\n".join(body)
    everything = "".join([text, *(table(results, block) for block in printed)])
    start = preamble(everything, footer=escape(results.stamp))
    return f"{start}\n\\begin{{document}}\n\n{text}\n\n\\end{{document}}\n"


def table(results: Results, block: Table) -> str:
    """A float, or a table over several pages. Its columns fit the line without shrinking."""
    panels, grid = paper.panels(results, block), results.grids[block.name]
    title = block.title + f" ({results.stamp_of(block)})" * bool(results.stamp_of(block))
    caption = rf"\caption{{{escape(title)}}}\label{{tab:{block.name}}}"
    notes = [_words(results, block.note)]
    notes += [rf"\textsuperscript{{{mark}}}{escape(text)}" for mark, text in grid.remarks.items()]
    note = rf"{{\raggedright {' '.join(notes)}\par}}"
    least = f"{max(panel.least_pt for panel in panels):.0f}pt"
    is_long = len(panels) > 1 or panels[0].lines > paper.KEPT_LINES
    lines = [r"% \usepackage{booktabs,longtable}" if is_long else r"% \usepackage{booktabs}"]
    lines += [f"% It needs a line of {least}, such as that of a landscape page."] * any(
        panel.sideways for panel in panels
    )
    lines += [r"\begingroup"] if is_long else [r"\begin{table}", caption]
    lines += [
        rf"\fontsize{{{paper.TABLE_FONT_PT}}}{{10}}\selectfont"
        rf"\setlength{{\tabcolsep}}{{{paper.CELL_PADDING_PT}pt}}\def\arraystretch{{1.1}}",
        r"\providecommand{\gap}{\textbf}",
        r"\def\share#1{\dimexpr#1\dimexpr\tablewidth\relax-2\tabcolsep\relax}",
    ]
    for panel in panels:
        narrow, wide = f"{panel.least_pt:.1f}bp", f"{panel.width_pt:.1f}bp"
        lines.append(
            rf"\edef\tablewidth{{\ifdim\linewidth<{narrow} {narrow}"
            rf"\else\ifdim\linewidth>{wide} {wide}\else\the\linewidth\fi\fi}}"
        )
        columns = "".join(rf"p{{\share{{{_share(share)}}}}}" for share in panel.shares)
        head = list(_head(panel))
        rows = list(_rows(results, panel, is_long=is_long))
        if not is_long:
            lines += [
                rf"\noindent\makebox[\linewidth][l]{{\begin{{tabular}}{{{columns}}}",
                *head,
                *rows,
            ]
            lines.append(r"\bottomrule\end{tabular}}\par\smallskip")
            continue
        is_first = panel is panels[0]
        lines += [r"\setlength{\LTleft}{0pt}\setlength{\LTright}{\fill}"]
        lines += [r"\setlength{\LTpost}{3pt}" + r"\addtocounter{table}{-1}" * (not is_first)]
        lines += [rf"\begin{{longtable}}{{{columns}}}", *[caption + r"\\"] * is_first, *head]
        lines += [r"\endfirsthead", *head, r"\endhead", *rows, r"\bottomrule\end{longtable}"]
    return "\n".join([*lines, note, r"\endgroup\bigskip" if is_long else r"\end{table}", ""])


def _item(results: Results, item: Title | Table | Plot | Text) -> Iterator[str]:
    match item:
        case Title(level=0):
            yield rf"\supplement{{{escape(item.text)}}}"
        case Title():
            yield rf"\section*{{{escape(item.text)}}}"
        case Table():
            yield rf"\input{{tables/{item.name}.tex}}"
        case Plot():
            yield "\n".join(
                [
                    rf"\begin{{figure}}\plot{{figures/{item.name}.pdf}}",
                    rf"\caption{{{escape(item.title)}}}\label{{fig:{item.name}}}",
                    rf"{{\footnotesize\raggedright {_words(results, item.caption)}\par}}",
                    r"\end{figure}",
                ]
            )
        case Text():
            yield rf"\subsection*{{{escape(item.title)}}}\label{{text:{item.name}}}"
            for paragraph in item.paragraphs:
                if isinstance(paragraph, Heading):
                    yield rf"\subsubsection*{{{escape(paragraph.text)}}}"
                elif not isinstance(paragraph, Bullets):
                    yield _words(results, paragraph)
                elif items := [rf"\item {_words(results, each)}" for each in paragraph.items]:
                    yield "\n".join([r"\begin{itemize}\itemsep0pt", *items, r"\end{itemize}"])


def _words(results: Results, words: Words) -> str:
    return "".join(map(_span, results.spans(words)))


def _span(span: Span) -> str:
    if span.kind == "ref":
        kind = span.text.split()[0]
        return rf"{kind}~\ref{{{kind[:3].lower()}:{span.target}}}"
    if span.kind == "gap":  # Word by word, since a highlighted box cannot break at a line's end.
        return " ".join(rf"\gap{{{escape(word)}}}" for word in span.text.split())
    return escape(span.text)


def _head(panel: Panel) -> Iterator[str]:
    yield r"\toprule"
    if spanners := panel.grid.spanners:
        yield _line(
            rf"\multicolumn{{{len(span)}}}{{c}}"
            rf"{{{_heading(text, sum(panel.shares[i] for i in span), 'centering')}}}"
            for text, span in spanners
        )
        rules = (f"{span.start + 1}-{span.stop}" for text, span in spanners if text)
        yield "".join(rf"\cmidrule(lr){{{rule}}}" for rule in rules)
    yield _line(
        rf"\multicolumn{{1}}{{c}}{{{_heading(column.field.label, share, _side(column))}}}"
        for column, share in zip(panel.grid.columns, panel.shares, strict=True)
    )
    yield r"\midrule"


def _rows(results: Results, panel: Panel, *, is_long: bool) -> Iterator[str]:
    """In a long table, a star forbids a new page after the line."""
    columns, breaks = panel.grid.columns, panel.breaks
    for i, row in enumerate(panel.grid.rows):
        if text := panel.subheadings.get(i):
            heading = _heading(text, 1, "raggedright")
            yield _line([rf"\multicolumn{{{len(columns)}}}{{l}}{{{heading}}}"]) + "*" * is_long
        cells = (_cell(results, *each) for each in zip(row, columns, strict=True))
        yield _line(cells) + "*" * (is_long and i + 1 not in breaks)


def _heading(text: str, share: float, side: str) -> str:
    return rf"\parbox[b]{{\share{{{_share(share)}}}}}{{\{side}\bfseries\strut {escape(text)}}}"


def _cell(results: Results, cell: Cell, column: Column) -> str:
    text = "" if cell.repeats else _words(results, cell.words)
    mark = rf"\textsuperscript{{{cell.mark}}}" * bool(cell.mark)
    return rf"\{_side(column)} {text}{mark}"


def _side(column: Column) -> str:
    indent = rf"\leftskip{paper.INDENT_PT}pt\relax" * column.follows_number
    return "raggedleft" if column.field.is_number else f"raggedright{indent}"


def _share(share: float) -> str:
    """Rounded down, so that the columns never add up to more than the line."""
    return f"{share - 0.0001:.4f}"


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \tabularnewline"

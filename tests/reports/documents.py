"""The report's three documents, made without drawing its figures, and read back block by block."""

import io
import re
import subprocess

import docx
from lxml import html
from PIL import Image

from phasepanel.reports import files, latex, word
from phasepanel.reports.content import Plot, Table


def blank(ending):
    Image.new("RGB", (600, 300), "grey").save(out := io.BytesIO(), ending)
    return out.getvalue()


def _pictures(results):
    return {name: blank("png") for name, b in results.blocks.items() if isinstance(b, Plot)}


def as_html(results):
    return html.fromstring(files.page(results, _pictures(results)))


def as_word(results):
    return docx.Document(io.BytesIO(word.document(results, _pictures(results))))


def as_latex(results):
    """The document, with each table in the place of its \\input."""
    return re.sub(
        r"\\input\{tables/(\w+)\.tex\}",
        lambda match: latex.table(results, results.blocks[match[1]]),
        latex.document(results).partition(r"\begin{document}")[2],
    )


def text_of(element):
    """All the text of a Word element, that of its fields included."""
    return "".join(each.text or "" for each in element.iter("{*}t"))


def html_prose(results):
    """Each block's title and prose by its name, without the cells of tables."""
    page = as_html(results)
    for element in page.xpath("//table | //*[@class='file']"):
        element.drop_tree()
    return {
        card.get("id"): " ".join(card.text_content().split()) for card in page.find_class("card")
    }


def word_prose(results):
    found, name = {}, None
    for paragraph in as_word(results).element.body.findall("{*}p"):
        if names := paragraph.xpath("w:bookmarkStart/@w:name"):
            name = str(names[0])
        if name:
            found[name] = f"{found.get(name, '')} {text_of(paragraph)}"
    return found


def latex_prose(results):
    source = re.sub(r"\\toprule.*?\\bottomrule", "", as_latex(results), flags=re.S)
    layout = r"% |\\(fontsize|edef|def|setlength|providecommand|noindent|begin|input)"
    found, name = {}, None
    for line in source.splitlines():
        if label := re.search(r"\\label\{\w+:(\w+)\}", line):
            name = label[1]
        if name and not re.match(layout, line):
            line = re.sub(r"\\label\{.*?\}|(Table|Figure)~\\ref\{.*?\}", "", line)
            for command, sign in [("minus", "−"), ("less", "<"), ("greater", ">"), ("pm", "±")]:
                line = line.replace(rf"\text{command}{{}}", sign)
            line = re.sub(r"\\[a-zA-Z]+|[{}\\]", "", line.replace(r"\textendash{}", "–"))
            found[name] = f"{found.get(name, '')} {line}"
    return found


def write_without_drawing(results, folder):
    (folder / "tables").mkdir()
    (folder / "figures").mkdir()
    (folder / "report.tex").write_text(latex.document(results))
    as_word(results).save(folder / "report.docx")
    for name, block in results.blocks.items():
        if isinstance(block, Table):
            (folder / f"tables/{name}.tex").write_text(latex.table(results, block))
        elif isinstance(block, Plot):
            (folder / f"figures/{name}.pdf").write_bytes(blank("pdf"))


def compiled(folder, program):
    """The log of the second run on report.tex, which must succeed."""
    command = [program, "-halt-on-error", "-interaction=nonstopmode", "report.tex"]
    for _ in range(2):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-1500:]
    return (folder / "report.log").read_text(errors="replace")

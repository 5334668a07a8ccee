"""Studies in several languages, and a made-up translation that reads from right to left."""

import html
import re

from phasepanel.studies.languages.phrases import general_form
from phasepanel.studies.languages.texts import StudyTexts
from tests.web.survey.site import Site

_ARABIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "ابتثجحخدذرزسشصضطظعغفقكلمنه")


def pseudo_arabic(definition):
    """Every text with an Arabic letter for each Latin one. It only looks like Arabic."""
    sources = StudyTexts.of_this_release(definition).sources("ar")
    return {
        key: re.sub(
            r"(\{\w+\})|[^{]+",
            lambda part: part[1] or part[0].lower().translate(_ARABIC),
            general_form(source.message),
        )
        for key, source in sources.items()
    }


class MultilingualSite(Site):
    def speaker(self, language, link=None):
        """A visitor whose browser asks for this language."""
        return self.visitor(link, headers={"Accept-Language": language})

    def first_page(self, language):
        visitor = self.speaker(language)
        visitor.open()
        return html.unescape(visitor.page)

    def texts(self, language):
        return {row["key"]: row for row in self.api("GET", f"/languages/{language}/texts")}

    def translate(self, language, texts, **more):
        return self.api("PATCH", f"/languages/{language}/texts", {"texts": texts, **more})

    def edit(self, change):
        """Edit the study file as the dashboard's form does, which leaves out the translations."""
        document = self.api("GET", "/definition")
        del document["translations"], document["translated_from"]
        change(document)
        return self.api("PUT", "/definition", document)

    def freeze(self, language="en"):
        reader = self.reader(headers={"Accept-Language": language})
        reader.answer(reader.questions[0])
        assert self.api("GET", "")["frozen_at"]
        return reader

    @property
    def hash(self):
        return self.api("GET", "/protocol").text.split("`")[1]

    @property
    def audit(self):
        return [row["action"] for row in self.api("GET", "/audit")["rows"]]

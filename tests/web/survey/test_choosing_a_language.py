"""Which language a visitor gets, and what is stored of it."""

import html
import re

import pytest
from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from phasepanel.analysis.scope import Scope
from phasepanel.analysis.study_data import StudyData
from phasepanel.reports.sections import methods
from phasepanel.studies.links import survey_path
from phasepanel.studies.models import Cohort
from phasepanel.studies.service import get_study
from phasepanel.survey.access import Reason
from phasepanel.survey.models import Answer, Feedback
from phasepanel.web.survey import common
from tests.reports.reading import printed
from tests.support.filmed import PAGES
from tests.support.researchers import client_of
from tests.survey.readers import rows
from tests.web.survey.multilingual import MultilingualSite

AS_A_PAGE = {"Accept": "text/html"}


@pytest.fixture
def site(store):
    feedback = [{"key": "sharp", "label": "Sharp?", "options": ["Quite", "Hardly"]}]
    translations = {"de": {"feedback.sharp.options.Quite": "Ziemlich"}}
    languages = ["en", "fr", "de"]
    return MultilingualSite(
        store, languages=languages, feedback=feedback, translations=translations
    )


def language_of(page):
    return re.search(r'<html lang="([\w-]+)"', page)[1]


def test_the_browsers_language_is_shown_and_offered_first(site):
    page = site.first_page("sv,de-AT;q=0.8,en;q=0.5")
    assert language_of(page) == "de"
    assert re.findall(r'hreflang="(\w+)"', page) == ["de", "en", "fr"]
    assert language_of(site.first_page("ja")) == "en"


def test_a_link_can_name_the_language_and_the_browser_keeps_it(site):
    visitor = site.speaker("de", survey_path(site.study) + "&lang=fr")
    assert visitor.consent()
    assert language_of(visitor.page) == "fr"
    visitor.visit("/go?lang=klingon")
    assert language_of(visitor.page) == "fr"


def test_the_language_of_consent_is_stored_and_answers_go_by_key(site, store):
    reader = site.speaker("de")
    form = reader.open()
    reader.request("GET", f"{reader.root}/resume?lang=fr")  # In another tab.
    assert reader.visit("/start", "POST", data=form) == "begin"
    assert language_of(reader.page) == "fr"
    elsewhere = site.speaker("en")
    elsewhere.visit("/resume", "POST", data={"private_code": reader.code})
    assert language_of(elsewhere.page) == "de"
    elsewhere.finish()

    (row,) = site.participants
    assert (row.language, row.profile["profession"]) == ("de", "Medical Student")
    phases = rows(store, select(Answer.value).filter_by(prompt="phase"))
    assert set(phases) <= set(site.study.definition.phase_names)
    assert rows(store, select(Feedback.answers)) == [{"sharp": "Quite"}] * 2


def test_consent_in_a_language_that_is_not_offered_is_asked_again(site):
    visitor = site.speaker("fr")
    assert visitor.visit("/start", "POST", data=visitor.open() | {"language": "ja"}) == "consent"
    assert "Veuillez la relire" in visitor.page
    assert site.participants == []


def test_mistakes_are_told_in_the_language_of_the_form(site):
    visitor = site.speaker("de")
    form = visitor.open()
    for wrong, told in (
        ({"own.profession": "Assistenzärztin/-arzt"}, "beantworten Sie: Ihre berufliche Stellung"),
        ({"own.cases": "x" * 5001}, "unter 5.000 Zeichen: Eingriffe, bei denen"),
        ({"consent": ""}, "Bitte kreuzen Sie die Einwilligung an"),
    ):
        visitor.visit("/start", "POST", data=form | wrong)
        assert told in visitor.page
    visitor.visit("/resume", "POST", data={"private_code": "wrong"})
    assert "in dieser Studie nicht bekannt" in visitor.page


def test_refusals_and_errors_are_translated(site, monkeypatch):
    stranger = site.speaker("de", "/s/cholec80?code=wrong")
    stranger.open()
    assert (stranger.step, "gewährt keinen Zugang" in stranger.page) == (Reason.LINK, True)
    assert "Cholezystektomie" not in stranger.page
    for path, told in (("/s/other", "keine Studie"), ("/s/cholec80/x", "ob der Link vollständig")):
        assert told in stranger.request("GET", path, headers=AS_A_PAGE).text

    def fail(*arguments, **options):
        raise OperationalError("", {}, Exception())

    stranger.visit("/resume?lang=fr")
    monkeypatch.setattr(common, "get_study", fail)
    reply = stranger.request("GET", "/s/cholec80/go", headers=AS_A_PAGE)
    assert (reply.status_code, language_of(reply.text)) == (503, "fr")
    assert "Rien n’est perdu" in html.unescape(reply.text)


def test_the_page_after_withdrawing_keeps_its_language_and_can_switch(site):
    reader = site.reader(headers={"Accept-Language": "de"})
    reader.visit("/withdraw?done=true", "POST", data={"private_code": reader.code})
    assert (reader.step, language_of(reader.page)) == ("withdrawn", "de")
    assert reader.visit("/withdraw?done=true&lang=fr") == "withdrawn"
    assert language_of(reader.page) == "fr"


def test_a_preview_goes_on_in_the_language_of_its_consent_page(site, store):
    editor = client_of(store)
    assert language_of(editor.get(f"{PAGES}/preview?lang=de").text) == "de"
    form = site.speaker("de").open()
    assert language_of(editor.post(f"{PAGES}/preview", data=form).text) == "de"
    assert [row.language for row in site.participants] == ["de"]


def test_the_methods_name_the_languages_and_what_was_model_translated(site, store):
    site.reader(headers={"Accept-Language": "de"}).finish()
    site.api("PUT", "/languages/ja")
    with store.read() as session:
        study = get_study(session, slug=site.study.slug)
        data = StudyData(Scope.of(session, study, Cohort.LIVE))
        text = printed(methods.blocks(data))
    assert re.search(
        r"The survey was offered in English, French, German and Japanese\. "
        r"Those analysed consented in: German 1\. Texts were model-translated, as shipped with "
        r"PhasePanel, in French \(\d+ of \d+\), German \(.*\) and Japanese \(.*\)\. "
        r"Some texts were left untranslated in French \(3\), German \(2\) and Japanese \(3\)\.",
        text,
    )
    assert "Languages added after the first live answer: Japanese." in text

"""A study's languages and translations, as a researcher changes them through the REST API."""

import html
import io
import json
import re
import tomllib
from importlib.resources import files
from zipfile import ZipFile

import pytest
from sqlalchemy import select

from phasepanel.studies.file import parse_study_file, preset_text, study_file_text
from phasepanel.studies.languages import texts
from phasepanel.studies.languages.catalogues import catalogue_of
from phasepanel.studies.languages.sheet import sheet_text
from phasepanel.studies.mistakes import MistakesError
from phasepanel.studies.models import Study
from phasepanel.studies.service import texts_to_edit
from tests.support.commands import run
from tests.support.filmed import API, PAGES
from tests.support.researchers import client_of, ok
from tests.support.studies import add_study, definition
from tests.survey.readers import change, rows
from tests.web.survey.multilingual import MultilingualSite, pseudo_arabic

CONSENT, STORED = "texts.consent", "wording.consent.stored"
BOTH = ["en", "de"]
SHIPPED_CONSENT = "Ich nehme freiwillig teil"
OWN = {"texts": {"consent": "I agree to everything."}}
OPEN = {"status": "open", "consent_checked": True, "de_identified": True}


def refused(words):
    return pytest.raises(AssertionError, match=words)


def upload(store, text):
    headers = {"Content-Type": "application/octet-stream"}
    ok(client_of(store).put(f"{API}/file", content=text, headers=headers))


def test_a_study_file_writes_translations_as_dotted_keys_or_tables():
    text = f'''languages = ["en", "pt_br"]\n{preset_text("cholec80")}
        [translations.pt-BR]
        texts.consent = "Aceito\\u00A0!"
        "wording.question.next" = "Seguinte"
        wording.consent.questions = {{ one = "Uma pergunta", other = "{{count}} perguntas" }}
        [translations.pt-BR.phases."Clipping and cutting"]
        name = "Clipagem"'''
    read = parse_study_file(text.encode(), name="study.toml")
    assert read.languages == ("en", "pt-BR")
    assert read.translations["pt-BR"] == {
        CONSENT: "Aceito\N{NO-BREAK SPACE}!",
        "wording.question.next": "Seguinte",
        "wording.consent.questions": {"one": "Uma pergunta", "other": "{count} perguntas"},
        "phases.Clipping and cutting.name": "Clipagem",
    }
    assert parse_study_file(study_file_text(read).encode(), name="again.toml") == read


@pytest.mark.parametrize("languages", [[], ["german"], ["xx"], ["../en"], ["de", "DE"], ["root"]])
def test_a_list_of_languages_holds_known_codes_once(languages):
    with pytest.raises(MistakesError, match="languages"):
        definition(languages=languages)


@pytest.mark.parametrize(
    ("key", "text", "advice"),
    [
        ("texts.consnet", "Ja", "no such text"),
        ("wording.question.right", "Richtig", "keep the placeholder {phase}"),
        ("wording.question.next", "{phase.__class__}", "no placeholder of this text"),
        ("wording.consent.questions", {"one": "Eine Frage"}, "give the form other"),
        ("wording.consent.questions", {"few": "{count}", "other": "{count}"}, "but one, other"),
        (CONSENT, {"one": "Ja", "other": "Ja"}, "no such text"),
        ("phases.Preparation.name", "Auslösen der Gallenblase", "another choice is also called"),
        ("phases.Preparation.name", "x" * 401, "shorten it"),
    ],
)
def test_a_faulty_translation_is_refused_with_its_key(store, key, text, advice):
    with pytest.raises(MistakesError, match=f"translations.de.{key}") as refusal:
        add_study(store, translations={"de": {key: text}})
    assert advice in str(refusal.value)


def test_a_shipped_translation_never_stands_in_for_a_changed_text(store):
    reworded = {"en": {STORED: "We also keep your age."}}
    site = MultilingualSite(store, status="draft", languages=BOTH, translations=reworded, **OWN)
    german = site.api("GET", "/languages")[1]
    assert (german["missing"], german["has_consent"]) == ([CONSENT, STORED], False)
    checklist = ok(client_of(store).get(f"{PAGES}/checklist")).text
    assert "cannot open until its consent is translated" in checklist
    assert f"/languages/de#{CONSENT}" in checklist
    for status in ("pilot", "open"):
        with refused("consent is missing or out of date in German.*consent_not_translated"):
            site.api("PUT", "/status", OPEN | {"status": status})

    site.translate("de", {CONSENT: "Ich stimme <b>allem</b> zu.", STORED: "Auch Ihr Alter."})
    site.api("PUT", "/status", OPEN)
    visitor = site.speaker("de")
    visitor.open()
    assert "Ich stimme &lt;b&gt;allem&lt;/b&gt; zu." in visitor.page
    assert "We also keep your age." in site.first_page("en")
    assert "Ihre berufliche Stellung" in visitor.page


def test_a_study_can_be_written_only_in_german(store):
    phases = [{"name": "Zugang"}, {"name": "Naht"}]
    own = {"title": "Phasen", "phases": phases, "texts": {"consent": "Einverstanden."}}
    site = MultilingualSite(store, status="draft", languages=["de"], **own)
    site.api("PUT", "/status", OPEN)
    page = site.first_page("en")
    assert '<html lang="de" dir="ltr">' in page
    for text in ("Einverstanden.", "Einwilligen und beginnen", "Ihre berufliche Stellung"):
        assert text in page
    assert 'class="languages"' not in page
    assert site.texts("en")[CONSENT]["state"] == "missing"


def test_a_translation_needs_attention_once_its_source_changes(store):
    translations = {"de": {CONSENT: "Ich stimme allem zu."}}
    site = MultilingualSite(store, status="pilot", languages=BOTH, translations=translations, **OWN)
    site.edit(lambda document: document["texts"].update(consent="I agree to less."))
    file = site.api("GET", "/file").text
    for _ in range(2):  # Another save does not make it look current, and nor does a copy.
        row = site.texts("de")[CONSENT]
        assert (row["state"], row["translated_from"]) == ("outdated", "I agree to everything.")
        upload(store, file)
    ok(client_of(store).post("/api/v1/studies", json={"slug": "copy", "copy_of": "cholec80"}))
    assert ok(client_of(store).get("/api/v1/studies/copy/languages"))[1]["outdated"] == [CONSENT]
    assert '<html lang="en"' in site.first_page("de")
    with refused("out of date in German"):
        site.api("PUT", "/status", OPEN)

    upload(store, file.replace("I agree to everything.", "I agree to less."))
    assert "Ich stimme allem zu." in site.first_page("de")
    site.edit(lambda document: document["texts"].update(consent="I agree."))
    site.translate("de", {CONSENT: "Ich stimme allem zu."})
    assert site.texts("de")[CONSENT]["state"] == "own"


def test_a_changed_consent_must_be_confirmed_again_in_any_language(store):
    site = MultilingualSite(store, status="pilot", languages=BOTH)
    site.translate("de", {"wording.question.next": "Los"})
    assert rows(store, select(Study.consent_confirmed)) == [True]
    site.translate("de", {CONSENT: "Ja."})
    assert rows(store, select(Study.consent_confirmed)) == [False]


def test_an_older_file_wipes_neither_languages_nor_translations(store):
    site = MultilingualSite(store, status="draft")
    site.api("PUT", "/languages/de")
    given = {"profile.cases.label": "Fälle", "phases.Preparation.description": "Es geht los."}
    site.translate("de", given)
    upload(store, preset_text("cholec80").replace('key = "cases"', 'key = "volume"'))
    upload(store, preset_text("cholec80"))
    stored = site.api("GET", "/definition")
    assert (stored["languages"], stored["translations"]) == (BOTH, {"de": given})
    assert stored["translated_from"] == {}

    site.edit(lambda document: document["phases"][0].update(name="Start", aliases=["Preparation"]))
    assert site.texts("de")["phases.Start.description"]["own"] == "Es geht los."
    site.api("DELETE", "/languages/de")
    site.translate("de", {"profile.cases.label": ""})
    assert site.api("GET", "/definition")["translations"] == {
        "de": {"phases.Start.description": "Es geht los."}
    }
    with refused("written in its first language"):
        site.api("DELETE", "/languages/en")


def test_two_translators_overwrite_nothing_of_each_other(store):
    site = MultilingualSite(store, status="draft", languages=BOTH)
    read = {key: row["version"] for key, row in site.texts("de").items()}
    site.translate("de", {"title": "Erster"}, based_on={"title": read["title"]})
    site.translate("de", {CONSENT: "Ja."}, based_on={CONSENT: read[CONSENT]})
    with refused("409.*Someone changed these texts"):
        site.translate("de", {"title": "Zweiter"}, based_on={"title": read["title"]})
    assert site.api("GET", "/definition")["translations"]["de"] == {
        "title": "Erster",
        CONSENT: "Ja.",
    }


def test_the_printed_sheet_goes_back_into_the_file_unchanged(store):
    own = {"wording.consent.questions": {"one": "Eine", "other": "{count}"}, CONSENT: 'A\n"B"'}
    study = add_study(store, translations={"de": own})
    sheet = sheet_text(texts_to_edit(study), "de")
    assert tomllib.loads(sheet) == {"translations": {"de": own}}
    assert '# model-translated: Next\n# "wording.question.next" = "Weiter"' in sheet


def test_the_command_line_says_what_is_untranslated_and_does_not_open(store, tmp_path):
    add_study(store, procedures=1)
    file = tmp_path / "study.toml"
    file.write_text(study_file_text(definition(languages=BOTH, **OWN)))
    assert "in German: 1, the consent among them" in run(store, "study", "update", file).stderr
    assert re.search(
        r"German +yes +no +\d+ +1 +0", run(store, "study", "languages", "cholec80").stdout
    )
    refusal = run(store, "study", "open", "cholec80", "--confirm", fails=True).stderr
    assert "under [translations.de] in the study file" in " ".join(refusal.split())


def test_rule_7_translations_freeze_with_the_protocol(each_store):
    site = MultilingualSite(each_store, languages=BOTH)
    site.freeze("de")
    frozen = site.hash
    for language, key in (("de", CONSENT), ("de", "phases.Preparation.name"), ("en", STORED)):
        with refused("cannot change: translations"):
            site.translate(language, {key: "Anders"})
    with refused("cannot change: languages"):
        site.api("DELETE", "/languages/de")
    site.translate("de", {"wording.consent.start": "Auf geht’s"})
    upload(each_store, site.api("GET", "/file").text)
    assert "Auf geht’s" in site.first_page("de")
    assert site.hash == frozen


def test_rule_7_a_later_release_rewords_no_frozen_translation(store, monkeypatch):
    site = MultilingualSite(store, languages=BOTH)
    site.freeze()
    draft = add_study(store, slug="draft", procedures=1, languages=BOTH)
    frozen, later = site.hash, dict.fromkeys(catalogue_of("de"), "Neu")
    later |= {id_: f"Neu {text}" for id_, text in catalogue_of("de").items() if id_[0] == "|"}
    monkeypatch.setattr(texts, "catalogue_of", lambda language: later if language == "de" else {})

    site.edit(lambda document: document["training"].update(epochs=3))
    page = site.first_page("de")
    assert f">{SHIPPED_CONSENT}" in page
    assert "Was gespeichert wird" in page
    assert '<button class="button primary large">Neu</button>' in page
    assert site.hash == frozen
    ok(client_of(store).put("/api/v1/studies/draft/status", json=OPEN))
    printed = ok(client_of(store).get("/api/v1/studies/draft/protocol")).text
    assert f"- Neu {SHIPPED_CONSENT}" in printed
    assert draft.protocol_hash not in printed


def test_a_translation_of_a_fixed_text_is_outdated_when_a_release_rewords_it(store):
    site = MultilingualSite(
        store, status="draft", languages=BOTH, translations={"de": {STORED: "Nichts."}}
    )
    earlier = site.study.wording | {"consent": site.study.wording["consent"] | {"stored": "None."}}
    change(store, Study, wording=earlier)
    assert site.texts("de")[STORED]["translated_from"] == "None."
    with refused("out of date in German"):
        site.api("PUT", "/status", OPEN)
    site.translate("de", {STORED: "Ihre Antworten."})
    site.api("PUT", "/status", OPEN)


def test_rule_7_adding_a_language_to_a_live_study_is_an_audited_amendment(store):
    site = MultilingualSite(store)
    reader, frozen = site.freeze(), site.hash
    with refused("consent is missing or out of date in Arabic"):
        site.api("PUT", "/languages/ar")
    arabic = pseudo_arabic(site.study.definition)
    late = {"texts.aim": arabic.pop("texts.aim")}
    site.translate("ar", arabic)
    for language in ("ar", "ja", "ja"):
        site.api("PUT", f"/languages/{language}")
    site.translate("ar", late)

    assert [action for action in site.audit if "Amended" in action] == [
        "Amended the study: translated texts of the protocol that were lacking in ar",
        "Amended the study: added the language ja",
        "Amended the study: added the language ar",
    ]
    assert site.hash == frozen
    assert '<html lang="ar" dir="rtl">' in site.first_page("ar")
    assert reader.visit() == "section"
    with refused("cannot change: translations"):
        site.translate("ar", {CONSENT: "لا"})


def test_rule_7_a_study_that_the_first_release_froze_can_add_a_language(store):
    site = MultilingualSite(store)
    first = json.loads(files("phasepanel_migrations").joinpath("wording_0001.json").read_bytes())
    first["section"]["final"] = "As it was worded then."
    change(store, Study, wording=first, protocol_hash="as it was")
    site.freeze()
    site.api("PUT", "/languages/de")
    assert site.api("GET", "/languages")[1]["missing"] == ["wording.section.final"]
    assert "Etwa 30 Minuten" in site.first_page("de")
    (kept,) = rows(store, select(Study.wording))
    assert (site.hash, {page: kept[page] for page in first}) == ("as it was", first)


def test_the_hash_covers_translations_of_the_protocol_but_no_button(store):
    def hash_with(slug, **changes):
        return add_study(store, slug=slug, **changes).protocol_hash

    both = hash_with("b", languages=BOTH)
    button, consent = {"de": {"wording.question.next": "Los"}}, {"de": {CONSENT: "Ja."}}
    assert hash_with("c", languages=BOTH, translations=button) == both
    assert len({hash_with("a"), both, hash_with("d", languages=BOTH, translations=consent)}) == 3


def test_the_protocol_prints_each_language_and_the_public_archive_no_contact(store):
    contact = {"texts": {"contact": "Ask the team"}, "languages": BOTH}
    site = MultilingualSite(store, translations={"de": {"texts.contact": "Das Team"}}, **contact)
    site.freeze()
    printed = html.unescape(site.api("GET", "/protocol").text)
    for text in ("survey, in German", "are model-translated", SHIPPED_CONSENT, "**Vorbereitung.**"):
        assert text in printed
    for public in ("false", "true"):
        with ZipFile(io.BytesIO(site.api("GET", f"/archive?public={public}").content)) as archive:
            held = b"".join(map(archive.read, archive.namelist()))
        assert (b"Das Team" in held) == (public == "false")

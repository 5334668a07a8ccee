"""Each interface words its own advice for an error's code."""

import ast
import re
from pathlib import Path
from string import Formatter

import pytest

import phasepanel
from phasepanel.cli import advice as in_terminal
from phasepanel.errors import Code
from phasepanel.web import advice as on_page
from tests.support.commands import run
from tests.support.filmed import API
from tests.support.researchers import client_of
from tests.support.studies import add_study


def test_one_error_gets_a_command_in_a_terminal_and_a_place_on_a_page(store):
    add_study(store)
    assert "with `phasepanel import`" in run(store, "prepare", "cholec80", fails=True).stderr
    problem = client_of(store).post(f"{API}/preparation", json={}).json()
    assert problem["code"] == "no_procedures"
    assert problem["detail"].endswith("no procedures yet. Add them under Recordings.")


def test_advice_on_a_page_names_no_command_or_flag():
    assert [text for text in on_page.ADVICE.values() if re.search("phasepanel|--", text)] == []


@pytest.mark.parametrize("advice", [in_terminal.ADVICE, on_page.ADVICE], ids=["terminal", "page"])
def test_every_error_brings_the_values_that_its_advice_needs(advice):
    raised = [
        (Code[argument.attr], {keyword.arg for keyword in call.keywords})
        for path in Path(phasepanel.__file__).parent.rglob("*.py")
        for call in ast.walk(ast.parse(path.read_text()))
        if isinstance(call, ast.Call)
        for argument in call.args
        if isinstance(argument, ast.Attribute) and ast.unparse(argument.value) == "Code"
    ]
    assert len(raised) > 5
    for code, given in raised:
        assert {name for _, name, *_ in Formatter().parse(advice.get(code, "")) if name} <= given

"""No message may spell an option itself, since the dashboard calls it by another name."""

import ast
import re
from pathlib import Path

import pytest

import phasepanel
from phasepanel.annotations.option_names import flag, option, option_values, options_named_by
from phasepanel.procedures.import_options import FORM_LABELS, IMPORT_OPTIONS

SOURCE = Path(phasepanel.__file__).parent
SHARED = {
    path.relative_to(SOURCE).as_posix(): ast.parse(path.read_text())
    for path in SOURCE.rglob("*.py")
    if not path.is_relative_to(SOURCE / "cli")
}
IMPORT_FLAG = "|".join(rf"{flag(name)}\b" for name in IMPORT_OPTIONS)
ANY_FLAG_OR_COMMAND = r"(?<![\w-])--([a-z]|$)|\bphasepanel [a-z]"


def texts(tree):
    """The strings of a module, without its docstrings."""
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [c.value for c in constants if isinstance(c.value, str) and c not in docstrings]


def naming_calls(tree):
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return {call for call in calls if ast.unparse(call.func) in ("option", "option_values")}


def test_each_interface_names_an_option_in_its_own_way():
    def advice():
        return option("first_frame"), option_values(unit="frames", fps=25)

    with options_named_by(FORM_LABELS):
        assert advice() == ("“First frame”", "frames as “Unit” and 25 as “Frames per second”")
    assert advice() == ("--first-frame", "--unit frames --fps 25")


def test_only_the_command_line_spells_the_flag_of_an_import_option():
    found = [(name, text) for name, tree in SHARED.items() for text in texts(tree)]
    assert [(name, text) for name, text in found if re.search(IMPORT_FLAG, text)] == []


@pytest.mark.parametrize("package", ["annotations", "procedures", "video"])
def test_the_code_behind_an_import_spells_no_flag_and_no_command(package):
    modules = {name for name in SHARED if name.startswith(f"{package}/")}
    modules -= {"annotations/option_names.py"}
    found = [(name, text) for name in modules for text in texts(SHARED[name])]
    assert found
    assert [(name, text) for name, text in found if re.search(ANY_FLAG_OR_COMMAND, text)] == []


def test_messages_ask_for_options_that_exist():
    calls = [call for tree in SHARED.values() for call in naming_calls(tree)]
    names = {a.value for call in calls for a in call.args if isinstance(a, ast.Constant)}
    names |= {keyword.arg for call in calls for keyword in call.keywords if keyword.arg}
    assert {"fps", "unit", "videos"} <= names <= IMPORT_OPTIONS.keys()


def test_no_constant_names_an_option_before_the_interface_is_known():
    for name, tree in SHARED.items():
        functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
        assert naming_calls(tree) == set().union(*map(naming_calls, functions)), name

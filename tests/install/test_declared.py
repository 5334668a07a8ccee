"""pyproject.toml, the pinned versions and the imports agree."""

import ast
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def by_name(lines):
    return {canonicalize_name(each.name): each for each in map(Requirement, lines)}


NEEDED, DEVELOPMENT = map(
    by_name, [PROJECT["dependencies"], PROJECT["optional-dependencies"]["dev"]]
)


def imported_in(*folders):
    """The top-level names of other people's modules that these folders import."""
    names = set()
    for path in (path for folder in folders for path in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                names |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names.add(node.module.partition(".")[0])
    own = ("phasepanel", "tests", "benchmarks")
    return {name for name in names - sys.stdlib_module_names if not name.startswith(own)}


def undeclared(modules, declared):
    providers = packages_distributions()
    return {
        module
        for module in modules
        if not declared.keys() & map(canonicalize_name, providers.get(module, [module]))
    }


def test_every_package_that_is_imported_is_declared():
    product = imported_in("backend", "ml", "frontend", "migrations")
    assert {"torch", "PIL"} <= product
    assert undeclared(product, NEEDED) == set()
    assert undeclared(imported_in("tests"), NEEDED | DEVELOPMENT) == set()


def test_every_dependency_has_a_lower_bound():
    assert [name for name, needed in NEEDED.items() if ">=" not in str(needed.specifier)] == []


def test_every_declared_package_is_pinned_to_a_version_that_it_allows():
    """If this fails after a change to pyproject.toml, run `make pins UPGRADE=`."""
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = by_name(line for line in lines if not line.startswith("#"))
    assert [pin for pin in pins.values() if pin.url] == []
    for name, declared in (NEEDED | DEVELOPMENT).items():
        (pin,) = pins[name].specifier
        assert (pin.operator, pin.version in declared.specifier) == ("==", True), name


def test_the_javascript_tools_are_locked_without_a_registry():
    assert '"resolved"' not in (ROOT / "package-lock.json").read_text()


def test_a_windows_checkout_keeps_the_line_ends_that_a_container_needs(tmp_path):
    files = ["deploy/make-secrets.sh", "Dockerfile", "constraints.txt"]
    checkout = ["git", "-c", "core.autocrlf=true", "checkout-index", f"--prefix={tmp_path}/"]
    subprocess.run([*checkout, *files], cwd=ROOT, check=True)
    assert [name for name in files if b"\r" in (tmp_path / name).read_bytes()] == []


def test_windows_is_told_to_use_wsl_or_docker(tmp_path):
    """Windows is pretended: by its name, and by the lack of the modules that only Unix has."""
    script = (
        "import platform, runpy, sys; platform.system = lambda: 'Windows'; "
        "sys.modules.update(dict.fromkeys(['fcntl', 'grp', 'pwd', 'resource', 'termios'])); "
        "runpy.run_module('phasepanel')"
    )
    command = [sys.executable, "-c", script, "demo"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert result.stderr.startswith("PhasePanel does not run on Windows itself. Install it in WSL")
    assert list(tmp_path.iterdir()) == []

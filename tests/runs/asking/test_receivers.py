import socket

import pytest

from phasepanel.errors import UserError
from phasepanel.runs.asking.receivers import receiver_at
from phasepanel.settings import Settings

# These addresses are only ever read as text.
NAMED = {"receivers": "lab=https://lab.invalid/v1/, own=http://127.0.0.1:1/v1"}


@pytest.mark.parametrize(
    "url",
    [
        "https://other.invalid/v1",
        "https://lab.invalid/v2",
        "http://lab.invalid/v1",
        "http://127.0.0.1.invalid/v1",
        "http://localhost.invalid/v1",
        "http://127.0.0.1@other.invalid/v1",
        "http://other.invalid\\@127.0.0.1/v1",
        "http://other.invalid#@127.0.0.1/v1",
        "http://192.0.2.1/v1",
        "http://[2001:db8::1]/v1",
        "http://127.0.0.1:1/v1?key=hidden",
        "http://me:hidden@127.0.0.1:1/v1",
        "http://127.0.0.1:99999/v1",
        "127.0.0.1:8080",
    ],
)
def test_rule_3_another_machine_is_refused_before_any_look_up_or_connection(url, monkeypatch):
    for name in ("socket", "getaddrinfo"):
        monkeypatch.setattr(socket, name, lambda *_, **__: pytest.fail("It used the network."))
    with pytest.raises(UserError) as caught:
        receiver_at(Settings(**NAMED), url)
    assert "hidden" not in str(caught.value)


def test_a_key_belongs_to_one_address_and_is_never_printed():
    settings = Settings(**NAMED, receiver_keys="lab=hidden=,own=other")
    lab = receiver_at(settings, "https://lab.invalid/v1")
    assert (lab.name, lab.key) == ("lab", "hidden=")
    assert "hidden" not in f"{lab} {settings} {settings!r}"
    for url in ("http://127.0.0.1:2/v1", "http://localhost:1/v1/", "http://[::1]:1/v1"):
        assert receiver_at(settings, url).key is None


@pytest.mark.parametrize(
    "values",
    [
        {"receivers": "https://lab.invalid/hidden"},
        {"receivers": "lab=https://me:hidden@lab.invalid/v1"},
        {"receivers": "lab=https://a.invalid,lab=https://b.invalid"},
        NAMED | {"receiver_keys": "hidden"},
        NAMED | {"receiver_keys": "lab=hiddené"},
        NAMED | {"receiver_keys": "hidden=="},
    ],
)
def test_a_wrong_list_is_named_and_never_quoted(values):
    with pytest.raises(UserError, match="PHASEPANEL_RECEIVER") as caught:
        Settings(**values)
    assert "hidden" not in str(caught.value)

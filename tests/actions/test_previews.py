"""A preview shows video only while its researcher could start it again."""

import pytest

EDITOR = "Test editor"


def remove_the_editor(owner, editor):
    owner.send("DELETE", owner.member_path(EDITOR))


def demote_the_editor(owner, editor):
    owner.send("PUT", owner.member_path(EDITOR), {"role": "viewer"})


def sign_the_editor_out(owner, editor):
    editor.client.delete("/api/v1/session").raise_for_status()


def replace_the_link(owner, editor):
    owner.send("POST", "/link")


@pytest.mark.parametrize("is_open", [False, True], ids=["draft", "open"])
@pytest.mark.parametrize(
    "change", [remove_the_editor, demote_the_editor, sign_the_editor_out, replace_the_link]
)
def test_a_preview_stops_serving_stimuli(cards_owner, change, is_open):
    owner = cards_owner
    if is_open:
        owner.open_study()
    editor = owner.invite(EDITOR, "editor")
    preview, colleagues = editor.preview(), owner.invite("Test colleague", "editor").preview()
    questions, cookies = preview.questions, list(editor.client.cookies.jar)
    assert preview.stimulus(questions[0]).status_code == 200

    change(owner, editor)

    # It is the server that must refuse, even to a browser that has kept its cookies.
    for cookie in cookies:
        editor.client.cookies.jar.set_cookie(cookie)
    assert [preview.stimulus(question).status_code for question in questions] == [404] * 3
    expected = 404 if change is replace_the_link else 200
    assert colleagues.stimulus(colleagues.questions[0]).status_code == expected

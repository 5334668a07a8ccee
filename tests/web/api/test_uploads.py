import hashlib
import os
import re
import socket
import threading
from base64 import b64encode
from pathlib import Path

import httpx2
import pytest

from phasepanel.procedures.uploads import UploadKind, Uploads
from tests.support.commands import Server
from tests.support.filmed import API
from tests.support.participants import take_survey, write_stimuli
from tests.support.researchers import client_of, ok, token_of
from tests.support.services import wait_until
from tests.support.studies import add_study


def begin(client, name, size, shelf="recordings"):
    metadata = ",".join(
        f"{k} {b64encode(v.encode()).decode()}" for k, v in [("name", name), ("shelf", shelf)]
    )
    return client.post(
        f"{API}/uploads", headers={"Upload-Length": str(size), "Upload-Metadata": metadata}
    )


def upload(client, name, data, shelf="recordings"):
    url = ok(begin(client, name, len(data), shelf)).headers["location"]
    return client.patch(url, content=data, headers={"Upload-Offset": "0"})


def test_an_upload_cut_off_half_way_resumes_after_a_restart(store):
    study, token = add_study(store), token_of(store)
    data = b"".join(hashlib.sha256(bytes(n)).digest() for n in range(1000)) * 100
    half = len(data) // 2
    with Server(store) as server:
        client = httpx2.Client(base_url=server.url, headers={"Authorization": f"Bearer {token}"})
        url = ok(begin(client, "op 1/part1.mp4", len(data))).headers["location"]
        head = f"PATCH {url} HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {token}\r\n"
        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            connection.sendall(
                f"{head}Upload-Offset: 0\r\nContent-Length: {len(data)}\r\n\r\n".encode()
            )
            connection.sendall(data[:half])
            wait_until(
                lambda: int(client.head(url).headers["upload-offset"]) > half / 2, what="bytes"
            )
        assert ok(client.get(f"{API}/files"))["rows"] == []
        server.kill()
        server.start()
        offset = int(client.head(url).headers["upload-offset"])
        assert half / 2 < offset <= half
        assert (
            client.patch(url, content=b"again", headers={"Upload-Offset": "0"}).status_code == 409
        )
        ok(client.patch(url, content=data[offset:], headers={"Upload-Offset": str(offset)}))
        assert client.head(url).headers["upload-offset"] == str(len(data))
    assert (
        Uploads(store.media_dir, study.id)
        .path(UploadKind.RECORDINGS, "op 1/part1.mp4")
        .read_bytes()
        == data
    )


@pytest.mark.parametrize(
    "name", ["../x.mp4", "/x.mp4", "a/../x.mp4", "a\\x.mp4", "", "x\n.mp4", "x" * 300]
)
def test_a_name_stays_on_its_shelf(store, name):
    add_study(store)
    assert "cannot be a file's name" in begin(client_of(store), name, 1).json()["detail"]


def test_annotations_are_replaced_and_recordings_never(store):
    study, client = add_study(store), client_of(store)
    for data in (b"old", b"newer"):
        ok(upload(client, "a.csv", data, "annotations"))
    assert (
        Uploads(store.media_dir, study.id).path(UploadKind.ANNOTATIONS, "a.csv").read_bytes()
        == b"newer"
    )
    ok(upload(client, "a.mp4", b"video"))
    assert "here already" in begin(client, "a.mp4", 5).json()["detail"]
    ok(client.delete(f"{API}/files", params={"shelf": "recordings", "name": "a.mp4"}))
    assert [file["name"] for file in ok(client.get(f"{API}/files"))["rows"]] == ["a.csv"]


def test_sizes_are_held_to(store):
    add_study(store)
    client = client_of(store)
    refused = begin(client, "a.mp4", 10**12)
    assert refused.status_code == 413
    assert "the limit" in refused.json()["detail"]
    url = ok(begin(client, "a.mp4", 3)).headers["location"]
    assert client.patch(url, content=b"four", headers={"Upload-Offset": "0"}).status_code == 400
    assert client.head(url).headers["upload-offset"] == "0"


def test_options_say_what_tus_asks_a_server_to_say(store):
    add_study(store)
    answer = client_of(store).options(f"{API}/uploads")
    assert answer.status_code == 204
    assert {name: value for name, value in answer.headers.items() if "tus-" in name} == {
        "tus-resumable": "1.0.0",
        "tus-version": "1.0.0",
        "tus-extension": "creation",
        "tus-max-size": "200000000000",
    }


@pytest.mark.parametrize("step", [(os, "fsync"), (Path, "replace")], ids=["syncing", "moving"])
def test_a_server_that_stops_after_the_last_byte_loses_no_file(store, monkeypatch, step):
    study, client = add_study(store), client_of(store)
    url = ok(begin(client, "a.mp4", 5)).headers["location"]
    uploads, real = Uploads(store.media_dir, study.id), getattr(*step)
    target = uploads.path(UploadKind.RECORDINGS, "a.mp4")

    def stopping(*arguments):
        if step[1] == "fsync" or target in arguments:
            raise SystemExit
        return real(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(*step, stopping)
        with pytest.raises(SystemExit), uploads.appending(url.split("/")[-1], offset=0) as file:
            file.write(b"video")

    assert [client.head(url).headers["upload-offset"] for _ in range(2)] == ["5", "5"]
    assert target.read_bytes() == b"video"


@pytest.mark.acceptance
def test_five_gigabytes_leave_memory_flat_and_the_survey_running(store):
    study = add_study(store, procedures=1, status="open", design={"further_readers": True})
    write_stimuli(store)
    block, blocks = bytes(10**6), 5000

    def peak_mb():
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1000

    with Server(store) as server:
        headers = {"Authorization": f"Bearer {token_of(store)}"}
        client = httpx2.Client(base_url=server.url, headers=headers, timeout=300)
        link = ok(client.get(f"{API}/link"))["link"]
        take_survey(httpx2.Client(follow_redirects=True), link)
        url, before_mb = (
            ok(begin(client, "large.mp4", len(block) * blocks)).headers["location"],
            peak_mb(),
        )
        surveyed = threading.Event()

        def body():
            for number in range(blocks):
                if number == blocks - 1:  # The survey must get through while the upload is open.
                    assert surveyed.wait(120)
                yield block

        options = {"content": body(), "headers": {"Upload-Offset": "0"}}
        sending = threading.Thread(target=client.patch, args=[url], kwargs=options)
        sending.start()
        assert len(take_survey(httpx2.Client(follow_redirects=True), link)) == 34
        surveyed.set()
        sending.join()
        assert peak_mb() - before_mb < 50
    path = Uploads(store.media_dir, study.id).path(UploadKind.RECORDINGS, "large.mp4")
    assert path.stat().st_size == 5 * 10**9
    path.unlink()

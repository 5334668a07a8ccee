"""The product's image, built and run by buildah, which needs no engine and pulls nothing.

Its base is Debian 12 from debootstrap with this machine's micromamba. Commands run in a chroot of
the image, as its user and with its environment, but on this machine's network.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
_OWN_CERTIFICATES = Path("/usr/local/share/ca-certificates")


def call(*command):
    result = subprocess.run(
        list(map(str, command)), stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert result.returncode == 0, (result.stdout + result.stderr)[-10_000:]
    return result.stdout.strip()


class Image:
    """Everything that buildah stores is kept in `folder`."""

    def __init__(self, folder):
        self.folder = folder
        storage = ["--root", folder / "storage", "--runroot", folder / "run"]
        self.buildah = ["buildah", *storage, "--storage-driver", "vfs"]

    def build(self):
        if os.geteuid() or not all(map(shutil.which, ["buildah", "debootstrap", "micromamba"])):
            pytest.skip("needs root, buildah, debootstrap and micromamba")
        self._make_base()
        options = ["--isolation", "chroot", "--pull-never", "--format", "docker"]
        call(*self.buildah, "build", *options, "--build-arg", "BASE=base", "--tag", "built", ROOT)
        self.container = call(*self.buildah, "from", "--pull-never", "built")
        return self

    def _make_base(self):
        debian = self.folder / "debian"
        call("debootstrap", "--variant=minbase", "bookworm", debian)
        shutil.copy(shutil.which("micromamba"), debian / "usr/local/bin")
        # Behind a proxy with a certificate of its own, the build trusts what this machine trusts.
        if _OWN_CERTIFICATES.exists():
            shutil.copytree(_OWN_CERTIFICATES, debian / _OWN_CERTIFICATES.relative_to("/"))
        variables = [
            "--env=PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
            "--env=SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt",
        ]
        empty = call(*self.buildah, "from", "scratch")
        call(*self.buildah, "add", empty, debian, "/")
        call(*self.buildah, "config", *variables, empty)
        call(*self.buildah, "commit", "--rm", empty, "base")
        shutil.rmtree(debian)

    def command(self, *words, variables=(), volumes=()):
        """The command line that runs `words` inside the image."""
        options = [f"--env={name}={value}" for name, value in dict(variables).items()]
        options += [f"--volume={source}:{target}" for target, source in dict(volumes).items()]
        return [*self.buildah, "run", "--isolation", "chroot", *options, self.container, *words]

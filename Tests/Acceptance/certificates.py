"""A small certificate authority, made with the `openssl` command."""

from __future__ import annotations

import ssl
import subprocess
from pathlib import Path

from harness import HOST

ELLIPTIC = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256")
RSA = ("-newkey", "rsa:2048")
LEAF = (
    *("-addext", "basicConstraints=CA:false"),
    *("-addext", f"subjectAltName=DNS:localhost,IP:{HOST}"),
)


def certify(stem: Path, name: str, *options: str, issuer: Path | None = None) -> Path:
    """Writes STEM.crt and STEM.key."""
    command = ["openssl", "req", "-x509", "-nodes", "-days", "2", "-subj", f"/CN={name}", *options]
    command += ["-out", f"{stem}.crt", "-keyout", f"{stem}.key"]
    if issuer:
        command += ["-CA", f"{issuer}.crt", "-CAkey", f"{issuer}.key"]
    subprocess.run(command, check=True, capture_output=True)
    return stem


class Authority:
    """Clients trust only its root, and an intermediate signs, so a server must send its chain."""

    def __init__(self, folder: Path) -> None:
        usage = ("-addext", "keyUsage=keyCertSign")
        root = certify(folder / "root", "root", *ELLIPTIC, *usage)
        self.root = root.with_suffix(".crt")
        self._signer = certify(folder / "signer", "signer", *ELLIPTIC, *usage, issuer=root)
        self.usual = self.issue(folder / "usual")

    def issue(self, stem: Path, name: str = "weir", kind: tuple[str, ...] = ELLIPTIC) -> Files:
        certify(stem, name, *kind, *LEAF, issuer=self._signer)
        files = Files(stem)
        with files.chain.open("a") as chain:
            chain.write(self._signer.with_suffix(".crt").read_text())
        return files

    def client(self, *protocols: str) -> ssl.SSLContext:
        context = ssl.create_default_context(cafile=self.root)
        if protocols:
            context.set_alpn_protocols(protocols)
        return context


class Files:
    """What a server is given."""

    def __init__(self, stem: Path) -> None:
        self.chain, self.key = stem.with_suffix(".crt"), stem.with_suffix(".key")
        self.flags = ("--tls-cert", str(self.chain), "--tls-key", str(self.key))

"""A login provider on loopback, which signs tokens with keys that it makes itself."""

from __future__ import annotations

import functools
import json
import time
from typing import Any

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa, utils
from mocks import Call, Remote
from tokens import base64url

ALGORITHMS = ("RS256", "PS256", "ES256", "EdDSA")
AUDIENCE = "shop"


def number(value: int, size: int | None = None) -> bytes:
    return value.to_bytes(size or (value.bit_length() + 7) // 8)


class Key:
    """`members` is its public part as a JSON Web Key."""

    def __init__(self, algorithm: str, bits: int = 2048) -> None:
        self.algorithm = algorithm
        self._private: Any
        if algorithm == "EdDSA":
            self._private = ed25519.Ed25519PrivateKey.generate()
            point = self._private.public_key().public_bytes_raw()
            self.members = {"kty": "OKP", "crv": "Ed25519", "x": base64url(point)}
        elif algorithm == "ES256":
            self._private = ec.generate_private_key(ec.SECP256R1())
            public = self._private.public_key().public_numbers()
            x, y = (base64url(number(each, 32)) for each in (public.x, public.y))
            self.members = {"kty": "EC", "crv": "P-256", "x": x, "y": y}
        else:
            self._private = rsa.generate_private_key(65537, bits)
            public = self._private.public_key().public_numbers()
            n, e = (base64url(number(each)) for each in (public.n, public.e))
            self.members = {"kty": "RSA", "n": n, "e": e}

    def sign(self, claims: dict[str, Any], **header: Any) -> str:
        header = {"alg": self.algorithm, **header}
        signed = ".".join(base64url(json.dumps(part).encode()) for part in (header, claims))
        return f"{signed}.{base64url(self._signature(signed.encode(), header['alg']))}"

    def _signature(self, message: bytes, algorithm: str) -> bytes:
        digest = hashes.SHA256()
        if self.algorithm == "EdDSA":
            return bytes(self._private.sign(message))
        if self.algorithm == "ES256":
            r, s = utils.decode_dss_signature(self._private.sign(message, ec.ECDSA(digest)))
            return number(r, 32) + number(s, 32)
        pss = padding.PSS(padding.MGF1(digest), digest.digest_size)
        scheme = pss if algorithm == "PS256" else padding.PKCS1v15()
        return bytes(self._private.sign(message, scheme, digest))


@functools.cache
def key(algorithm: str, name: str = "") -> Key:
    """The same key each time, since making one for RSA is slow."""
    return Key(algorithm)


class Provider(Remote):
    """It has a key for each algorithm, whose `kid` is the algorithm's name."""

    def __init__(self) -> None:
        super().__init__()
        self.keys = [{**key(each).members, "kid": each, "alg": each} for each in ALGORITHMS]
        self.discovery = {"issuer": self.url, "jwks_uri": f"{self.url}/keys"}
        self.routes["/keys"] = lambda call: self._give(call, {"keys": self.keys})
        self.routes["/.well-known/openid-configuration"] = lambda call: self._give(
            call, self.discovery
        )
        self.parties = ("--jwt-issuer", self.url, "--jwt-audience", AUDIENCE)
        self.flags = ("--jwks", f"{self.url}/keys", *self.parties)

    def claims(self, **changes: Any) -> dict[str, Any]:
        """Those of a token that may publish. A change to None leaves a claim out."""
        usual = {"iss": self.url, "aud": AUDIENCE, "exp": time.time() + 600}
        claims = {**usual, "weir": {"publish": ["**"], "subscribe": ["**"]}, **changes}
        return {name: value for name, value in claims.items() if value is not None}

    def token(self, algorithm: str = "ES256", **changes: Any) -> str:
        return key(algorithm).sign(self.claims(**changes), kid=algorithm)

    def _give(self, call: Call, document: Any) -> None:
        body = json.dumps(document).encode()
        call.answer(200, body, Content_Type="application/json", Content_Length=str(len(body)))

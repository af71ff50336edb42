"""Tokens as an application's backend would make them, with nothing of Weir's."""

from __future__ import annotations

import base64
import hmac
import json
import time
from collections.abc import Mapping
from typing import Any

SECRET = "a-secret-of-more-than-thirty-two-bytes"


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def jwt(claims: Any, secret: str = SECRET, alg: str = "HS256", digest: str = "sha256") -> str:
    parts = ({"alg": alg, "typ": "JWT"}, claims)
    signed = ".".join(base64url(json.dumps(part).encode()) for part in parts)
    return f"{signed}.{base64url(hmac.digest(secret.encode(), signed.encode(), digest))}"


def token(rights: Mapping[str, list[str]], **claims: Any) -> str:
    """A token as an application's backend would make it."""
    return jwt({"exp": int(time.time()) + 3600, "weir": rights, **claims})

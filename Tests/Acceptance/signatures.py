"""Signs requests as the senders of webhooks do."""

import base64
import hmac
import time
from collections.abc import Callable, Mapping
from typing import Any

from harness import Reply, Weir

KEY, OLD_KEY = b"current-signing-key-0123456789ab", b"previous-signing-key-0123456789a"
WHSEC, OLD_WHSEC = (f"whsec_{base64.b64encode(key).decode()}" for key in (KEY, OLD_KEY))
PLAIN = "plain-secret-7c41d9e0"
NEW, OLD = {"$secret": "NEW"}, {"$secret": "OLD"}
BODY = '{ "event": "paid",\n  "by": "Zoë" }\n'.encode()

Headers = dict[str, str]


def variables(**more: str) -> dict[str, str]:
    """The environment of a server that has the secrets NEW, OLD and PLAIN, and these."""
    secrets = {"NEW": WHSEC, "OLD": OLD_WHSEC, "PLAIN": PLAIN, **more}
    return {f"WEIR_SECRET_{name}": text for name, text in secrets.items()}


def mac(key: str | bytes, text: bytes) -> bytes:
    return hmac.digest(key.encode() if isinstance(key, str) else key, text, "sha256")


def signature(key: str | bytes, name: str, stamp: int | str, body: bytes) -> str:
    """As Standard Webhooks signs."""
    return "v1," + base64.b64encode(mac(key, f"{name}.{stamp}.".encode() + body)).decode()


def github(secret: str, body: bytes, age: int = 0, name: str = "one") -> Headers:
    return {"X-Hub-Signature-256": f"sha256={mac(secret, body).hex()}", "X-GitHub-Delivery": name}


def stripe(secret: str, body: bytes, age: int = 0) -> Headers:
    """Stripe's secrets start with `whsec_` too, but are used as they stand."""
    stamp = int(time.time()) - age
    return {"Stripe-Signature": f"t={stamp},v1={mac(secret, b'%d.%b' % (stamp, body)).hex()}"}


def slack(secret: str, body: bytes, age: int = 0) -> Headers:
    stamp = int(time.time()) - age
    signed = mac(secret, b"v0:%d:%b" % (stamp, body)).hex()
    return {"X-Slack-Request-Timestamp": str(stamp), "X-Slack-Signature": f"v0={signed}"}


def standard(secret: str, body: bytes, age: int = 0, name: str = "one") -> Headers:
    stamp, key = int(time.time()) - age, base64.b64decode(secret.removeprefix("whsec_"))
    signed = signature(key, name, stamp, body)
    return {"webhook-id": name, "webhook-timestamp": str(stamp), "webhook-signature": signed}


def bare(secret: str, body: bytes, age: int = 0) -> Headers:
    return {"X-Signature": mac(secret, body).hex()}


SIGNERS: dict[str, Callable[..., Headers]] = {
    "github": github,
    "stripe": stripe,
    "slack": slack,
    "standard": standard,
    "hmac": bare,
}


def verifying(scheme: str, secret: Any = NEW) -> dict[str, Any]:
    """The settings of a subject that takes what `SIGNERS[scheme]` signs."""
    extra = {"header": "X-Signature", "encoding": "hex"} if scheme == "hmac" else {}
    return {"verify": {"scheme": scheme, "secret": secret, **extra}}


def post(
    weir: Weir, headers: Mapping[str, str], body: bytes = BODY, path: str = "/subjects/s"
) -> Reply:
    return weir.request("POST", path, body, {"Content-Type": "application/json", **headers})

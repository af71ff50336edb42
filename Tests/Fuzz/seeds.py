"""Writes each fuzz target's first inputs, most of them from the project's own cases."""

import base64
import json
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CASES = [
    case
    for path in (ROOT / "Tests").glob("**/Cases/*.json")
    for case in json.loads(path.read_text())
]
PATHS = json.loads((ROOT / "Public/openapi.json").read_text())["paths"]
QUERY = "?demand=1&from=-2&buffer=1&as=lines&finish=true&subject=a.*&limit=2&event=e&raw=true"


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings(inner)


def request(line, body=b"", headers=""):
    head = f"{line} HTTP/1.1\r\nHost: localhost\r\n{headers}Content-Length: {len(body)}\r\n\r\n"
    return head.encode() + body


def http():
    pipeline = b'{"source":{"subject":"a"},"operators":["count"],"share":{"connect":"manual"}}'
    extra = "Origin: http://a\r\nIdempotency-Key: k\r\nExpect: 100-continue\r\nAccept: */*\r\n"
    first = request("PUT /pipelines/a", pipeline) + request("POST /subjects/a", b"1 [2]", extra)
    for path, item in PATHS.items():
        for method in set(item) - {"parameters"}:
            for query in ("", QUERY):
                line = f"{method.upper()} {re.sub(r'{.*}', 'a', path)}{query}"
                yield b"\xff" + first + request(line, pipeline if "subjects" not in path else b"{}")
    chunks = b'Transfer-Encoding: chunked\r\n\r\n4;x=y\r\n"a"\n\r\n0\r\nA: b\r\n\r\n'
    yield b"\x03PUT /subjects/a/stream HTTP/1.1\r\nHost: a\r\n" + chunks


def bodies():
    texts = ['{"a":[1.5e3,-0,true,null],"\\u00e9":"\\ud83d\\ude00 é"}\r\n2', "a=1&b=%C3%A9+x&a=2"]
    for choice in range(20):
        for text in texts:
            for encoding in ("utf-8", "utf-8-sig", "utf-16"):
                yield bytes([choice]) + text.encode(encoding)


def programs():
    tests = "".join(path.read_text() for path in (ROOT / "Tests/JQTests").glob("*.swift"))
    found = re.findall(r'#"(.+?)"#', tests) + re.findall(r'"([^"\\\n]+)"', tests)
    return (text.encode() for text in {*found, *strings([c["pipeline"] for c in CASES])})


def scenarios():
    for case in CASES:
        kept = {k: v for k, v in case.items() if not k.startswith("expect") and k != "name"}
        yield json.dumps(kept).encode()


def key_sets():
    def text(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=").decode()

    # The generator of P-256 is a point on it.
    x = bytes.fromhex("6b17d1f2e12c4247f8bce6e563a440f277037d812deb33a0f4a13945d898c296")
    y = bytes.fromhex("4fe342e2fe1a7f9b8ee7eb4a7c0f9e162bce33576b315ececbb6406837bf51f5")
    rsa = {"kty": "RSA", "n": text(b"\xd7" * 256), "e": "AQAB"}
    for algorithm, key, size in [
        ("RS256", {**rsa, "alg": "RS256", "use": "sig"}, 256),
        ("PS256", {**rsa, "key_ops": ["verify"]}, 256),
        ("ES256", {"kty": "EC", "crv": "P-256", "x": text(x), "y": text(y)}, 64),
        ("EdDSA", {"kty": "OKP", "crv": "Ed25519", "x": text(x)}, 64),
    ]:
        header = text(json.dumps({"alg": algorithm, "kid": "k"}).encode())
        keys = json.dumps({"keys": [{**key, "kid": "k"}]})
        yield f"{keys}\0{header}.e30.{text(bytes([7] * size))}".encode()


SEEDS = {
    "http": http(),
    "json": bodies(),
    "jq": programs(),
    "definitions": scenarios(),
    "ids": [
        b"s00000000-1-3-3",
        b"m00000000-2",
        b"m00000000-0-5-4-9-1-2",
        b"m00000000-1-9-3-2~p000034000000.m00000000-3.4.1",
        b"p000034000000.7",
        b"weir-done",
    ],
    "tokens": [
        b"eyJhbGciOiJIUzI1NiJ9.e30.c2lnbmF0dXJl",
        b'{"exp":4e9,"nbf":1,"sub":"a","weir":{"publish":["a.*"],"pipelines":["**"],"complete":null}}',
    ],
    "cookies": [b"session=a.b.c", b'old_session=x;  session = "a=b" ; theme', b"=;session=;"],
    "keys": key_sets(),
    "rights": [
        b'{"subscribe":["news","inbox.{sub}"],"work":null}\0{"sub":"auth0|7"}',
        b'{"publish":["{a.b}.*.{n}.{a.b}.**"]}\0{"a.b":["*","x.y",""],"n":[1.5,-0,1e999,true]}',
    ],
    "forwarded": [
        b"10.0.0.0/8\x00192.0.2.9:4711, unknown,10.0.0.2",
        b"::ffff:10.0.0.0/104\0[2001:db8::1]:4711, ::ffff:10.0.0.2",
        b"fd00::1\0,",
    ],
}

if __name__ == "__main__":
    target, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]):
        (folder / f"seed-{number}").write_bytes(seed)

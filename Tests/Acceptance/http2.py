"""An HTTP/2 client, and a `Weir` that is spoken to only through it."""

from __future__ import annotations

import contextlib
import socket
import ssl
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import h2.config
import h2.connection
import h2.errors
import h2.events
from certificates import Authority, Files
from harness import HOST, PATIENCE_S, Reply, Stream, Weir, readable

Fields = Mapping[str, str | Sequence[str]]
FRAME_HEADER, GOAWAY = 9, 7


class Call:
    """One stream. Like a socket, it makes room for more only when its body is read."""

    def __init__(self, session: Session, stream_id: int) -> None:
        self.session, self.id = session, stream_id
        self.interim: list[str] = []  # the statuses before the final one
        self.headers: dict[str, str] = {}
        self.unread = b""
        self.is_whole = False
        self.reset: int | None = None

    @property
    def is_over(self) -> bool:
        return self.is_whole or self.reset is not None or self.session.is_closed

    @property
    def window(self) -> int:
        return 0 if self.is_over else self.session.state.local_flow_control_window(self.id)

    def write(self, data: bytes, seconds: float = 30) -> bytes:
        """Returns what is left if the response comes first, or no window does for that long."""
        while data and self.session.until(lambda: self.window or self.is_over, seconds):
            if self.is_over:
                break
            size = min(self.window, self.session.state.max_outbound_frame_size)
            self.session.state.send_data(self.id, data[:size])
            self.session.flush()
            data = data[size:]
        return data

    def end(self, data: bytes = b"") -> Call:
        left = self.write(data)
        if not self.is_over:
            assert not left, "the window stayed shut"
            self.session.state.end_stream(self.id)
            self.session.flush()
        return self

    def cancel(self) -> None:
        if not self.is_over:
            self.reset = h2.errors.ErrorCodes.CANCEL
            self.session.state.reset_stream(self.id, self.reset)
            self.session.flush()

    def status(self, seconds: float = PATIENCE_S) -> int:
        self.session.until(lambda: self.headers or self.is_over, seconds)
        assert self.headers, f"no response; the reset is {self.reset}"
        return int(self.headers[":status"])

    def read(self, seconds: float = PATIENCE_S) -> bytes:
        """Empty at the end, or after silence."""
        self.session.until(lambda: self.unread or self.is_over, seconds)
        data, self.unread = self.unread, b""
        if data and not self.is_over:
            self.session.state.increment_flow_control_window(len(data), self.id)
            self.session.flush()
        return data

    def reply(self, seconds: float = PATIENCE_S) -> Reply:
        status = self.status(seconds)
        body = b"".join(iter(self.read, b""))
        assert self.is_whole, f"the response is not whole; the reset is {self.reset}"
        return Reply(status, {k: v for k, v in self.headers.items() if k[0] != ":"}, body)

    def note(self, event: h2.events.Event) -> None:
        match event:
            case h2.events.InformationalResponseReceived():
                self.interim.append(dict(event.headers)[":status"])
            case h2.events.ResponseReceived():
                self.headers = dict(event.headers)
            case h2.events.DataReceived():
                self.unread += event.data
            case h2.events.StreamEnded():
                self.is_whole = True
            case h2.events.StreamReset():
                self.reset = event.error_code


class Session:
    """One connection, for one thread at a time. Its own window never holds anything back."""

    def __init__(self, weir: Weir, tls: ssl.SSLContext | None = None) -> None:
        self.socket = socket.create_connection((HOST, weir.port), PATIENCE_S)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname=HOST)
            assert self.socket.selected_alpn_protocol() == "h2"
        self.is_closed = False
        self.goaway: int | None = None  # its error code
        self._weir = weir
        self._calls: dict[int, Call] = {}
        self._wire = b""
        # Without the checks, a test can send what a careful client would not.
        configuration = h2.config.H2Configuration(
            header_encoding="latin-1",
            validate_outbound_headers=False,
            normalize_outbound_headers=False,
        )
        self.state = h2.connection.H2Connection(configuration)
        self.state.initiate_connection()
        self.state.increment_flow_control_window(1 << 30)
        self.flush()

    def fields(self, method: str, path: str, headers: Fields | None = None) -> list[Any]:
        scheme, authority = self._weir.url.split("://")
        given = {":method": method, ":scheme": scheme, ":authority": authority, ":path": path}
        given |= {k.lower(): v for k, v in {**self._weir.headers, **(headers or {})}.items()}
        return [(k, v) for k, vs in given.items() for v in ([vs] if isinstance(vs, str) else vs)]

    def begin(
        self, method: str, path: str, headers: Fields | None = None, has_body: bool = True
    ) -> Call:
        call = Call(self, self.state.get_next_available_stream_id())
        self._calls[call.id] = call
        self.state.send_headers(call.id, self.fields(method, path, headers), not has_body)
        self.flush()
        return call

    def send(
        self, method: str, path: str, body: bytes | None = None, headers: Fields | None = None
    ) -> Call:
        if not body:
            return self.begin(method, path, headers, has_body=False)
        sized = {"content-length": str(len(body)), **(headers or {})}
        return self.begin(method, path, sized).end(body)

    def flush(self) -> None:
        # If the server has gone, the next read says so.
        with contextlib.suppress(ConnectionError, ssl.SSLError):
            self.socket.sendall(self.state.data_to_send())

    def until(self, condition: Callable[[], Any], seconds: float = PATIENCE_S) -> Any:
        """Reads until the condition holds, the server closes, or it is silent and time is up."""
        deadline = time.monotonic() + seconds
        while not (condition() or self.is_closed):
            if not readable(self.socket, deadline - time.monotonic()):
                break
            self._receive()
        return condition()

    def close(self) -> None:
        self.is_closed = True
        self.socket.close()

    def _receive(self) -> None:
        try:
            data = self.socket.recv(1 << 16)
        except (ConnectionError, ssl.SSLError):
            data = b""
        self.is_closed = not data
        self._wire += data
        while len(self._wire) >= (end := FRAME_HEADER + int.from_bytes(self._wire[:3])):
            frame, self._wire = self._wire[:end], self._wire[end:]
            # The library would refuse whatever follows a GOAWAY, which the protocol allows.
            if frame[3] == GOAWAY:
                self.goaway = int.from_bytes(frame[FRAME_HEADER + 4 : FRAME_HEADER + 8])
                continue
            for event in self.state.receive_data(frame):
                if call := self._calls.get(getattr(event, "stream_id", 0)):
                    call.note(event)
        self.flush()


class EventStream(Stream):
    """A `Stream` in a call. Closing it resets the stream, and leaves the connection open."""

    def __init__(self, call: Call) -> None:
        self.call = call
        super().__init__(call.session.socket)

    def close(self) -> None:
        self.call.cancel()

    def _read_head(self) -> None:
        self.status, self.headers = self.call.status(), self.call.headers

    def _receive(self, deadline: float) -> bool:
        data = self.call.read(deadline - time.monotonic())
        self._text += data
        if not data and self.call.is_over:
            self.ended, self.cut_short = True, not self.call.is_whole
        return bool(data)


class Conversation:
    """What `harness.Connection` does, on a session of its own."""

    def __init__(self, session: Session) -> None:
        self.socket = session.socket
        self._session = session

    def send(
        self, method: str, path: str, body: bytes = b"", headers: Fields | None = None
    ) -> Conversation:
        self._call = self._session.send(method, path, body, headers)
        return self

    def upload(self, path: str) -> Conversation:
        self._call = self._session.begin("POST", path)
        return self

    def chunk(self, data: bytes) -> Conversation:
        if data:
            assert not self._call.write(data), "the upload was not taken"
        else:
            self._call.end()
        return self

    def expect_silence(self, seconds: float = 0.3) -> None:
        call = self._call
        assert not self._session.until(lambda: call.headers or call.is_over, seconds)

    def reply(self) -> Reply:
        return self._call.reply()


class Http2Weir(Weir):
    """A server spoken to in HTTP/2: through TLS if there is an authority, or by prior knowledge.

    All the requests and event streams of one thread share one connection.
    """

    def __init__(
        self,
        *flags: str,
        authority: Authority | None = None,
        files: Files | None = None,
        **options: Any,
    ) -> None:
        self._sessions: list[Session] = []
        self._local = threading.local()
        self._tls = authority.client("h2", "http/1.1") if authority else None
        secured = (files or authority.usual).flags if authority else ()
        super().__init__(*secured, *flags, **options)

    def new_session(self) -> Session:
        session = Session(self, self._tls)
        self._sessions.append(session)
        return session

    @property
    def session(self) -> Session:
        if not hasattr(self._local, "session"):
            self._local.session = self.new_session()
        return self._local.session

    def request(
        self,
        method: str,
        path: str,
        body: bytes | None = None,
        headers: Fields | None = None,
        seconds: float = 30,
    ) -> Reply:
        return self.session.send(method, path, body, headers).reply(seconds)

    def open(
        self,
        path: str,
        headers: Fields | None = None,
        body: bytes | None = None,
        receive_buffer: int | None = None,  # a stream's window is as small as any that is asked for
    ) -> EventStream:
        method = "GET" if body is None else "POST"
        return EventStream(self.session.send(method, path, body, headers))

    def connection(self) -> Conversation:
        return Conversation(self.new_session())

    def close(self) -> None:
        for session in self._sessions:
            session.close()
        super().close()

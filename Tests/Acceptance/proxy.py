"""A real nginx or Caddy in front of Weir, on loopback."""

import contextlib
import os
import shutil
import socket
import subprocess

from harness import HOST, PATIENCE_S, eventually

NGINX = """
daemon off;
pid nginx.pid;
events {}
http {
  access_log off;
  client_body_temp_path body;
  proxy_temp_path proxy;
  fastcgi_temp_path fastcgi;
  uwsgi_temp_path uwsgi;
  scgi_temp_path scgi;
  %s
}
"""

# Global options with which Caddy calls nobody, installs nothing and listens only on loopback.
CADDY = f"""{{
  admin off
  auto_https off
  ocsp_stapling off
  skip_install_trust
  default_bind {HOST}
"""


@contextlib.contextmanager
def running(arguments, log, **options):
    with log.open("wb") as output:
        process = subprocess.Popen(arguments, stdout=output, stderr=output, **options)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(PATIENCE_S)
        finally:
            process.kill()


@contextlib.contextmanager
def nginx(settings, folder):
    """Yields the port of an nginx with these `http` settings, in which `@ADDRESS@` is its own."""
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    with socket.create_server((HOST, 0)) as listener:
        port = listener.getsockname()[1]
        (folder / "nginx.conf").write_text(NGINX % settings.replace("@ADDRESS@", f"{HOST}:{port}"))
        with running(
            [program, "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"],
            folder / "nginx.log",
            # nginx takes over the sockets named in NGINX, so no port has to be guessed.
            env={**os.environ, "NGINX": f"{listener.fileno()};"},
            pass_fds=[listener.fileno()],
        ):
            listener.close()
            yield port


@contextlib.contextmanager
def caddy(caddyfile, folder):
    """Yields the port of a Caddy with this file, in which `@PORT@` is its own."""
    assert caddyfile.startswith("{\n"), "expected global options to add to"
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "Caddyfile").write_text(CADDY + caddyfile[2:].replace("@PORT@", str(port)))
    log = folder / "caddy.log"
    with running(
        ["caddy", "run", "--config", "Caddyfile"],
        log,
        cwd=folder,
        env={"PATH": os.environ["PATH"], "HOME": str(folder)},
    ) as process:
        eventually(lambda: "serving initial" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield port


@contextlib.contextmanager
def behind_nginx(location, folder):
    """Yields a connection to an nginx that has this `location` and otherwise its defaults."""
    with (
        nginx(f"server {{ listen @ADDRESS@; {location} }}", folder) as port,
        socket.create_connection((HOST, port), timeout=PATIENCE_S) as client,
    ):
        yield client

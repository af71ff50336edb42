"""A real nginx in front of Weir."""

import contextlib
import os
import shutil
import socket
import subprocess

from harness import HOST

CONFIG = """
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
  server {
    listen %s:%d;
    %s
  }
}
"""


@contextlib.contextmanager
def behind_nginx(location, folder):
    """Yields a connection to an nginx that has this `location` and otherwise its defaults."""
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    with socket.create_server((HOST, 0)) as listener:
        address = listener.getsockname()
        (folder / "nginx.conf").write_text(CONFIG % (*address, location))
        nginx = subprocess.Popen(
            [program, "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"],
            # nginx takes over the sockets named in NGINX, so no port has to be guessed.
            env={**os.environ, "NGINX": f"{listener.fileno()};"},
            pass_fds=[listener.fileno()],
        )
    try:
        with socket.create_connection(address, timeout=10) as client:
            yield client
    finally:
        nginx.terminate()
        nginx.wait(10)

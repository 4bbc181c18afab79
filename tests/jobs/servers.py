"""A git host and a package index on loopback, which the real git and pip talk to."""

import os
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        for start, (status, headers) in self.server.answers.items():
            if self.path.startswith(start):
                rest = self.path.removeprefix(start)
                return self.send(status, {name: value.format(rest=rest) for name, value in headers.items()})
        return self.serve()

    do_POST = do_GET

    def send(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class GitHandler(_Handler):
    def serve(self):
        path, _, query = self.path.partition("?")
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        command = ["git", "-c", "uploadpack.allowFilter=true", "http-backend"]
        answer = subprocess.run(command, input=request, env=environment, capture_output=True).stdout
        head, _, body = answer.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.send(int(headers.pop("Status", "200")[:3]), headers, body)


class IndexHandler(_Handler):
    def serve(self):
        area, name = self.path.strip("/").split("/")
        if area == "files":
            return self.send(200, {}, (self.server.folder / name).read_bytes())
        wheels = self.server.folder.glob(f"{name.replace('-', '_')}-*.whl")
        links = "".join(f'<a href="/files/{wheel.name}">{wheel.name}</a>' for wheel in wheels)
        return self.send(200 if links else 404, {"Content-Type": "text/html"}, links.encode())


@contextmanager
def serving(handler, folder, certificate=None):
    """Run a server. Its `answers` give the status and headers for all paths that start in some way."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.folder, server.answers, server.host = folder, {}, f"127.0.0.1:{server.server_port}"
        server.url = f"{'https' if certificate else 'http'}://{server.host}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def write_certificate(path):
    options = "-x509 -nodes -days 2 -newkey rsa:2048 -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    files = ["-out", path, "-keyout", path.with_suffix(".key")]
    subprocess.run(["openssl", "req", *options.split(), *files], check=True, capture_output=True)
    return path

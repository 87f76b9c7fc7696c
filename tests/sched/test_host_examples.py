"""The HTTP server and the push-style decoder, used as their users would."""

import contextlib
import http.client
import random
import re
import resource
import socket
import struct
import subprocess
import time
from pathlib import Path

import pytest

from harness import CLANG, EVERYTHING, ROOT, nostack, run

HELLO = b"HTTP/1.1 200 OK\r\nContent-Length: 13\r\n\r\nHello, world\n"


@pytest.fixture(scope="module")
def server_program(tmp_path_factory):
    program = tmp_path_factory.mktemp("http") / "server"
    nostack("cc", "-O2", ROOT / "examples/http/server.c", "-o", program)
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    return program


@pytest.fixture
def server(server_program):
    with subprocess.Popen([server_program, "0"], stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          text=True) as process:
        process.port, process.bytes = map(int, re.findall(r"\d+", process.stdout.readline()))
        yield process
        process.kill()


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=60)


def exchange(server, *pieces):
    with connect(server) as client:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for piece in pieces:
            client.sendall(piece)
        client.shutdown(socket.SHUT_WR)
        return client.makefile("rb").read()


def get_resident_bytes(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * resource.getpagesize()


def test_holds_ten_thousand_connections(server):
    before = get_resident_bytes(server)
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(connect(server)) for _ in range(10000)]
        # Every job is left waiting in the middle of a header before any is answered.
        for half in (b"GET / HTTP/1.1\r\nHo", b"st: here\r\n\r\n"):
            for client in clients:
                client.sendall(half)
        assert all(client.recv(100) == HELLO for client in clients)
        assert server.bytes < 1024
        assert get_resident_bytes(server) - before < 10000 * (server.bytes + 200)


def count_descriptors(process):
    return len(list(Path(f"/proc/{process.pid}/fd").iterdir()))


def count_mappings(process):
    return len(Path(f"/proc/{process.pid}/maps").read_text().splitlines())


def wait_until(condition, timeout=20):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def simulate_peer(client, rng):
    """A client's side of one connection. It yields wherever the other clients may go on."""
    depth = rng.choice([0, 2, 10, 100, 3000])
    start, end = b"GET /sum/" + b"(" * depth + b"7", b")" * depth + b" HTTP/1.1\r\n\r\n"
    client.sendall(start)
    yield
    kind = rng.choice(["reset", "half-close", "early half-close", "slow writer", "slow reader"])
    if kind == "reset":
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        return
    response_count = 1
    if kind == "slow writer":
        for offset in range(0, len(end), step := len(end) // 10):
            client.sendall(end[offset:offset + step])
            yield
    elif kind == "slow reader":
        response_count = 20
        client.sendall(end + b"GET /sum/7 HTTP/1.1\r\n\r\n" * (response_count - 1))
        yield from range(10)
    elif kind == "half-close":
        client.sendall(end)
    client.shutdown(socket.SHUT_WR)
    yield
    with client.makefile("rb") as stream:
        ending = b"\r\n\r\n400 Bad Request\n" if kind == "early half-close" else b"\r\n\r\n7\n"
        assert stream.read().count(ending) == response_count, kind


def run_peers(server, connection_count, rng):
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(connect(server)) for _ in range(connection_count)]
        peers = {client: simulate_peer(client, rng) for client in clients}
        while peers:
            for client, peer in list(peers.items()):
                if next(peer, "ended") == "ended":
                    del peers[client]
                    client.close()


def test_soak_returns_memory_mappings_and_descriptors(server):
    connection_count, seconds = (10000, 60) if EVERYTHING else (1000, 0)
    rng, deadline = random.Random(1), time.monotonic() + seconds
    # The first request opens the event loop, and pages the server's code in.
    with connect(server) as client:
        client.sendall(b"GET / HTTP/1.1\r\n\r\n")
        assert client.recv(100) == HELLO
        descriptor_count = count_descriptors(server) - 1
    mapping_count, resident_bytes = count_mappings(server), get_resident_bytes(server)
    for _ in range(20):
        run_peers(server, connection_count, rng)
        wait_until(lambda: count_descriptors(server) == descriptor_count)
        # The table of descriptors stays, at 40 bytes for each number that has been in use.
        wait_until(lambda: count_mappings(server) == mapping_count and get_resident_bytes(server)
                   < resident_bytes + 64 * connection_count + 200000)
        if time.monotonic() > deadline:
            break


def test_serves_a_standard_client(server):
    client = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    for method, path, body, status, text in [
            ("GET", "/sum/(1+2)+(3+(4+5))", None, 200, b"15\n"), ("HEAD", "/", None, 200, b""),
            ("POST", "/", b"x" * 300000, 501, b"501 Not Implemented\n"),
            ("GET", "/summit", None, 404, b"404 Not Found\n"),
            ("GET", "/sum/(1+", None, 400, b"400 Bad Request\n"),
            ("GET", "/sum/" + "9" * 30, None, 400, b"400 Bad Request\n")]:
        client.request(method, path, body, {"Cookie": "c" * (5000 if status == 200 else 1)})
        response = client.getresponse()
        assert (response.status, response.read()) == (status, text)
    client.close()


def test_requests_may_be_split_or_joined(server):
    request = b"GET / HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi"
    assert exchange(server, request * 40) == HELLO * 40
    assert exchange(server, *(bytes([byte]) for byte in request)) == HELLO
    assert exchange(server, b"GET / HTTP/1.0\n\n").count(b"Connection: close") == 1


def test_a_deeply_nested_request_fails_alone(server):
    with connect(server) as other_client:
        other_client.sendall(b"GET /sum/" + b"(" * 1000 + b"7")
        with connect(server) as client, pytest.raises(ConnectionError):
            client.sendall(b"GET /sum/")
            for _ in range(1000):
                client.sendall(b"(" * 1000000)
        assert "nests too deeply" in server.stderr.readline()
        other_client.sendall(b")" * 1000 + b" HTTP/1.1\r\n\r\n")
        assert other_client.recv(100).endswith(b"\r\n\r\n7\n")


def test_pushed_images_match_pulled_ones(tmp_path):
    run(CLANG, Path(__file__).parent / "make_images.c", "-lstb", "-o", tmp_path / "make")
    run(tmp_path / "make", cwd=tmp_path)
    nostack("cc", "-O1", ROOT / "examples/push-decoder/decode.c", "-lm", "-o", tmp_path / "decode")

    def decode(image, size):
        return subprocess.run([tmp_path / "decode", str(size)], input=image, capture_output=True)

    for kind in ["png", "jpg", "bmp", "tga"]:
        for size in [1, 7, 4096]:
            result = decode((tmp_path / f"image.{kind}").read_bytes(), size)
            assert result.stdout.split(b"ENDHDR\n", 1)[1] == (tmp_path / kind).read_bytes()
    result = decode((tmp_path / "image.png").read_bytes()[:500], 7)
    assert (result.returncode, result.stdout) == (1, b"") and b"decode: " in result.stderr

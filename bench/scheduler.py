"""How the scheduler scales, and the HTTP example beside a plain epoll loop."""

import contextlib
import math
import re
import resource
import socket
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from harness import BUILD, CLANG, NOSTACK, ROOT, run  # noqa: E402

SOURCES = ROOT / "bench" / "scheduler"
OUT = BUILD / "bench" / "scheduler"
JOBS = [100, 1000, 10000, 100000]
CONNECTIONS = 10000
REQUEST = b"GET / HTTP/1.1\r\nHost: localhost\r\nAccept: */*\r\n\r\n"


def scale():
    run(NOSTACK, "cc", "-O2", SOURCES / "scale.c", "-o", OUT / "scale")
    print(f"{'ns per operation, jobs:':24}" + "".join(f"{jobs:>9,}" for jobs in JOBS) +
          "  grows as jobs^x (a list: x = 1)")
    for workload in ["yield", "timers", "queues", "mutexes", "timeouts"]:
        times = [float(run(OUT / "scale", workload, jobs).stdout) for jobs in JOBS]
        power = math.log(times[-1] / times[0], JOBS[-1] / JOBS[0])
        print(f"{workload:24}" + "".join(f"{time:9.1f}" for time in times) + f"  x = {power:.2f}")


def read_process_field(process, file, field):
    return int(Path(f"/proc/{process.pid}/{file}").read_text().split()[field])


def send_requests(clients):
    for client in clients:
        client.sendall(REQUEST)
    assert all(client.recv(100).endswith(b"world\n") for client in clients)


def serve(program):
    """Returns the server's first line, resident bytes per connection and CPU ns per request."""
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(subprocess.Popen([program, "0"], stdout=subprocess.PIPE,
                                                      text=True))
        stack.callback(server.kill)
        greeting = server.stdout.readline()
        address = ("127.0.0.1", int(re.search(r"\d+", greeting)[0]))
        pages = read_process_field(server, "statm", 1)
        clients = [stack.enter_context(socket.create_connection(address))
                   for _ in range(CONNECTIONS)]
        send_requests(clients)
        pages = read_process_field(server, "statm", 1) - pages
        start, rounds = read_process_field(server, "schedstat", 0), 5
        for _ in range(rounds):
            send_requests(clients)
        time = (read_process_field(server, "schedstat", 0) - start) / rounds
        return greeting, pages * resource.getpagesize() / CONNECTIONS, time / CONNECTIONS


def http():
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
    run(NOSTACK, "cc", "-O2", ROOT / "examples/http/server.c", "-o", OUT / "example")
    run(CLANG, "-O2", SOURCES / "epoll_server.c", "-o", OUT / "epoll")
    rounds = [(serve(OUT / "example"), serve(OUT / "epoll")) for _ in range(3)]
    ours, plain = (min(results, key=lambda result: result[2]) for results in zip(*rounds))
    print(f"\nHTTP, {CONNECTIONS:,} connections; the example asks for {ours[0].split('with ')[1]}"
          f"{'':24}resident bytes each   CPU ns per request")
    for name, (_, size, time) in [("the example", ours), ("plain epoll loop", plain)]:
        print(f"{name:24}{size:19.0f}{time:21.0f}  ({time / plain[2]:.2f})")


if __name__ == "__main__":
    OUT.mkdir(parents=True, exist_ok=True)
    scale()
    http()

"""Breaks and mends small servers behind a real HAProxy, and times its verdicts."""

import asyncio
import random
import re
import socket
import time
from pathlib import Path
from typing import NamedTuple

INTERVAL_S = 2
TIMEOUT_S = 1
THRESHOLD = 2
SLOW_ANSWER_S = 1.5
FAULTS = ("exit", "hang", "slow")

SERVERS_FOR_A_FAULT = 75
ROUNDS = 2
LONGEST_S = 180


class Trial(NamedTuple):
    """Seconds from a fault to the ejection, and from its end to the readmission."""

    eject: float
    readmit: float


def bound_socket(port: int) -> socket.socket:
    bound = socket.socket()
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    bound.bind(("127.0.0.1", port))
    return bound


class Server:
    def __init__(self, fault: str) -> None:
        self.fault = fault
        # Keeps the port ours while nothing listens on it.
        self.reservation = bound_socket(0)
        self.port: int = self.reservation.getsockname()[1]
        self.is_sound = asyncio.Event()
        self.is_sound.set()
        self.is_admitted = True
        self.judged = asyncio.Condition()

    async def listen(self) -> None:
        self.listener = await asyncio.start_server(self.answer, sock=bound_socket(self.port))

    async def mend(self) -> None:
        self.is_sound.set()
        if self.fault == "exit":
            await self.listen()

    def fail(self) -> None:
        self.is_sound.clear()
        if self.fault == "exit":
            self.listener.close()

    async def answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            await reader.readuntil(b"\r\n\r\n")
            if self.fault == "hang":
                await self.is_sound.wait()
            elif self.fault == "slow" and not self.is_sound.is_set():
                await asyncio.sleep(SLOW_ANSWER_S)
            writer.write(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n")
        except (ConnectionError, asyncio.IncompleteReadError):
            pass  # HAProxy has given up on this probe.
        finally:
            writer.close()

    async def seconds_until(self, is_admitted: bool) -> float:
        start = time.monotonic()
        async with self.judged:
            await self.judged.wait_for(lambda: self.is_admitted == is_admitted)
        return time.monotonic() - start

    async def trials(self, rng: random.Random) -> list[Trial]:
        """Each pause spans whole periods of the probes, so that every phase is equally likely."""
        trials = []
        await asyncio.sleep(2 * INTERVAL_S)
        for _ in range(ROUNDS):
            await asyncio.sleep(rng.uniform(0, INTERVAL_S))
            self.fail()
            eject = await self.seconds_until(is_admitted=False)
            period = INTERVAL_S + (0 if self.fault == "exit" else TIMEOUT_S)
            await asyncio.sleep(rng.uniform(0, period))
            await self.mend()
            trials.append(Trial(eject, await self.seconds_until(is_admitted=True)))
        return trials


def configuration(servers: list[Server], folder: Path) -> str:
    check = f"check inter {INTERVAL_S}s rise {THRESHOLD} fall {THRESHOLD}"
    lines = [
        "global",
        "  nbthread 1",
        "  maxconn 100",
        "  log stdout format raw local0 notice",
        "listen web",
        "  mode http",
        "  log global",
        f"  bind unix@{folder}/unused.sock",
        "  option httpchk GET /health",
        *(f"  timeout {stage} {TIMEOUT_S}s" for stage in ("check", "connect", "client", "server")),
        *(f"  server {name} 127.0.0.1:{it.port} {check}" for name, it in enumerate(servers)),
    ]
    return "\n".join(lines) + "\n"


async def follow(log: asyncio.StreamReader, servers: list[Server], errors: Path) -> None:
    async for line in log:
        if verdict := re.match(rb"Server web/(\d+) is (UP|DOWN)", line):
            server = servers[int(verdict[1])]
            async with server.judged:
                server.is_admitted = verdict[2] == b"UP"
                server.judged.notify_all()
    raise RuntimeError(f"HAProxy has ended:\n{errors.read_text()}")


async def measure(haproxy: str, folder: Path) -> dict[str, list[Trial]]:
    servers = [Server(fault) for fault in FAULTS * SERVERS_FOR_A_FAULT]
    for server in servers:
        await server.listen()
    settings, errors = folder / "haproxy.cfg", folder / "haproxy.log"
    settings.write_text(configuration(servers, folder))
    with errors.open("w") as stderr:
        process = await asyncio.create_subprocess_exec(
            haproxy, "-db", "-f", settings, stdout=asyncio.subprocess.PIPE, stderr=stderr
        )
    assert process.stdout is not None
    trials: dict[str, list[Trial]] = {fault: [] for fault in FAULTS}
    try:
        async with asyncio.timeout(LONGEST_S), asyncio.TaskGroup() as tasks:
            follower = tasks.create_task(follow(process.stdout, servers, errors))
            each = [it.trials(random.Random(seed)) for seed, it in enumerate(servers)]
            for server, own in zip(servers, await asyncio.gather(*each), strict=True):
                trials[server.fault] += own
            follower.cancel()
    finally:
        if process.returncode is None:
            process.terminate()
        await process.wait()
    return trials

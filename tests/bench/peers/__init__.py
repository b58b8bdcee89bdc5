"""What the benchmarks share: timing a process, driving a game, and finding the peers."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
REPOSITORY = BENCH.parent.parent
BINARY = str(Path(sys.argv[1]).resolve())
os.environ.setdefault("XDG_RUNTIME_DIR", tempfile.gettempdir())


def show(name, value):
    print(f"{name} {value:.3g}" if value < 100 else f"{name} {value:.0f}", flush=True)


def is_there(program):
    found = shutil.which(program)
    if not found:
        print(f"{program} is not installed, and is left out", file=sys.stderr)
    return bool(found)


def timed(command, runs=3, answer=None, cwd=None, **env):
    """The best wall time in milliseconds, and the peak memory in MB."""
    best, peak = float("inf"), 0
    for _ in range(runs):
        began = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=cwd,
            env={**os.environ, **env},
            text=True,
        )
        printed = process.stdout.read().split()
        _, status, usage = os.wait4(process.pid, 0)
        best, peak = min(best, time.perf_counter() - began), usage.ru_maxrss / 1024
        if printed[-1:] != [str(answer)] if answer is not None else status:
            sys.exit(f"{command} answered {printed[-1:]} with the status {status}")
    return best * 1000, peak


@contextlib.contextmanager
def project(files):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text)
        yield folder


@contextlib.contextmanager
def playing(folder, *flags, **env):
    """Gives a function that sends a line to the game's console and returns the answer."""
    with subprocess.Popen(
        [BINARY, "run", folder, "--console", *flags],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, **env},
        text=True,
    ) as game:

        def ask(line):
            print(line, file=game.stdin, flush=True)
            answer = json.loads(game.stdout.readline())
            if not answer["ok"]:
                sys.exit(f"`{line}`: {answer['error']}")
            return answer

        ask.process = game.pid
        yield ask


def cpu_time(process):
    """The milliseconds that a game's main thread and its frame's helpers have run. The software adapter's do not count."""
    threads = Path(f"/proc/{process}/task").iterdir()
    own = [it for it in threads if it.name == str(process) or (it / "comm").read_text().startswith("frame")]
    return sum(int((it / "schedstat").read_text().split()[0]) for it in own) / 1e6


@contextlib.contextmanager
def display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


def bevy(*arguments):
    """The numbers that the Bevy program prints. It is built on first use, which takes long."""
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "lindwurm-bevy")
    subprocess.run(["cargo", "build", "--release", "--quiet", "--target-dir", cache], cwd=BENCH / "bevy", check=True)
    done = subprocess.run(
        [cache / "release/bevy-peer", *map(str, arguments)], capture_output=True, text=True, check=True
    )
    return [float(number) for number in done.stdout.split()]

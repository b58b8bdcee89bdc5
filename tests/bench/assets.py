"""A text mesh of a million triangles from its source and from the cooked cache, and a thousand sounds a tick."""

import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIDE = 708
TICKS = 600


def timed(folder, *arguments):
    began = time.perf_counter()
    environment = {**os.environ, "XDG_CACHE_HOME": str(folder / "cache"), "XDG_DATA_HOME": str(folder / "data")}
    subprocess.run([sys.argv[1], *map(str, arguments)], check=True, capture_output=True, env=environment)
    return time.perf_counter() - began


def write_hills(path):
    with path.open("w") as file:
        for z in range(SIDE + 1):
            for x in range(SIDE + 1):
                file.write(f"v {x / 10:.4f} {math.sin(x / 9) * math.cos(z / 7):.4f} {z / 10:.4f}\nvt {x / SIDE:.4f} {z / SIDE:.4f}\n")
        for a in (z * (SIDE + 1) + x + 1 for z in range(SIDE) for x in range(SIDE)):
            b = a + SIDE + 1
            file.write(f"f {a}/{a} {b}/{b} {b + 1}/{b + 1}\nf {a}/{a} {b + 1}/{b + 1} {a + 1}/{a + 1}\n")


def meshes(folder):
    path = folder / "hills.obj"
    write_hills(path)
    source = []
    for _ in range(3):
        for cooked in folder.glob("cache/**/*.cooked"):
            cooked.unlink()
        source.append(timed(folder, "inspect", path))
    cached = min(timed(folder, "inspect", path) for _ in range(5))
    print(f"an OBJ of {2 * SIDE * SIDE:,} triangles ({path.stat().st_size >> 20} MB), whole process: "
          f"{min(source) * 1000:.0f} ms from source, {cached * 1000:.0f} ms from the cache, {min(source) / cached:.1f} times faster")


def sounds(folder):
    game = folder / "din"
    game.mkdir()
    for plays in (0, 1, 1000):
        (game / "game.kdl").write_text(
            "Game { start a }\nSound bang { wave noise; seconds 1; max_voices 32 }\n"
            f'Scene a {{ on tick "for i in 0..{plays} {{ bang.play_at(vec3(i % 50, 0, 5)) }}" }}\n')
        run = lambda ticks: timed(folder, "run", game, "--headless", "--ticks", ticks, "--audio-out", folder / "mix.wav")
        seconds = min(run(TICKS) for _ in range(3)) - min(run(0) for _ in range(3))
        print(f"{plays} new sounds a tick, mixing included: {seconds / TICKS * 1000:.2f} ms a tick")


with tempfile.TemporaryDirectory() as scratch:
    meshes(Path(scratch))
    sounds(Path(scratch))

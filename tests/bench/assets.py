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
                file.write(
                    f"v {x / 10:.4f} {math.sin(x / 9) * math.cos(z / 7):.4f} {z / 10:.4f}\nvt {x / SIDE:.4f} {z / SIDE:.4f}\n"
                )
        for a in (z * (SIDE + 1) + x + 1 for z in range(SIDE) for x in range(SIDE)):
            b = a + SIDE + 1
            file.write(f"f {a}/{a} {b}/{b} {b + 1}/{b + 1}\nf {a}/{a} {b + 1}/{b + 1} {a + 1}/{a + 1}\n")


def meshes(folder):
    game = folder / "hills"
    game.mkdir()
    write_hills(game / "hills.obj")

    def least(mesh, is_cached):
        (game / "game.kdl").write_text(f"Game {{ start a }}\nScene a {{ Entity {{ Model {{ mesh {mesh} }} }} }}\n")
        times = []
        for _ in range(5):
            for cooked in () if is_cached else folder.glob("cache/**/*.cooked"):
                cooked.unlink()
            times.append(timed(folder, "check", game))
        return min(times) * 1000

    start_up = least("cube", True)
    source, cached = (least('"hills.obj"', is_cached) - start_up for is_cached in (False, True))
    print(
        f"an OBJ of {2 * SIDE * SIDE:,} triangles ({(game / 'hills.obj').stat().st_size >> 20} MB), less start-up: "
        f"{source:.0f} ms from source, {cached:.0f} ms from the cache, {source / cached:.1f} times faster"
    )


def sounds(folder):
    game = folder / "din"
    game.mkdir()
    for plays in (0, 1, 1000):
        (game / "game.kdl").write_text(
            "Game { start a }\nSound bang { wave noise; seconds 1; max_voices 32 }\n"
            f'Scene a {{ on tick "for i in 0..{plays} {{ bang.play_at(vec3(i % 50, 0, 5)) }}" }}\n'
        )
        run = lambda ticks: timed(
            folder, "run", game, "--headless", "--ticks", ticks, "--audio-out", folder / "mix.wav"
        )
        seconds = min(run(TICKS) for _ in range(3)) - min(run(0) for _ in range(3))
        print(f"{plays} new sounds a tick, mixing included: {seconds / TICKS * 1000:.2f} ms a tick")


with tempfile.TemporaryDirectory() as scratch:
    meshes(Path(scratch))
    sounds(Path(scratch))

"""Times awake bodies against bare rapier, a flight over a million streamed objects, and a restart against a first load."""

import json
import math
import random
import statistics
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from contextlib import contextmanager
from pathlib import Path

BINARY = Path(sys.argv[1]).resolve()
ROUNDS = 5


@contextmanager
def project(content):
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "game.kdl").write_text(content)
        yield Path(folder)


@contextmanager
def console(root):
    command = [BINARY, "run", root, "--headless", "--console"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as game:

        def ask(line):
            game.stdin.write(line + "\n")
            game.stdin.flush()
            answer = json.loads(game.stdout.readline())
            assert answer["ok"], answer
            return answer

        ask.pid = game.pid
        yield ask


def megabytes(pid):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024


def bodies():
    """The same scene as in engine/simulation/physics/examples/bare_physics.rs."""
    example = BINARY.parent / "examples" / "bare_physics"
    if BINARY.parent.name == "release":
        subprocess.run(["cargo", "build", "-q", "--release", "--workspace", "--example", "bare_physics"], check=True)
    walls = "".join(
        f"Entity {{ position {at}; Collider {{ size 30 }} }}\n"
        for at in ["0 -15 0", "30 14 0", "-30 14 0", "0 14 30", "0 14 -30"]
    )
    things = "".join(
        f"Entity {{ position {n % 20 * 1.3 - 12.4:.1f} {n // 400 * 1.3 + 1:.1f} {n // 20 % 20 * 1.3 - 12.4:.1f}; "
        f"Collider {{ shape {'box' if n % 2 else 'sphere'} }}; Body {{ restitution 0.9; velocity {n % 7 - 3} 0 {n % 5 - 2} }} }}\n"
        for n in range(2000)
    )
    bare, whole = [], []
    with project(f"Game {{ start pit }}\nScene pit {{\n{walls}{things}}}\n") as root:
        for _ in range(ROUNDS):
            bare.append(float(subprocess.check_output([example])))
            with console(root) as ask:
                whole.append(statistics.median(ask("time 240")["ms"][30:]))
                awake = ask("eval all(Body).count(|body| body.velocity != vec3(0))")["value"]
    print(
        f"{awake:,} awake bodies: a tick {min(whole):.2f} ms, a bare rapier step {min(bare):.2f} ms, "
        f"{min(whole) / min(bare):.2f} times"
    )


def walkers():
    """Twenty characters on one box, and on a mesh of bevelled flagstones with 18 triangles each."""
    mesh = []
    for x, z in ((x, z) for x in range(-30, 30) for z in range(-30, 30)):
        inner = (1, 2)
        mesh += [
            f"v {x + (0, 0.06, 0.94, 1)[i]} {0 if i in inner and j in inner else -0.04} {z + (0, 0.06, 0.94, 1)[j]}"
            for i in range(4)
            for j in range(4)
        ]
        mesh += [f"f {n - 16} {n - 15} {n - 11} {n - 12}" for n in (0, 1, 2, 4, 5, 6, 8, 9, 10)]
    crowd = "".join(f"Walker {{ position {n % 5 * 9 - 18} 1.1 {n // 5 * 9 - 14} }}\n" for n in range(20))
    times = []
    for floor in [
        "position 0 -0.5 0; Collider { size 60 1 60 }",
        'Model { mesh "floor.obj" }; Collider { shape mesh }',
    ]:
        with project(f"""Game {{ start s }}
            class Walker extends=Entity {{
                Collider {{ shape capsule; size 1 2 1; radius 0.4 }}; Character
                on tick "character.direction = vec3(sin(game.tick_count), 0, cos(game.tick_count))"
            }}
            Scene s {{ Entity {{ {floor} }}\n{crowd} }}""") as root:
            (root / "floor.obj").write_text("\n".join(mesh))
            with console(root) as ask:
                times.append(min(statistics.median(ask("time 360")["ms"]) for _ in range(ROUNDS)))
    print(
        f"20 walkers: a tick {times[0]:.3f} ms on a box, {times[1]:.3f} ms on flagstones, {times[1] / times[0]:.1f} times"
    )


def streaming():
    """71 by 71 chunks of 200 objects, flown over from corner to corner at 100 m/s, with 200 things that tick."""
    dice = random.Random(1)
    parts = "".join(
        f"{'Rock' if n < 10 else 'Bush'} {{ position {dice.uniform(-25, 25):.1f} 0 {dice.uniform(-25, 25):.1f} }}\n"
        for n in range(95)
    )
    rows = "".join(f"- {'B' * 71}\n" for _ in range(71))
    content = f"""Game {{ start world; loading_budget 40 }}
class Bush extends=Entity {{ Model }}
class Rock extends=Bush {{ Collider }}
class Block extends=Chunk {{ load_distance 250\n{parts}}}
class Bird extends=Entity {{ Model; on tick "rotate(vec3(0, 1, 0), 90 * dt); position += forward() * dt" }}
Scene world {{
    on start "for _ in 0..200 {{ spawn(Bird, parent: plane) }}"
    Entity plane {{ position 250 20 250; ChunkLoader; on tick "position += vec3(70.7, 0, 70.7) * dt" }}
    TileMap {{ cell_size 50; legend {{ B Block }}; rows {{\n{rows}}} }}
}}
"""
    runs, memory = [], []
    with project(content) as root:
        for _ in range(ROUNDS):
            with console(root) as ask:
                ask("time 300")
                memory, ticks = [megabytes(ask.pid)], []
                for _ in range(4):
                    ticks += ask("time 560")["ms"]
                    memory.append(megabytes(ask.pid))
                runs.append(ticks)
                visited = ask("eval all(Block).count(|block| block.visits > 0)")["value"]
    # Every run does the same work in the same tick, so the least of them is that tick without the machine's noise.
    ticks = [min(same) for same in zip(*runs)]
    median = statistics.median(ticks)
    print(
        f"{71 * 71 * 200:,} streamed objects, {visited * 200:,} of them passed: median tick {median:.3f} ms, longest "
        f"{max(ticks):.3f} ms ({max(ticks) / median:.1f} times; {sum(tick > 3 * median for tick in ticks)} of "
        f"{len(ticks):,} over 3); memory {', '.join(f'{size:.0f}' for size in memory)} MB"
    )


def png(side, seed):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    dice = random.Random(seed)
    rows = b"".join(b"\0" + bytes(byte & 0xE0 for byte in dice.randbytes(side * 3)) for _ in range(side))
    head = struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", head) + chunk(b"IDAT", zlib.compress(rows, 1)) + chunk(b"IEND", b"")


def obj(side, seed):
    points = [
        f"v {x / 10} {math.sin(x / 7 + seed) * math.cos(z / 9):.3f} {z / 10}" for z in range(side) for x in range(side)
    ]
    faces = [f"f {n} {n + side} {n + side + 1} {n + 1}" for n in range(1, side * (side - 1)) if n % side]
    return "\n".join(points + faces) + "\n"


def restart():
    """Eight meshes of 20,000 triangles that collide, eight pictures, a terrain and 500 props, each up to its first picture."""
    rocks = "".join(
        f'Entity {{ position {n * 12} 0 -30; Model {{ mesh "{n}.obj"; material m{n} }}; Collider {{ shape mesh }} }}\n'
        for n in range(8)
    )
    materials = "".join(f'Material m{n} {{ diffuse_map "{n}.png" }}\n' for n in range(8))
    props = "".join(f"Entity {{ position {n % 25 * 2} 20 {n // 25 * 2}; Model; Collider; Body }}\n" for n in range(500))
    content = (
        f'Game {{ start menu }}\n{materials}Scene menu {{ Camera; Entity {{ position 0 0 -3; Model; on click "load(arena)" }} }}\n'
        f"Scene arena {{\nCamera {{ position 0 20 0; far 2 }}\nTerrain {{ size 500 500; resolution 512 }}\n{rocks}{props}}}\n"
    )
    with project(content) as root, tempfile.TemporaryDirectory() as outside:
        for n in range(8):
            (root / f"{n}.obj").write_text(obj(101, n))
            (root / f"{n}.png").write_bytes(png(1024, n))

        def timed(ask, line):
            began = time.perf_counter()
            ask(line)
            ask("time 2")
            ask(f"screenshot {outside}/picture.png")
            return (time.perf_counter() - began) * 1000

        first, again = [], []
        for _ in range(ROUNDS):
            with console(root) as ask:
                timed(ask, "step 1")
                first.append(timed(ask, "do load(arena)"))
                again.append(timed(ask, "do load(arena)"))
    print(
        f"a scene's first load {min(first):.0f} ms, its restart {min(again):.0f} ms, {min(first) / min(again):.1f} times as fast"
    )


for measure in (bodies, walkers, streaming, restart):
    if len(sys.argv) == 2 or measure.__name__ in sys.argv[2:]:
        measure()

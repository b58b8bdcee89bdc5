"""Translucent sprites of seven textures: the draw calls of 3,000, and preparing 100,000 that move, beside Bevy."""

import statistics
import struct
import zlib
from pathlib import Path

from peers import bevy, cpu_time, playing, project, show

TEXTURES = 7


def png(shade):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = (b"\0" + bytes([shade, 200, 90, 160]) * 2) * 2
    header = struct.pack(">2I5B", 2, 2, 8, 6, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def game(count):
    """The same as `sprites` in the Bevy program: each at a depth of its own, with the textures in turn."""
    names = [f"leaf_{n}" for n in range(TEXTURES)]
    return (
        "".join(f'Texture {name} {{ file "{name}.png" }}\n' for name in names)
        + f"""Game {{ start air }}
class Leaf extends=Entity {{ Sprite {{ size 2 2 }}; on tick "position.x += 3 * dt" }}
Scene air {{
    Camera {{ position 0 0 200; projection orthographic; height 720 }}
    on start \"""
        for n in 0..{count} {{
            let leaf = spawn(Leaf, position: vec3(n % 400 * 3 - 600, n div 400 * 2 - 250, n * 7919 % 100003 / 1000))
            leaf.sprite.texture = [{", ".join(names)}][n % {TEXTURES}]
        }}
        \"""
}}"""
    )


for count in (3000, 100_000):
    with project({"game.kdl": game(count)}) as folder:
        for n in range(TEXTURES):
            Path(folder, f"leaf_{n}.png").write_bytes(png(30 * n))
        with playing(folder, "--headless", "--size", "1280x720", "--quality", "low") as ask:
            times = []
            for _ in range(20):
                before = cpu_time(ask.process)
                ask("time 1")
                draws = ask("frame")["draw_calls"]
                times.append(cpu_time(ask.process) - before)
    ours = statistics.median(times[7:])
    show(f"sprites.{count}.draws", draws)
    show(f"sprites.{count}.lindwurm_ms", ours)
theirs = bevy("sprites", 100_000)[0]
show("sprites.100000.bevy_ms", theirs)
show("sprites.100000.times_faster_than_bevy", theirs / ours)

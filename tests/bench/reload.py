"""Times edits to a running game, from the file's rename until the game answers with the new value."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from peers import timed

CRATES_A_FILE = 100
EDITS = 21


def write_world(root, blocks):
    (root / "crate.kdl").write_text(
        "class Crate extends=Entity {\n    field spin float\n    field weight int default=0\n    Model { mesh cube }\n"
        '    on tick "rotate(vec3(0, 1, 0), spin * dt)"\n    script "fn answer() -> int { return 0 }"\n}\n'
    )
    parts = "".join(f"    Block{block} block{block}\n" for block in range(blocks))
    (root / "game.kdl").write_text(f"Game {{ start world }}\nScene world {{\n{parts}}}\n")
    for block in range(blocks):
        crates = "".join(
            f"    Crate crate{n} {{ position {n} {block} 0.5; spin {n}.5 }}\n" for n in range(CRATES_A_FILE)
        )
        (root / f"block{block}.kdl").write_text(
            f"class Block{block} extends=Entity {{\n{crates}    Crate probe {{ spin 0 }}\n}}\n"
        )


def ask(game, line):
    game.stdin.write(line + "\n")
    game.stdin.flush()
    return json.loads(game.stdout.readline())


def median_delay(game, path, pattern, expression, inserted=""):
    delays = []
    for value in range(1, EDITS + 1):
        draft = path.with_name(".draft")
        draft.write_text(path.read_text().replace(pattern % (value - 1), inserted.format(value) + pattern % value))
        began = time.perf_counter()
        draft.replace(path)
        while ask(game, f"eval {expression}").get("value") != value:
            if time.perf_counter() > began + 30:
                sys.exit(f"`{expression}` never became {value}")
            time.sleep(0.0001)
        delays.append((time.perf_counter() - began) * 1000)
        time.sleep(0.05)
    return statistics.median(delays)


def measure(binary, blocks):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        write_world(root, blocks)
        command = [binary, "run", root, "--headless", "--console"]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as game:
            ask(game, "step 1")
            return {
                "one object's value": median_delay(game, root / "block7.kdl", "probe { spin %d }", "block7.probe.spin"),
                "the shared class's code": median_delay(
                    game, root / "crate.kdl", "return %d ", "block7.probe.answer()"
                ),
                "the shared class's default": median_delay(
                    game, root / "crate.kdl", "default=%d\n", "block7.probe.weight"
                ),
            }


def measure_one_file(binary):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "game.kdl")
        lines = [f"    Entity e{n} {{ position {n} 0 0; Model }}\n" for n in range(10_000)]
        lines[5000] = "    Entity probe { position 0 0 7 }\n    // 0 added\n"
        path.write_text(f"Game {{ start world }}\nScene world {{\n{''.join(lines)}}}\n")
        cold = timed([binary, "check", folder], 5)[0]
        command = [binary, "run", folder, "--headless", "--console"]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as game:
            ask(game, "step 1")
            value = median_delay(game, path, "position 0 %d 7", "probe.position.y")
            added = median_delay(game, path, "// %d added", "count(Entity) - 10000", "Entity new{} {{ Model }}\n    ")
            print(
                f"10,000 entities in one file: a cold check {cold:.0f} ms, a value {value:.1f} ms, a new entity {added:.1f} ms"
            )


measure_one_file(sys.argv[1])
sizes = {blocks: measure(sys.argv[1], blocks) for blocks in (10, 1000, 10_000)}
print(f"{'median ms, editing':28}" + "".join(f"{blocks:>10,} files" for blocks in sizes))
for edit in sizes[10]:
    print(f"{edit:28}" + "".join(f"{delays[edit]:16.2f}" for delays in sizes.values()))

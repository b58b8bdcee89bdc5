"""Times what the interface adds to a frame and a tick: a HUD that stands still or changes, and short and long lists."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FRAMES = 300
ROWS = "".join(
    f'Row {{ Label {{ text "Ability {n}"; grow 1 }}; ProgressBar {{ size 120 14; value 0.{n % 9 + 1} }} }}\n'
    for n in range(12)
)
HUD = "Column { %s Label { bind text \"'Score {%s}'\" } }"
LIST = """field names list<string>
on start "names = range(0, %d).map(|n| 'Player {n}')"
Panel { List { visible_rows 12; bind count "names.len()"; on tick "scroll = (scroll + %d) %% (count - 11)"
    ListItem { bind text "names[index]"; Label { bind text "'{index * 7}'" } } } }"""
CASES = {
    "HUD of 62 views, unchanged": HUD % (ROWS, "7"),
    "the same, with a new score each tick": HUD % (ROWS, "game.tick_count"),
    "list of 12 rows": LIST % (12, 0),
    "list of 10,000 rows, 12 in sight": LIST % (10_000, 0),
    "the same, scrolling a row each tick": LIST % (10_000, 1),
}


def ask(game, line):
    game.stdin.write(line + "\n")
    game.stdin.flush()
    return json.loads(game.stdout.readline())


def measure(binary, scene):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "game.kdl").write_text(f"Game {{ start stage }}\nScene stage {{\n{scene}\n}}\n")
        command = [binary, "run", folder, "--headless", "--console", "--size", "1920x1080"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as game:
            first = ask(game, "views")
            frames = [ask(game, "step 1") and ask(game, "views") for _ in range(FRAMES)]
            began = time.perf_counter()
            ask(game, "step 2000")
            tick = (time.perf_counter() - began) / 2000
    work = [(frames[-1][kind] - first[kind]) / FRAMES for kind in ("layouts", "shapings")]
    return statistics.median(frame["seconds"] for frame in frames) * 1e6, tick * 1e6, *work


print(f"{'views, at 1920x1080':38} {'us a frame':>10} {'us a tick':>10} {'layouts':>8} {'shapings':>9}")
for name, scene in CASES.items():
    print("{:38} {:10.0f} {:10.1f} {:8.2f} {:9.2f}".format(name, *measure(sys.argv[1], scene)))

"""Setting a cell and describing a screen of a small and a large tile layer, beside Godot; and reading a large map."""

import statistics
import subprocess
from pathlib import Path

from peers import BINARY, REPOSITORY, is_there, playing, project, show, timed

CHANGES = 1000
GAME = """Game { start s }
class Map from="map.tmx" { ground.solid %s }
Scene s {
    field changes int
    Camera { position 32 -32 5; projection orthographic; height 30 }
    Map map
    on tick "for i in 0..changes { map.ground.set_tile(ivec2(20 + i %% 25, 20 + i div 25), 1 + (game.tick_count + i) %% 2) }"
}
"""
MAP = """<map orientation="orthogonal" tilewidth="4" tileheight="4">
<tileset firstgid="1" tilewidth="4" tileheight="4"><image source="tiles.png"/></tileset>
<layer id="1" name="ground" width="{0}" height="{0}"><data encoding="csv">{1}</data></layer>
</map>"""
GODOT = """extends SceneTree
func _init():
    var map = TileMap.new()
    get_root().add_child(map)
    for y in 1000:
        for x in 1000:
            map.set_cell(x, y, 0)
    map.update_dirty_quadrants()
    var began = OS.get_ticks_usec()
    for tick in 100:
        for i in 1000:
            map.set_cell(20 + i % 25, 20 + i / 25, (tick + i) % 2)
        map.update_dirty_quadrants()
    print((OS.get_ticks_usec() - began) / 100000.0)
    quit()
"""

picture = min((REPOSITORY / "content").rglob("*.png"), key=lambda file: file.stat().st_size).read_bytes()
for side in (64, 1000):
    tiles = ",".join("2" if cell // side % 8 == 0 else "1" for cell in range(side * side))
    for kind, solid in (("plain", ""), ("solid", "2")):
        with project({"game.kdl": GAME % solid, "map.tmx": MAP.format(side, tiles)}) as folder:
            Path(folder, "tiles.png").write_bytes(picture)
            show(f"tiles.{side}.{kind}.load_ms", timed([BINARY, "run", folder, "--headless", "--ticks", 1])[0])
            with playing(folder, "--headless", "--size", "16x16") as ask:
                show(
                    f"tiles.{side}.{kind}.describe_ms",
                    statistics.median(ask("frame")["describe_ms"] for _ in range(20)),
                )
                for changes in (1, CHANGES):
                    ask(f"do s.changes = {changes}")
                    show(
                        f"tiles.{side}.{kind}.tick_with_{changes}_changes_us",
                        1000 * statistics.median(ask("time 60")["ms"]),
                    )
if is_there("godot3-server"):
    with project({"main.gd": GODOT}) as folder:
        done = subprocess.run(
            ["godot3-server", "-s", "main.gd"], cwd=folder, capture_output=True, text=True, check=True
        )
        show(f"tiles.1000.godot.tick_with_{CHANGES}_changes_us", CHANGES * float(done.stdout.split()[-1]))

"""3,000 enemies that chase the player and keep apart: with `nearby`, and with a spatial hash in script."""

import statistics

from peers import playing, project, show

GAME = '''Game { start field }
class Enemy extends=Entity {
    field prey Entity
    on tick """
        var push = (prey.position - position).normalized()
        %s
        position += push.limit_length(1) * 3 * dt
        """
}
Scene field {
    field cells "map<ivec2, list<Enemy>>"
    Entity player
    on start "for _ in 0..3000 { spawn(Enemy, prey: player, position: vec3(random(-40, 40), 0, random(-40, 40))) }"
    %s
}
'''
AVOID = "if other != self { push += (position - other.position).normalized() }"
WAYS = {
    "nearby": (f"for other in nearby(Enemy, position, 1) {{ {AVOID} }}", ""),
    "hash_in_script": (
        (
            "for x in -1..=1 { for z in -1..=1 { for other in field.cells.get(ivec2(position.xz) + ivec2(x, z)) ?? [] { "
            f"if distance(position, other.position) <= 1 {{ {AVOID} }} }} }} }}"
        ),
        (
            'on tick "cells = {}; for enemy in all(Enemy) { let cell = ivec2(enemy.position.xz); '
            'if cell in cells { cells[cell].push(enemy) } else { cells[cell] = [enemy] } }"'
        ),
    ),
}

for name, way, mode in [
    ("nearby", "nearby", ""),
    ("hash_in_script", "hash_in_script", ""),
    ("hash_interpreted", "hash_in_script", "interpreted"),
]:
    with project({"game.kdl": GAME % WAYS[way]}) as folder, playing(folder, "--headless", LINDWURM_SCRIPTS=mode) as ask:
        for when, ticks in (("spread", 30), ("crowded", 600)):
            ask(f"step {ticks}")
            show(f"crowd.{name}.{when}_ms", statistics.median(ask("time 60")["ms"]))

"""What waiting code costs: asleep, and going on in every tick."""

import statistics

from peers import playing, project, show

GAME = """Game { start hall }
class Sleeper extends=Entity { on start "await wait(1000)" }
class Walker extends=Entity { on start "while true { await wait(0); position.x += 1 }" }
Scene hall
"""

for kind, count in [("Sleeper", 0), ("Sleeper", 100_000), ("Walker", 10_000), ("Walker", 100_000)]:
    with project({"game.kdl": GAME}) as folder, playing(folder, "--headless") as ask:
        ask(f"do for _ in 0..{count} {{ spawn({kind}) }}")
        show(f"tasks.{count}_{kind.lower()}s.tick_us", 1000 * statistics.median(ask("time 200")["ms"]))

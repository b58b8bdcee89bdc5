"""What a tick and a frame of each game's play take at low quality, at 960 by 540."""

import statistics

from peers import REPOSITORY, playing, show

SCENES = {
    "starter": "meadow",
    "elemental": "isle",
    "airplane": "race",
    "chess": "playing",
    "platformer": "meadow",
    "towers": "battle",
    "lantern": "island",
    "deepdeck": "overworld",
}

for game, scene in SCENES.items():
    with playing(REPOSITORY / "content" / game, "--headless", "--quality", "low", "--scene", scene) as ask:
        ask("step 240")
        show(f"{game}.tick_ms", statistics.median(ask("time 60")["ms"]))
        show(f"{game}.frame_ms", statistics.median(ask("frame")["total_ms"] for _ in range(25)))

"""500 animated characters: the CPU time of a tick and a frame, beside Bevy. CHARACTER may name another glTF file."""

import json
import os
import shutil
import statistics
import struct
from pathlib import Path

from peers import BENCH, bevy, cpu_time, playing, project, show

COUNT = 500
FILE = Path(os.environ.get("CHARACTER", BENCH / "../../content/examples/skeletons/walker.glb")).resolve()

data = FILE.read_bytes()
clips = [clip["name"] for clip in json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])["animations"]]
clip = next(number for number, name in enumerate(clips) if "run" in name.lower())

# The same as `characters` in the Bevy program: the file's whole scene, each at a time of its own, with one shadow cascade.
GAME = f"""Game {{ start field }}
class Runner from="runner.glb" {{ animator.clip "{clips[clip]}" }}
Scene field {{
    Camera {{ position 0 35 45; LookAt }}
    DirectionalLight {{ shadow_distance 120 }}
    on start \"""
        for n in 0..{COUNT} {{
            spawn(Runner, position: vec3(n % 25 * 2 - 24, 0, n div 25 * 2 - 19)).animator.speed = 1 + n / 1000
        }}
        \"""
}}"""

with project({"game.kdl": GAME}) as folder:
    shutil.copy(FILE, Path(folder, "runner.glb"))
    with playing(folder, "--headless", "--size", "1280x720", "--quality", "low") as ask:
        times = []
        for _ in range(20):
            before = cpu_time(ask.process)
            ask("time 1")
            draws = ask("frame")["draw_calls"]
            times.append(cpu_time(ask.process) - before)
ours = statistics.median(times[7:])
show("characters.draws", draws)
show("characters.lindwurm_ms", ours)
theirs = bevy("characters", COUNT, FILE, clip)[0]
show("characters.bevy_ms", theirs)
show("characters.share_of_bevy", ours / theirs)

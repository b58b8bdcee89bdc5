"""Five workloads in Lindwurm's script and in its peers, each with its start-up taken off."""

import statistics
import sys

from peers import BENCH, BINARY, is_there, project, show, timed

ANSWERS = {"nothing": 0, "calls": 9227465, "floats": 13707303, "lists": 664579, "structs": 49084, "maps": 5402}
FOLDER = BENCH / "workloads"
RUNNERS = {
    "lindwurm": lambda work: [BINARY, "run", FOLDER, "--headless", "--print", f"{work}()"],
    "luajit": lambda work: ["luajit", FOLDER / "workloads.lua", work],
    "lua": lambda work: ["lua5.4", FOLDER / "workloads.lua", work],
    "python": lambda work: [sys.executable, FOLDER / "workloads.py", work],
    "godot": lambda work: ["godot3-server", "-s", "workloads.gd"],
}

means = {}
with project({"workloads.gd": (FOLDER / "workloads.gd").read_text()}) as scratch:
    for name, command in RUNNERS.items():
        if is_there(command("")[0]):
            runs = 1 if name == "godot" else 3
            times = {work: timed(command(work), runs, answer, scratch, WORKLOAD=work)[0] for work, answer in ANSWERS.items()}
            start_up = times.pop("nothing")
            for work, taken in times.items():
                show(f"script.{work}.{name}_ms", taken - start_up)
            means[name] = statistics.geometric_mean(max(taken - start_up, 0.1) for taken in times.values())
            show(f"script.geomean.{name}_ms", means[name])
for peer in list(means)[1:]:
    show(f"script.times_faster_than_{peer}", means[peer] / means["lindwurm"])

"""Five classic programs and six as games have them, in Lindwurm's script and in its peers, with start-up taken off."""

import statistics
import subprocess
import sys

from peers import BENCH, BINARY, is_there, project, show, timed

CLASSIC = {"calls": 9227465, "floats": 13707303, "lists": 664579, "structs": 49084, "maps": 5402}
GAMES = {
    "grids": 1046,
    "searches": 414049630,
    "methods": 485100,
    "sorting": 526026,
    "strings": 90104,
    "vectors": 348000,
}
FOLDER = BENCH / "workloads"


def lindwurm(work):
    return [BINARY, "run", FOLDER, "--headless", "--print", f"{work}()"]


def lua(program, file):
    return lambda work: [program, FOLDER / file, work]


def compare(title, answers, runners, scratch):
    means, results = {}, {}
    for name, command in runners.items():
        if not is_there(command("")[0]):
            continue
        runs, mode = 1 if name == "godot" else 5, "interpreted" if name == "interpreter" else ""
        times = {
            work: timed(command(work), runs, answer, scratch, WORKLOAD=work, LINDWURM_SCRIPTS=mode)[0]
            for work, answer in {"nothing": 0, **answers}.items()
        }
        start_up = times.pop("nothing")
        for work, taken in times.items():
            show(f"script.{work}.{name}_ms", taken - start_up)
        results[name] = {work: taken - start_up for work, taken in times.items()}
        means[name] = statistics.geometric_mean(max(taken - start_up, 0.1) for taken in times.values())
        show(f"script.{title}.{name}_ms", means[name])
    for work, taken in results.get("luajit", {}).items():
        show(f"script.{work}.times_faster_than_luajit", taken / results["lindwurm"][work])
    for peer in list(means)[1:]:
        show(f"script.{title}.times_faster_than_{peer}", means[peer] / means["lindwurm"])


with project({"workloads.gd": (FOLDER / "workloads.gd").read_text()}) as folder:
    own = {"lindwurm": lindwurm, "interpreter": lindwurm}
    subprocess.run(
        ["rustc", "--edition=2024", "-Copt-level=3", FOLDER / "workloads.rs", "--out-dir", folder], check=True
    )
    others = {
        "rust": lambda work: [f"{folder}/workloads", work],
        "python": lambda work: [sys.executable, FOLDER / "workloads.py", work],
        "godot": lambda work: ["godot3-server", "-s", "workloads.gd"],
    }
    compare(
        "classic",
        CLASSIC,
        {**own, "luajit": lua("luajit", "workloads.lua"), "lua": lua("lua5.4", "workloads.lua"), **others},
        folder,
    )
    compare("games", GAMES, {**own, "luajit": lua("luajit", "games.lua"), "lua": lua("lua5.4", "games.lua")}, folder)

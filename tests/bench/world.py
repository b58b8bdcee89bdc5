"""A world of 101,000 scripted objects in 1,000 files, beside Godot and Bevy; and one ten times as large."""

import statistics

from peers import BINARY, bevy, crates, is_there, playing, project, show, timed


def figures(idle, busy, ticks):
    return {"load_ms": idle[0], "tick_ms": (busy[0] - idle[0]) / ticks, "memory_mb": busy[1]}


def lindwurm(blocks, ticks, runs):
    with project(crates.lindwurm_files(blocks)) as folder:
        command = [BINARY, "run", folder, "--headless", "--print", "count(Crate)", "--ticks"]
        return figures(*(timed([*command, count], runs, blocks * 101) for count in (0, ticks)), ticks)


def godot(blocks):
    with project(crates.godot_files(blocks)) as folder:
        command = ["godot3-server", "--fixed-fps", 60, "-s", "main.gd"]
        return figures(*(timed(command, 2, blocks * 101, folder, TICKS=str(count)) for count in (0, 60)), 60)


ours = lindwurm(1000, 300, 3)
for what, value in ours.items():
    show(f"world.lindwurm.{what}", value)
for what, value in godot(1000).items() if is_there("godot3-server") else ():
    show(f"world.godot.{what}", value)
    show(f"world.{what.split('_')[0]}.times_better_than_godot", value / ours[what])
with project(crates.lindwurm_files(1000)) as folder, playing(folder, "--headless", "--size", "16x16") as ask:
    # Describing a frame is where matrices are made. It reads every Model's fields as well.
    ask("do first(Camera)?.despawn()")
    both = [ask("time 1")["ms"][0] + ask("frame")["describe_ms"] for _ in range(30)]
    show("world.lindwurm.tick_with_matrices_ms", statistics.median(both))
show("world.bevy.tick_with_matrices_ms", bevy("tick", 1000)[0])
for what, value in lindwurm(10_000, 100, 2).items():
    show(f"world.{what.split('_')[0]}.growth_at_ten_times", value / ours[what])

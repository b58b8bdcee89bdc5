"""Baking a navigation mesh of 100 by 100 m with 400 pillars, and 500 agents that cross it, beside Godot."""

import statistics
import subprocess
import time

from peers import is_there, playing, project, show

AGENTS = 500
GAME = f"""Game {{ start yard }}
class Pillar extends=Entity {{ scale 1.5 3 1.5; Collider }}
class Walker extends=Entity {{ Collider {{ shape capsule; radius 0.4; size 1 1.8 1 }}; Character; NavAgent }}
Scene yard {{
    field ways NavMesh?
    Entity {{ position 0 -0.5 0; scale 100 1 100; Collider }}
    Pillar door {{ position 0 1.5 0 }}
    on start "for n in 0..400 {{ spawn(Pillar, position: vec3(n % 20 * 4.5 - 43 + n % 7 * 0.2, 1.5, n div 20 * 4.5 - 43)) }}"
    script \"""
        fn place(n: int) -> vec3 {{ vec3(n % 100 * 0.96 - 48, 0.9, n div 100 * 0.9 - 49) }}
        fn cross() {{ for n in 0..{AGENTS} {{ ways?.find_path(place(n), -place(n)) }} }}
        fn touch_all() {{ for n in 0..400 {{ ways?.nearest_point(vec3(n % 20 * 5 - 48, 0, n div 20 * 5 - 48)) }} }}
        fn gather() {{ for n in 0..{AGENTS} {{ spawn(Walker, position: place(n)).nav_agent.destination = -place(n) }} }}
        \"""
}}"""

# Godot 3.2 has neither tiles nor avoidance, and bakes only in its editor's build.
GODOT = f"""tool
extends SceneTree
func block(parent, at, size):
	var body = MeshInstance.new()
	body.mesh = CubeMesh.new()
	body.scale = size / 2
	body.translation = at
	parent.add_child(body)
func _init():
	yield(self, "idle_frame")
	var navigation = Navigation.new()
	root.add_child(navigation)
	block(navigation, Vector3(0, -0.5, 0), Vector3(100, 1, 100))
	for n in 400:
		block(navigation, Vector3(n % 20 * 4.5 - 43 + n % 7 * 0.2, 1.5, n / 20 * 4.5 - 43), Vector3(1.5, 3, 1.5))
	var mesh = NavigationMesh.new()
	mesh.set("cell/size", 0.125)
	mesh.set("agent/radius", 0.5)
	var began = OS.get_ticks_usec()
	Engine.get_singleton("NavigationMeshGenerator").bake(mesh, navigation)
	print("bake ", (OS.get_ticks_usec() - began) / 1000.0)
	navigation.navmesh_add(mesh, Transform())
	began = OS.get_ticks_usec()
	var found = 0
	for n in {AGENTS}:
		var place = Vector3(n % 100 * 0.96 - 48, 0.9, n / 100 * 0.9 - 49)
		found += int(navigation.get_simple_path(place, -place).size() >= 2)
	print("found ", found, " polygons ", mesh.get_polygon_count())
	if found == {AGENTS}:
		print("paths ", (OS.get_ticks_usec() - began) / 1000.0)
	quit()
"""

with project({"game.kdl": GAME}) as folder, playing(folder, "--headless") as ask:

    def timed(line):
        began = time.perf_counter()
        ask(line)
        return (time.perf_counter() - began) * 1000

    show("navigation.bake_ms", timed("do ways = spawn(NavMesh); touch_all()"))
    show("navigation.moved_door_ms", timed("do door.position.x += 1; touch_all()") - timed("do touch_all()"))
    ask("do cross()")
    show(f"navigation.{AGENTS}_paths_ms", timed("do cross()"))
    ask("do gather()")
    ticks = [timed("step 1") for _ in range(600)]
    show(f"navigation.{AGENTS}_agents_tick_ms", statistics.mean(ticks))
    show(f"navigation.{AGENTS}_agents_worst_tick_ms", max(ticks))

if is_there("godot3-server"):
    with project({"project.godot": "config_version=4", "main.gd": GODOT}) as folder:
        done = subprocess.run(
            ["godot3-server", "--editor", "-s", "main.gd"],
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
            timeout=60,
        )
    for name, *figure in map(str.split, filter(str.strip, done.stdout.splitlines())):
        if name in ("bake", "paths"):
            show(f"navigation.godot_{name}_ms", float(figure[0]))

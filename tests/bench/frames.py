"""Drawing, beside Bevy and Godot: preparing 100,000 cubes, a whole frame of 10,000, and the time to the first frame."""

import math
import os
import statistics
import subprocess
import time

from peers import REPOSITORY, bevy, cpu_time, display, is_there, playing, project, show


def field_of_cubes(cubes, moves, has_shadow):
    """Lit cubes on a floor, all in view. The low pipeline is the like setting: one shadow map of 1,024, no smoothing."""
    side = math.ceil(math.sqrt(cubes))
    turn = 'on tick "rotate(vec3(0, 1, 0), 30 * dt)"' if moves else ""
    return {
        "game.kdl": f"""Game {{ start plain }}
Material clay {{ diffuse_color 0.8 0.6 0.4 }}
class Cube extends=Entity {{ Model {{ material clay }}; {turn} }}
Scene plain {{
    Camera {{ position 0 {side * 1.5} {side * 1.5}; rotation -45 0 0; far 5000 }}
    DirectionalLight {{ shadows #{str(has_shadow).lower()}; shadow_distance {side * 4} }}
    Entity {{ position 0 -1 0; scale {side * 2} 1 {side * 2}; Model {{ material clay }} }}
    on start "for n in 0..{cubes} {{ spawn(Cube, position: vec3(n % {side} * 2 - {side}, 0, n div {side} * 2 - {side})) }}"
}}"""
    }


def lindwurm(files):
    """Median milliseconds of CPU time for a tick with its frame, and of the clock until the picture is there."""
    with project(files) as folder, playing(folder, "--headless", "--size", "1280x720", "--quality", "low") as ask:

        def frame():
            before, tick, drawn = cpu_time(ask.process), ask("time 1")["ms"][0], ask("frame")
            return cpu_time(ask.process) - before, tick + drawn["total_ms"]

        return [statistics.median(times) for times in zip(*[frame() for _ in range(20)][7:])]


GODOT_SCENE = """extends SceneTree
var frames := 0
var began := 0
func _initialize():
	var cubes := int(OS.get_environment("CUBES"))
	var side := int(ceil(sqrt(cubes)))
	var camera := Camera.new()
	camera.fov = 60
	camera.far = 5000
	camera.translation = Vector3(0, side * 1.5, side * 1.5)
	camera.rotation_degrees = Vector3(-45, 0, 0)
	root.add_child(camera)
	var sun := DirectionalLight.new()
	sun.rotation_degrees = Vector3(-50, 30, 0)
	sun.shadow_enabled = true
	sun.directional_shadow_mode = DirectionalLight.SHADOW_ORTHOGONAL
	sun.directional_shadow_max_distance = side * 4
	root.add_child(sun)
	root.add_child(Label.new())
	var mesh := CubeMesh.new()
	mesh.size = Vector3.ONE
	mesh.material = SpatialMaterial.new()
	mesh.material.albedo_color = Color(0.8, 0.6, 0.4)
	for n in range(-1, cubes):
		var cube := MeshInstance.new()
		cube.mesh = mesh
		cube.translation = Vector3(n % side * 2 - side, 0, n / side * 2 - side) if n >= 0 else Vector3.DOWN
		cube.scale = Vector3.ONE if n >= 0 else Vector3(side * 2, 1, side * 2)
		root.add_child(cube)
func _idle(_dt):
	frames += 1
	if frames == 2:
		printerr("FIRST")
	if frames == 7:
		began = OS.get_ticks_usec()
	if frames == 20:
		printerr("MEAN ", (OS.get_ticks_usec() - began) / 13000.0)
		quit()
"""
GODOT_SETTINGS = """config_version=4
[display]
window/vsync/use_vsync=false
[rendering]
quality/directional_shadow/size=1024
quality/shadows/filter_mode=0
"""


def godot(screen, cubes, size):
    """Milliseconds until the first frame has been drawn, and the mean of later frames."""
    with project({"project.godot": GODOT_SETTINGS, "main.gd": GODOT_SCENE}) as folder:
        command = ["godot3", "--audio-driver", "Dummy", "--resolution", size, "-s", "main.gd"]
        began, env = time.perf_counter(), {**os.environ, "DISPLAY": screen, "CUBES": str(cubes)}
        with subprocess.Popen(
            command, cwd=folder, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as game:
            lines = [(line.split(), (time.perf_counter() - began) * 1000) for line in game.stderr]
    first = next(at for words, at in lines if words == ["FIRST"])
    return first, next(float(words[1]) for words, _ in lines if words[:1] == ["MEAN"])


def first_frame(screen):
    began = time.perf_counter()
    with project({}) as data, playing(REPOSITORY / "content/starter", DISPLAY=screen, XDG_DATA_HOME=data) as ask:
        # The first line is answered before the first frame is drawn, and the second after it.
        ask("step 0"), ask("step 0")
        return (time.perf_counter() - began) * 1000


for motion in ("still", "moving"):
    ours, theirs = (
        lindwurm(field_of_cubes(100_000, motion == "moving", False))[0],
        bevy("frame", 100_000, motion, "plain")[0],
    )
    show(f"prepare.{motion}.lindwurm_ms", ours)
    show(f"prepare.{motion}.bevy_ms", theirs)
    show(f"prepare.{motion}.times_faster_than_bevy", theirs / ours)
show("frame.lindwurm_ms", lindwurm(field_of_cubes(10_000, False, True))[1])
show("frame.bevy_ms", bevy("frame", 10_000, "still", "shadow")[1])
if is_there("Xvfb") and is_there("godot3"):
    with display() as screen:
        show("frame.godot_ms", godot(screen, 10_000, "1280x720")[1])
        show("first_frame.lindwurm_ms", min(first_frame(screen) for _ in range(4)))
        show("first_frame.godot_ms", min(godot(screen, 45, "960x540")[0] for _ in range(4)))

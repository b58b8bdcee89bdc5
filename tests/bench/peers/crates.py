"""The same large world for Lindwurm and for Godot 3: `blocks` files of 101 spinning crates each."""

import random

CRATES = 100


def crates(block):
    dice = random.Random(block)
    return [([round(dice.uniform(-50, 50), 2) for _ in range(3)], round(dice.uniform(1, 90), 1)) for _ in range(CRATES)]


def lindwurm_files(blocks):
    files = {
        "crate.kdl": """class Crate extends=Entity {
    field spin float default=10 min=0
    Model { mesh cube }
    on tick "rotate(vec3(0, 1, 0), spin * dt)"
}
""",
        "game.kdl": 'Game { title "World"; start world }\nScene world {\n    Camera { position 0 0 150 }\n'
        + "".join(f"    Block{b} block{b}\n" for b in range(blocks))
        + "}\n",
    }
    for b in range(blocks):
        body = "".join(
            f"    Crate crate{i} {{\n        position {x} {y} {z}\n        spin {spin}\n    }}\n"
            for i, ((x, y, z), spin) in enumerate(crates(b))
        )
        files[f"blocks/{b}.kdl"] = f"class Block{b} extends=Entity {{\n{body}    Crate probe {{ spin 1000 }}\n}}\n"
    return files


def godot_files(blocks):
    files = {
        "project.godot": "config_version=4\n[logging]\nfile_logging/enable_file_logging=false\n"
        "[memory]\nlimits/message_queue/max_size_kb=65536\n",
        "crate.gd": "extends MeshInstance\nexport var spin := 10.0\n"
        "func _process(dt):\n\trotate(Vector3(0, 1, 0), deg2rad(spin * dt))\n",
        "cube.tres": '[gd_resource type="CubeMesh" format=2]\n[resource]\n',
        "main.gd": """extends SceneTree
var left := int(OS.get_environment("TICKS"))
func _initialize():
	root.add_child(load("res://world.tscn").instance())
func _idle(_dt):
	left -= 1
	if left < 0:
		var crates := 0
		for block in root.get_child(0).get_children():
			crates += block.get_child_count()
		print(crates)
		quit()
""",
        "world.tscn": "[gd_scene format=2]\n"
        + "".join(f'[ext_resource path="res://blocks/{b}.tscn" type="PackedScene" id={b + 1}]\n' for b in range(blocks))
        + '[node name="world" type="Spatial"]\n'
        + "".join(f'[node name="block{b}" parent="." instance=ExtResource( {b + 1} )]\n' for b in range(blocks)),
    }
    for b in range(blocks):
        files[f"blocks/{b}.tscn"] = (
            '[gd_scene format=2]\n[ext_resource path="res://crate.gd" type="Script" id=1]\n'
            '[ext_resource path="res://cube.tres" type="CubeMesh" id=2]\n[node name="block" type="Spatial"]\n'
            + "".join(
                f'[node name="crate{i}" type="MeshInstance" parent="."]\n'
                f"transform = Transform( 1, 0, 0, 0, 1, 0, 0, 0, 1, {x}, {y}, {z} )\n"
                f"mesh = ExtResource( 2 )\nscript = ExtResource( 1 )\nspin = {spin}\n"
                for i, ((x, y, z), spin) in enumerate(crates(b) + [((0, 0, 0), 1000.0)])
            )
        )
    return files

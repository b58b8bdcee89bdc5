"""Writes the game's models beside this file: blender -b --python art/make.py"""

import math
import random
from pathlib import Path

import bmesh
import bpy
from mathutils import Euler, Matrix

Vec = tuple[float, float, float]
Pose = dict[str, Vec]

CELL = 3.0
# North is up. The middle column is x = 0, and the first row is z = 0.
MAP = [
    "          .....          ",
    "         ...L...         ",
    "        #...F...#        ",
    "        #l:::::l#        ",
    "        #:p:::p:#        ",
    "        #:::W:::#        ",
    "        #l:::::l#        ",
    " ###########G####        ",
    " #l:::mn#T.l:l.Tn   .T.n ",
    " #:pBp::#...:S...  T..B.T",
    " #:::::t#.T.:..o.  .m....",
    " #:p:p:m#l.m:...T  ..l.m.",
    " #g:::::D:::::m..  .f...T",
    " ########T.l:..T.   S... ",
    " hhhhhhhhh..:....    *   ",
    " hk.mh..Bh.o:.T..    *   ",
    " hhhlh...hT.:....    *   ",
    " ht..h.hhh.l:l..T.  l..  ",
    " h.hhhm..h.:::K...**..t. ",
    " h..m.lh.::::S:::.  .m.T ",
    " hhh.hhh.h.:::..T    .b. ",
    " hn.m..lth.l:l.o.        ",
    " hhhhhhhhhT.:..Tn        ",
    "          ..:..          ",
    "            =            ",
    "            =            ",
]
# The fort lies to the south-east, from this column and row of the map on.
FORT_CORNER = (15, 23)
FORT = [
    r"~~~                 ",
    r"  ~             .o. ",
    r" .:l.T         l..c.",
    r"T.:SR.=r    =......o",
    r" .:..t        S...c.",
    r"##:############ %   ",
    r"#l:::l#»::\::l# %   ",
    r"#>::/:#:::e:e/# %   ",
    r"#::c::#:\:\:\:# %   ",
    r"#e::\:1:::::::# .l. ",
    r"#t:::l#S\e:::\# ..X.",
    r"###########2### .q..",
    r"      #l:::::l#     ",
    r"      #:p:::p:#     ",
    r"      #:::C:::#     ",
    r"      #:p:::p:#     ",
    r"      #l::O::l#     ",
    r"      #########     ",
]
CLASSES = {
    "S": "Shrine",
    "B": "Brazier",
    "m": "Shade",
    "K": "Keeper",
    "W": "Warden",
    "F": "Beacon",
    "n": "Page",
    "R": "Wren",
    "c": "Crab",
    "C": "OldCrab",
    "e": "Prism",
}
FACING = {"K": 130, "W": 180, "R": 50}
# Each signal lamp's grating, and how many prisms its beam must pass to open that.
SIGNALS = {">": ("grating_1", 1), "»": ("grating_2", 3)}
ITEMS = {"t": "tea", "k": "iron_key", "b": "bell", "f": "feather", "g": "lens", "q": "locket"}
PALETTE = {
    "grass": "52794a",
    "moss": "66894c",
    "rock": "666a78",
    "stone": "999691",
    "slab": "b0a592",
    "hedge": "35603f",
    "pine": "2b5a4c",
    "wood": "7a5538",
    "iron": "35353f",
    "white": "eee6d6",
    "red": "c4483a",
    "coat": "eeb030",
    "skin": "f0bd98",
    "blue": "41609c",
    "night": "33284f",
    "petal": "e6a7cf",
    "flame": "ffb85c",
    "ghost": "8ce8ff",
    "shell": "d9643c",
    "brass": "c9a04a",
    "glass": "d5f0f5",
}
GLOWING = {"flame", "ghost"}


def material(name: str) -> bpy.types.Material:
    if name not in bpy.data.materials:
        made = bpy.data.materials.new(name)
        made.use_nodes = True
        made.use_backface_culling = True
        inputs = made.node_tree.nodes["Principled BSDF"].inputs
        color = [(byte / 255) ** 2.2 for byte in bytes.fromhex(PALETTE[name])] + [1]
        inputs["Base Color"].default_value = color
        inputs["Roughness"].default_value = 0.85
        if name in GLOWING:
            inputs["Emission"].default_value = color
            inputs["Emission Strength"].default_value = 4
    return bpy.data.materials[name]


class Shape:
    """A mesh put together from simple solids, each with one colour and one bone."""

    def __init__(self, name: str) -> None:
        self.mesh = bpy.data.meshes.new(name)
        self.solid = bmesh.new()
        self.weights = self.solid.verts.layers.deform.verify()

    def paint(self, verts: list[bmesh.types.BMVert], color: str, bone: str) -> "Shape":
        if color not in self.mesh.materials:
            self.mesh.materials.append(material(color))
        for vert in verts:
            if bone:
                vert[self.weights][list(BONES).index(bone)] = 1
            for face in vert.link_faces:
                face.material_index = self.mesh.materials.find(color)
        return self

    def box(self, color: str, at: Vec, size: Vec, bone: str = "") -> "Shape":
        made = bmesh.ops.create_cube(self.solid, size=1, matrix=Matrix.LocRotScale(at, None, size))
        return self.paint(made["verts"], color, bone)

    def ball(self, color: str, at: Vec, radii: Vec, bone: str = "", detail: int = 1) -> "Shape":
        place = Matrix.LocRotScale(at, None, radii)
        made = bmesh.ops.create_icosphere(self.solid, subdivisions=detail, radius=1, matrix=place)
        return self.paint(made["verts"], color, bone)

    def cone(self, color: str, foot: Vec, low: float, high: float, height: float, bone: str = "") -> "Shape":
        place = Matrix.Translation((foot[0], foot[1], foot[2] + height / 2))
        made = bmesh.ops.create_cone(
            self.solid, cap_ends=True, segments=8, radius1=low, radius2=high, depth=height, matrix=place
        )
        return self.paint(made["verts"], color, bone)

    def done(self) -> bpy.types.Mesh:
        self.solid.to_mesh(self.mesh)
        return self.mesh


def put(
    name: str,
    data: bpy.types.ID | None,
    at: Vec = (0, 0, 0),
    turn: float = 0,
    size: Vec = (1, 1, 1),
    kind: str = "",
    **extras: str | int,
) -> bpy.types.Object:
    made = bpy.data.objects.new(name, data)
    made.location, made.rotation_euler, made.scale = at, (0, 0, math.radians(turn)), size
    if kind:
        made["class"] = kind
    for key, value in extras.items():
        made[key] = value
    bpy.context.collection.objects.link(made)
    return made


def export(name: str) -> None:
    path = Path(__file__).with_name(f"{name}.glb")
    # With no normals the faces are shaded flat, and share their corners.
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        export_extras=True,
        export_texcoords=False,
        export_normals=False,
        export_force_sampling=False,
    )
    bpy.ops.wm.read_factory_settings(use_empty=True)


# Every bone points up, so a pose's angles mean the same on all of them: pitch, yaw and roll.
BONES: dict[str, tuple[str, Vec]] = {
    "hips": ("", (0, 0, 0.6)),
    "chest": ("hips", (0, 0, 0.75)),
    "head": ("chest", (0, 0, 1.15)),
    "arm_l": ("chest", (0.3, 0, 1.08)),
    "arm_r": ("chest", (-0.3, 0, 1.08)),
    "hand_r": ("arm_r", (-0.33, 0, 0.66)),
    "leg_l": ("hips", (0.12, 0, 0.58)),
    "shin_l": ("leg_l", (0.12, 0, 0.3)),
    "leg_r": ("hips", (-0.12, 0, 0.58)),
    "shin_r": ("leg_r", (-0.12, 0, 0.3)),
}


def stride(swing: float, lean: float) -> list[Pose]:
    return [
        {
            "leg_l": (-swing * side, 0, 0),
            "leg_r": (swing * side, 0, 0),
            "shin_l": (swing * max(lift, 0.2) * 1.5, 0, 0),
            "shin_r": (swing * max(-lift, 0.2) * 1.5, 0, 0),
            "arm_l": (swing * side, 0, 8),
            "arm_r": (-55 - 8 * side, 0, -15),
            "hand_r": (50, 0, 0),
            "chest": (lean, 7 * side, 0),
        }
        for side, lift in [(1, 0), (0, -1), (-1, 0), (0, 1), (1, 0)]
    ]


REST: Pose = {"arm_r": (-50, 0, -15), "hand_r": (50, 0, 0), "arm_l": (0, 0, 8)}
# Each clip is its length in frames, and poses spread evenly over that.
CLIPS: dict[str, tuple[int, list[Pose]]] = {
    "idle": (48, [REST, REST | {"chest": (4, 0, 0), "head": (-4, 8, 0)}, REST]),
    "walk": (20, stride(24, 3)),
    "run": (12, stride(48, 13)),
    "leap": (8, [REST | {"leg_l": (-55, 0, 0), "shin_l": (60, 0, 0), "leg_r": (25, 0, 0), "arm_l": (0, 0, 70)}] * 2),
    "swing": (
        9,
        [REST, {"chest": (0, -60, 0), "arm_r": (-70, 0, -70)}, {"chest": (12, 65, 0), "arm_r": (-95, 0, 10)}, REST],
    ),
    "flinch": (8, [{}, {"chest": (-28, 0, 0), "head": (-20, 0, 0)}, {}]),
    "rear": (8, [{"chest": (-22, 0, 0), "arm_l": (-160, 0, 15), "arm_r": (-160, 0, -15)}] * 2),
}


def rig(name: str, shape: Shape) -> None:
    skeleton = put("rig", bpy.data.armatures.new("rig"))
    skin = put("skin", shape.done())
    bpy.context.view_layer.objects.active = skeleton
    bpy.ops.object.mode_set(mode="EDIT")
    for bone_name, (parent, (x, y, z)) in BONES.items():
        bone = skeleton.data.edit_bones.new(bone_name)
        bone.head, bone.tail = (x, y, z), (x, y, z + 0.1)
        bone.parent = skeleton.data.edit_bones.get(parent)
        skin.vertex_groups.new(name=bone_name)
    bpy.ops.object.mode_set(mode="OBJECT")
    skin.parent = skeleton
    skin.modifiers.new("rig", "ARMATURE").object = skeleton
    animation = skeleton.animation_data_create()
    for clip, (frames, poses) in CLIPS.items():
        animation.action = bpy.data.actions.new(clip)
        for index, pose in enumerate(poses):
            for bone in skeleton.pose.bones:
                angles = [math.radians(angle) for angle in pose.get(bone.name, (0, 0, 0))]
                bone.rotation_quaternion = Euler(angles).to_quaternion()
                bone.keyframe_insert("rotation_quaternion", frame=frames * index / (len(poses) - 1))
        track = animation.nla_tracks.new()
        track.name = clip
        track.strips.new(clip, 0, animation.action)
    animation.action = None
    export(name)


def person(coat: str, scarf: str) -> Shape:
    shape = Shape("person").cone(coat, (0, 0, 0.45), 0.34, 0.25, 0.35, "hips")
    shape.cone(coat, (0, 0, 0.75), 0.26, 0.21, 0.38, "chest").cone(scarf, (0, 0, 1.08), 0.25, 0.2, 0.12, "chest")
    shape.box("wood", (0, 0.26, 0.88), (0.32, 0.18, 0.32), "chest")
    shape.ball("skin", (0, 0, 1.36), (0.22, 0.22, 0.22), "head", 2)
    shape.cone(coat, (0, 0.03, 1.45), 0.38, 0.2, 0.1, "head").cone(coat, (0, 0.03, 1.55), 0.2, 0.07, 0.2, "head")
    for side, x in [("l", 1), ("r", -1)]:
        shape.box("iron", (0.08 * x, -0.2, 1.37), (0.04, 0.03, 0.07), "head")
        shape.box(coat, (0.32 * x, 0, 0.92), (0.13, 0.15, 0.38), f"arm_{side}")
        shape.box("skin", (0.33 * x, 0, 0.68), (0.1, 0.11, 0.11), f"arm_{side}")
        shape.box("blue", (0.12 * x, 0, 0.43), (0.15, 0.16, 0.3), f"leg_{side}")
        shape.box("iron", (0.12 * x, -0.02, 0.15), (0.16, 0.22, 0.3), f"shin_{side}")
    shape.cone("iron", (-0.33, 0, 0.54), 0.14, 0.02, 0.1, "hand_r")
    shape.box("flame", (-0.33, 0, 0.45), (0.15, 0.15, 0.19), "hand_r")
    return shape.box("iron", (-0.33, 0, 0.34), (0.2, 0.2, 0.04), "hand_r")


def shade() -> Shape:
    shape = Shape("shade").cone("night", (0, 0, 0.1), 0.04, 0.3, 0.7, "hips")
    shape.cone("night", (0, 0, 0.75), 0.3, 0.38, 0.38, "chest").ball(
        "night", (0, -0.05, 1.32), (0.3, 0.28, 0.28), "head"
    )
    shape.ball("ghost", (0, -0.33, 0.95), (0.06, 0.05, 0.1), "chest")
    for side, x in [("l", 1), ("r", -1)]:
        shape.box("ghost", (0.1 * x, -0.29, 1.35), (0.09, 0.06, 0.06), "head")
        shape.cone("ghost", (0.17 * x, 0, 1.48), 0.05, 0, 0.3, "head")
        shape.cone("night", (0.42 * x, 0, 0.35), 0, 0.12, 0.75, f"arm_{side}")
    return shape


def crab() -> None:
    """It faces +Y, which is an entity's forward, and has its middle at the origin so that it can roll over."""
    shape = Shape("crab").ball("shell", (0, 0, 0.05), (0.65, 0.55, 0.33), detail=2)
    shape.ball("white", (0, 0, -0.1), (0.55, 0.45, 0.25)).cone("stone", (0.2, -0.15, 0.3), 0.14, 0.07, 0.16)
    for x in (1, -1):
        shape.cone("shell", (0.18 * x, 0.4, 0.2), 0.04, 0.03, 0.25).box("flame", (0.18 * x, 0.4, 0.48), (0.1, 0.1, 0.1))
        shape.ball("red", (0.55 * x, 0.62, 0), (0.22, 0.32, 0.18))
        shape.ball("white", (0.42 * x, 0.9, 0), (0.07, 0.2, 0.07))
        for y in (-0.35, -0.1, 0.15):
            shape.box("red", (0.7 * x, y, -0.03), (0.35, 0.08, 0.08))
            shape.cone("red", (0.86 * x, y, -0.42), 0.01, 0.07, 0.42)
    put("crab", shape.done())
    export("crab")


def scenery() -> dict[str, bpy.types.Mesh]:
    """One mesh for each kind of thing: the level holds only instances, which keeps its file small."""
    kit = {
        name: Shape(name)
        for name in [
            "turf",
            "path",
            "wall",
            "hedge",
            "tree",
            "boulder",
            "lamp",
            "pillar",
            "tower",
            "pier",
            "step",
            "tuft",
            "gate",
            "mirror",
            "signal",
            "raft",
            "wreck",
            "cask",
        ]
    }
    for name in ["turf", "path"]:
        kit[name].box("grass", (0, 0, -0.15), (3, 3, 0.3)).box("rock", (0, 0, -1.65), (2.9, 2.9, 2.7))
    for x in (-1.0, 0.0, 1.0):
        for y in (-1.0, 0.0, 1.0):
            size = (random.uniform(0.75, 0.94), random.uniform(0.75, 0.94), 0.06)
            kit["path"].box(random.choice(["slab", "stone"]), (x, y, 0), size)
        kit["wall"].box("stone", (x, 0, 1.7), (0.9, 2.9, random.uniform(0.3, 0.7)))
        for y in (-0.8, 0.8):
            kit["hedge"].ball("hedge", (x * 0.85, y, 1.25), (0.8, 0.85, random.uniform(0.5, 0.7)))
        for plank in (-0.25, 0.25):
            kit["pier"].box("wood", (0, x + plank, -0.08), (2.6, 0.45, 0.16))
    kit["wall"].box("rock", (0, 0, 0.8), (3, 3, 1.6))
    kit["hedge"].box("hedge", (0, 0, 0.65), (2.9, 2.9, 1.3))
    kit["tree"].cone("wood", (0, 0, 0), 0.25, 0.18, 1.8)
    for tier in range(3):
        kit["tree"].cone("pine", (0, 0, 1.7 + tier), 1.5 - tier * 0.35, 0.05, 1.7)
    kit["boulder"].ball("rock", (0, 0, 0.3), (1.1, 0.9, 1))
    kit["lamp"].cone("iron", (0, 0, 0), 0.1, 0.05, 2.1).box("flame", (0, 0, 2.25), (0.22, 0.22, 0.3))
    kit["lamp"].cone("iron", (0, 0, 2.4), 0.27, 0, 0.22)
    kit["pillar"].cone("stone", (0, 0, 0), 0.5, 0.4, 2.8).box("slab", (0, 0, 2.9), (1.1, 1.1, 0.25))
    for band in range(5):
        kit["tower"].cone(["white", "red"][band % 2], (0, 0, band * 2.2), 2.4 - band * 0.2, 2.2 - band * 0.2, 2.2)
    kit["tower"].cone("iron", (0, 0, 11), 2, 2, 0.25).cone("iron", (0, 0, 11), 0.2, 0.2, 2).cone(
        "red", (0, 0, 13), 1.9, 0, 1.5
    )
    kit["step"].cone("stone", (0, 0, -2.5), 1.4, 1.15, 2.5)
    for _ in range(5):
        x, y = random.uniform(-1.3, 1.3), random.uniform(-1.3, 1.3)
        kit["tuft"].ball("moss", (x, y, 0.02), (0.3, 0.22, 0.13))
    kit["tuft"].ball("petal", (x, y, 0.2), (0.08, 0.08, 0.08))
    for bar in range(7):
        kit["gate"].box("iron", (bar * 0.45 - 1.35, 0, 1.3), (0.1, 0.12, 2.6))
    kit["gate"].box("wood", (0, 0, 0.7), (3, 0.2, 0.2)).box("wood", (0, 0, 2), (3, 0.2, 0.2))
    kit["mirror"].cone("stone", (0, 0, 0), 0.4, 0.2, 0.65).box("brass", (0, 0, 1.2), (1.3, 0.08, 1.1))
    kit["mirror"].box("glass", (0, 0, 1.2), (1.1, 0.12, 0.9))
    kit["signal"].cone("stone", (0, 0, 0), 0.5, 0.3, 0.85).box("brass", (0, 0, 1.2), (0.8, 0.7, 0.7))
    kit["signal"].box("flame", (0.4, 0, 1.2), (0.1, 0.45, 0.45)).cone("iron", (0, 0, 1.55), 0.55, 0, 0.35)
    for plank in range(6):
        kit["raft"].box("wood", (0, plank * 0.5 - 1.25, -0.1), (3.2, 0.46, 0.2))
    for x in (-1, 1):
        kit["raft"].box("iron", (x, 0, -0.75), (0.7, 2.6, 1.1))
        for rib in range(5):
            kit["wreck"].box("wood", (x * (1.1 - abs(rib - 2) * 0.2), rib * 0.8 - 1.6, 0.8), (0.16, 0.2, 1.6))
        kit["wreck"].box("blue", (x, 0, 0.35), (0.12, 3, 0.7))
    kit["wreck"].box("wood", (0, 0, 0.15), (1.8, 4, 0.3)).cone("wood", (0, 0, 0), 0.15, 0.08, 6)
    kit["wreck"].box("white", (0.65, 0, 4.6), (1.2, 0.04, 1.8))
    kit["cask"].cone("wood", (0, 0, 0), 0.4, 0.52, 0.55).cone("wood", (0, 0, 0.55), 0.52, 0.4, 0.55)
    kit["cask"].cone("flame", (0, 0, 0.5), 0.54, 0.54, 0.1)
    return {name: shape.done() for name, shape in kit.items()}


def cells() -> list[tuple[str, Vec, str]]:
    """The symbol, place and name of each cell that is not sea. Saves know things by these names."""
    return [
        (symbol, ((column - 12) * CELL, -row * CELL, 0), f"{column}_{row}")
        for rows, (left, top) in [(MAP, (0, 0)), (FORT, FORT_CORNER)]
        for row, line in enumerate(rows, top)
        for column, symbol in enumerate(line, left)
        if symbol != " "
    ]


def ground(kit: dict[str, bpy.types.Mesh], symbol: str, at: Vec, tag: str) -> None:
    """What only stands there."""
    solids = {
        "#": ("wall", "box"),
        "h": ("hedge", "box"),
        "o": ("boulder", "convex"),
        "p": ("pillar", "convex"),
        "L": ("tower", "convex"),
        "X": ("wreck", "convex"),
    }
    turn = random.randrange(4) * 90
    if symbol in "~%r":
        return
    if symbol in "=*":
        put(f"foothold_{tag}", kit["pier" if symbol == "=" else "step"], at, collider="convex")
        return
    paved = symbol in ":SBDGWFp12/\\>»eCO"
    put(f"ground_{tag}", kit["path" if paved else "turf"], at, turn, collider="box")
    if symbol in ".Tl":
        put(f"tuft_{tag}", kit["tuft"], at, turn)
    if symbol in solids:
        kind, collider = solids[symbol]
        put(f"{kind}_{tag}", kit[kind], at, turn, collider=collider)
    elif symbol == "T":
        put(f"tree_{tag}", kit["tree"], at, turn, (1, 1, random.uniform(0.9, 1.4)))
        # Only the trunk is solid, so that heroes can pass under the boughs.
        put(f"trunk_{tag}", None, (at[0], at[1], 1), size=(0.25, 0.25, 1), collider="box")


def landmark(kit: dict[str, bpy.types.Mesh], symbol: str, at: Vec, tag: str) -> None:
    """What has behaviour: each node names its class in a custom property."""
    if symbol == "l":
        put(f"lamp_{tag}", kit["lamp"], (at[0] + 0.9, at[1] + 0.9, 0), kind="Lamp")
    elif symbol in "DG":
        name = "Door" if symbol == "D" else "Gate"
        put(name, kit["gate"], at, 90 * (symbol == "D"), collider="box", kind=name)
    elif symbol in "12":
        put(f"grating_{symbol}", kit["gate"], at, 90 * (symbol == "1"), collider="box", kind="Grating")
    elif symbol in "/\\":
        put(f"mirror_{tag}", kit["mirror"], at, 45 if symbol == "/" else -45, kind="Mirror")
    elif symbol in SIGNALS:
        opens, prisms = SIGNALS[symbol]
        put(f"signal_{tag}", kit["signal"], at, kind="Signal", opens=opens, prisms=prisms)
    elif symbol == "~":
        put(f"causeway_{tag}", kit["path"], (at[0], at[1], -3), collider="box", kind="Causeway")
    elif symbol == "%":
        put(f"loose_stone_{tag}", kit["step"], at, kind="LooseStone")
    elif symbol == "r":
        put("raft", kit["raft"], at, kind="Raft")
    elif symbol == "O":
        put("cask", kit["cask"], at, kind="Cask")
    elif symbol in CLASSES:
        put(f"{CLASSES[symbol]}_{tag}", None, at, FACING.get(symbol, 0), kind=CLASSES[symbol])
    elif symbol in ITEMS:
        put(f"pickup_{tag}", None, at, item=ITEMS[symbol], kind="Pickup")


def island() -> None:
    kit = scenery()
    for symbol, at, tag in cells():
        ground(kit, symbol, at, tag)
        landmark(kit, symbol, at, tag)
    export("island")


random.seed(7)
bpy.ops.wm.read_factory_settings(use_empty=True)
rig("hero", person("coat", "red"))
rig("keeper", person("blue", "white").ball("white", (0, -0.15, 1.2), (0.16, 0.12, 0.2), "head"))
rig("wren", person("pine", "petal").ball("shell", (0.17, 0.12, 1.15), (0.1, 0.1, 0.3), "head"))
rig("shade", shade())
crab()
island()

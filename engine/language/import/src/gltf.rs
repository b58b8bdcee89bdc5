//! A glTF scene as a class. Only its JSON is read here; its triangles are assets, which `GltfMesh`s name.

mod lights;
mod marks;

use std::collections::BTreeSet;

use glam::{Mat4, Quat, Vec3, Vec4};
use lindwurm_base::words::same_word;
use lindwurm_base::{Code, MAX_NESTING, Span};
use lindwurm_syntax::{Sketch, Word};
use rustc_hash::FxHashSet;
use serde_json::Value;

use self::marks::{Marks, Shape};
use crate::Reader;
use crate::json::Json;
use crate::names::PartNames;
use crate::parts::component;

const MOST_NODES: usize = 200_000;
/// It leaves room for the scene and the entities around the file's own.
const DEEPEST: usize = MAX_NESTING / 2;

/// The JSON of a GLB, with a line for each node and the like.
pub(crate) fn text_of(bytes: &[u8]) -> Result<String, String> {
    let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    if let Some(version) = word(4).filter(|&version| version != 2) {
        return Err(format!("it is glTF {version}, and only glTF 2 is read"));
    }
    let json = word(12).and_then(|length| bytes.get(20..)?.get(..length)).ok_or("it is cut short")?;
    let root = serde_json::from_str(String::from_utf8_lossy(json).trim_end_matches('\0'));
    let root: serde_json::Map<String, Value> = root.map_err(|why| format!("not a readable glTF file: {why}"))?;
    let member = |(name, value): (&String, &Value)| match value.as_array() {
        Some(items) => format!(
            "{}: [\n{}\n]",
            Value::from(&**name),
            items.iter().map(Value::to_string).collect::<Vec<_>>().join(",\n")
        ),
        None => format!("{}: {value}", Value::from(&**name)),
    };
    let wanted = root.iter().filter(|(name, _)| !["bufferViews", "buffers", "images"].contains(&name.as_str()));
    Ok(format!("{{\n{}\n}}\n", wanted.map(member).collect::<Vec<_>>().join(",\n")))
}

/// The schema's `GltfMeshKind`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Piece {
    Rig,
    Mesh(usize),
    Node(usize),
}

impl Piece {
    fn words(self) -> (&'static str, usize) {
        match self {
            Self::Rig => ("rig", 0),
            Self::Mesh(index) => ("mesh", index),
            Self::Node(index) => ("node", index),
        }
    }
}

/// A node of the scene, with its parent's place in the list of those.
struct Placed<'j> {
    index: usize,
    node: Json<'j>,
    parent: Option<usize>,
    marks: Marks<'j>,
}

struct Scene<'r, 't, 'j> {
    reader: &'r mut Reader<'t>,
    root: Json<'j>,
    class: &'r str,
    animated: FxHashSet<usize>,
    pieces: BTreeSet<Piece>,
    light_scale: f32,
    meshes: Vec<MeshFacts>,
}

#[derive(Clone, Copy)]
struct MeshFacts {
    has_morphs: bool,
    min: Vec3,
    max: Vec3,
}

/// What stands for 1 in an accessor's `min` and `max`, which are whole numbers even if it is normalized.
fn unit_of(accessor: Json) -> f32 {
    match accessor.get("componentType").index().filter(|_| accessor.get("normalized").flag() == Some(true)) {
        Some(5120) => 127.0,
        Some(5121) => 255.0,
        Some(5122) => 32767.0,
        Some(5123) => 65535.0,
        _ => 1.0,
    }
}

impl MeshFacts {
    /// With no mesh, those of an empty, which Blender draws from -1 to 1.
    fn of(root: Json, mesh: Json) -> Self {
        let primitives = || mesh.get("primitives").items();
        let accessors = primitives().map(|it| root.get("accessors").at(it.get("attributes").get("POSITION")));
        let corners = accessors.flat_map(|accessor| {
            ["min", "max"].map(|end| accessor.get(end).numbers().map(|at| Vec3::from(at) / unit_of(accessor)))
        });
        let bounds = corners.flatten().map(|at| (at, at)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (min, max) = bounds.unwrap_or((Vec3::NEG_ONE, Vec3::ONE));
        Self { has_morphs: primitives().any(|primitive| primitive.get("targets").items().len() > 0), min, max }
    }
}

/// The first of a node's members that is not what glTF says it is, and what it should be.
fn flaw<'j>(root: Json<'j>, node: Json<'j>) -> Option<(Json<'j>, String)> {
    let lights = |holder: Json<'j>| holder.get("extensions").get("KHR_lights_punctual");
    let lists = [("translation", 3), ("scale", 3), ("rotation", 4), ("matrix", 16)]
        .map(|(name, count)| (node.get(name), count));
    let is_wrong =
        |&(list, count): &(Json, usize)| list.exists() && list.items().filter_map(Json::number).count() != count;
    let indexes = [
        (node.get("camera"), root.get("cameras"), "camera"),
        (lights(node).get("light"), lights(root).get("lights"), "light"),
    ];
    let missing = indexes.into_iter().find(|(index, all, _)| index.exists() && !all.at(*index).exists());
    let wrong = lists.into_iter().find(is_wrong).map(|(list, count)| (list, format!("expected {count} numbers")));
    wrong.or(missing.map(|(index, _, noun)| (index, format!("there is no {noun} with this number"))))
}

impl Reader<'_> {
    pub(crate) fn gltf(&mut self, name: &str, mut class: Sketch) -> Option<Vec<Sketch>> {
        let root = self.json()?;
        let root = root.root();
        if !root.get("asset").get("version").text().is_some_and(|version| version.starts_with('2')) {
            self.report(Code::BadAsset, root.get("asset").span(), "this is not glTF 2, which is all that is read");
            return None;
        }
        let channels = root.get("animations").items().flat_map(|animation| animation.get("channels").items());
        let targets =
            channels.map(|channel| channel.get("target")).filter(|target| target.get("path").text() != Some("weights"));
        // Clips of other files, inverse kinematics and ragdolls move any joint.
        let joints = root.get("skins").items().flat_map(|skin| skin.get("joints").items());
        let animated = targets.map(|target| target.get("node")).chain(joints).filter_map(Json::index).collect();
        let light_scale = lights::scale(root);
        if root.get("scene").exists() && !root.get("scenes").at(root.get("scene")).exists() {
            self.report(Code::BadAsset, root.get("scene").span(), "there is no scene with this number");
            return None;
        }
        let meshes = root.get("meshes").items().map(|mesh| MeshFacts::of(root, mesh)).collect();
        let mut scene =
            Scene { reader: self, root, class: name, animated, pieces: BTreeSet::new(), light_scale, meshes };
        let shown = if root.get("scene").exists() {
            root.get("scenes").at(root.get("scene"))
        } else {
            root.get("scenes").items().next().unwrap_or(Json::NONE)
        };

        let mover = ["animations", "skins"].map(|name| root.get(name)).into_iter().find(|list| list.items().len() > 0);
        if let Some(mover) = mover.or(scene.meshes.iter().any(|mesh| mesh.has_morphs).then(|| root.get("meshes"))) {
            let (rig, span) = (scene.piece(Piece::Rig), mover.span().at_start());
            class.children.push(component("Animator", span).with([Sketch::made("builtin.rig", [rig], span)]));
        }
        class.children.extend(scene.properties(shown.get("extras")));
        let placed = scene.walk(shown)?;
        class.children.extend(scene.parts(&placed));
        let file = scene.reader.anchor.file()?;
        let pieces = scene.pieces.iter().map(|&piece| {
            let ((kind, index), span) = (piece.words(), Span::default());
            Sketch::object(Word::made("builtin.GltfMesh", span), Some(Word::made(piece_name(name, piece), span))).with(
                [
                    Sketch::made("source", [lindwurm_vfs::path::file_name(file.as_str())], span),
                    Sketch::made("kind", [kind], span),
                    Sketch::made("index", [index], span),
                ],
            )
        });
        Some(pieces.chain([class]).collect())
    }
}

fn piece_name(class: &str, piece: Piece) -> String {
    let (kind, index) = piece.words();
    format!("{class}#{kind}{index}")
}

/// Its position, rotation and scale.
fn placement(node: Json) -> (Vec3, Quat, Vec3) {
    if let Some(matrix) = node.get("matrix").numbers() {
        let (scale, rotation, position) = Mat4::from_cols_array(&matrix).to_scale_rotation_translation();
        return (position, if rotation.is_finite() { rotation } else { Quat::IDENTITY }, scale);
    }
    let rotation = node.get("rotation").numbers().map_or(Vec4::W, |turn| Vec4::from(turn).normalize_or(Vec4::W));
    let vector = |name, default| node.get(name).numbers().map_or(default, Vec3::from);
    (vector("translation", Vec3::ZERO), Quat::from_vec4(rotation), vector("scale", Vec3::ONE))
}

impl<'j> Scene<'_, '_, 'j> {
    fn piece(&mut self, piece: Piece) -> String {
        self.pieces.insert(piece);
        piece_name(self.class, piece)
    }

    /// The scene's nodes, each after its parent.
    fn walk(&mut self, scene: Json<'j>) -> Option<Vec<Placed<'j>>> {
        let nodes = self.root.get("nodes");
        if nodes.items().len() > MOST_NODES {
            self.reader.report(Code::TooLarge, nodes.span().at_start(), format!("a scene may have {MOST_NODES} nodes"));
            return None;
        }
        let all: Vec<_> = nodes.items().collect();
        let tops: Vec<_> = if scene.exists() {
            scene.get("nodes").items().map(|index| (index.index(), index.span())).collect()
        } else {
            let children: FxHashSet<_> =
                all.iter().flat_map(|node| node.get("children").items()).filter_map(Json::index).collect();
            (0..all.len())
                .filter(|index| !children.contains(index))
                .map(|index| (Some(index), Span::default()))
                .collect()
        };
        let mut waiting: Vec<_> = tops.into_iter().rev().map(|(index, span)| (index, span, None, 0)).collect();
        let (mut placed, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some((index, span, parent, depth)) = waiting.pop() {
            let (index, node) = match index.and_then(|index| Some((index, *all.get(index)?))) {
                Some((index, _)) if parent.is_none() && seen.contains(&index) => continue,
                Some((index, node)) if seen.insert(index) && depth < DEEPEST => (index, node),
                found => {
                    let message = match found {
                        None => "there is no node with this number".to_owned(),
                        Some(_) if depth >= DEEPEST => format!("nodes may be nested {DEEPEST} deep"),
                        Some((index, _)) => format!("node {index} is inside itself, or has two parents"),
                    };
                    self.reader.report(Code::BadAsset, span, message);
                    return None;
                }
            };
            if let Some((member, why)) = flaw(self.root, node) {
                self.reader.report(Code::BadAsset, member.span(), why);
            }
            let marks = Marks::of(self.reader, node);
            if !marks.is_left_out {
                let children = node.get("children").items().rev();
                waiting.extend(children.map(|child| (child.index(), child.span(), Some(placed.len()), depth + 1)));
                placed.push(Placed { index, node, parent, marks });
            }
        }
        Some(placed)
    }

    /// The objects at the top of the scene.
    fn parts(&mut self, placed: &[Placed<'j>]) -> Vec<Sketch> {
        let names = PartNames::new(self.reader.keywords)
            .of_tree(placed.iter().map(|placed| (placed.marks.name, placed.parent)));
        let anchors = self.anchors(placed);
        let (mut below, mut tops) = (vec![Vec::new(); placed.len()], Vec::new());
        for (at, (own, name)) in placed.iter().zip(names).enumerate().rev() {
            let (children, mut object, mut holder): (Vec<Sketch>, _, _) =
                (std::mem::take(&mut below[at]), self.object(own, &name), own.parent);
            if is_skinned(own.node) {
                let span = object.name.span;
                if !children.is_empty() {
                    let place = Sketch::object(
                        Word::made("builtin.Entity", span),
                        Some(Word::made(format!("{name}_children"), span)),
                    );
                    own.parent
                        .map_or(&mut tops, |parent| &mut below[parent])
                        .push(place.with(self.moves(own, span)).with(children.into_iter().rev()));
                }
                // A skin says where its vertices are in the whole scene, so what holds it is undone.
                let anchor = own.parent.and_then(|parent| anchors[parent]);
                holder = anchor.map(|(holder, _)| holder);
                let undone = anchor.map(|(_, world)| world.inverse().to_scale_rotation_translation());
                let settings = undone
                    .into_iter()
                    .flat_map(|(scale, rotation, position)| placed_at((position, rotation, scale), span));
                let settings: Vec<_> = settings.filter(|setting| !is_among(setting, &object.children)).collect();
                object = object.with(settings);
            } else {
                object = object.with(children.into_iter().rev());
            }
            holder.map_or(&mut tops, |holder| &mut below[holder]).push(object);
        }
        tops.reverse();
        tops
    }

    /// For each node, the deepest at or above it that no clip moves and that can be undone, with where that is in the scene.
    fn anchors(&self, placed: &[Placed]) -> Vec<Option<(usize, Mat4)>> {
        let mut anchors: Vec<Option<(usize, Mat4)>> = Vec::new();
        for (at, own) in placed.iter().enumerate() {
            let (above, (position, rotation, scale)) =
                (own.parent.and_then(|parent| anchors[parent]), placement(own.node));
            let is_even = scale.min_element() > 1e-9 && scale.max_element() - scale.min_element() < 1e-4 * scale.x;
            let stands = is_even
                && above.map(|(holder, _)| holder) == own.parent
                && !self.animated.contains(&own.index)
                && !is_skinned(own.node);
            let world = above.map_or(Mat4::IDENTITY, |(_, world)| world)
                * Mat4::from_scale_rotation_translation(scale, rotation, position);
            anchors.push(if stands { Some((at, world)) } else { above });
        }
        anchors
    }

    /// Where it stands, and what animates it.
    fn moves(&self, placed: &Placed, span: Span) -> Vec<Sketch> {
        let mut nodes = placed_at(placement(placed.node), span);
        let follower = || component("AnimatedNode", span).with([Sketch::made("builtin.node", [placed.index], span)]);
        nodes.extend(self.animated.contains(&placed.index).then(follower));
        nodes
    }

    fn object(&mut self, placed: &Placed<'j>, name: &str) -> Sketch {
        let node = placed.node;
        let span = if node.get("name").exists() { node.get("name").span() } else { node.span().at_start() };
        let mut made = if is_skinned(node) { Vec::new() } else { self.moves(placed, span) };
        if node.get("extensions").get("KHR_node_visibility").get("visible").flag() == Some(false) {
            made.push(Sketch::made("builtin.visible", [false], span));
        }
        made.extend(self.shapes(placed, span));

        let mut devices = lights::devices(self.root, node, self.light_scale, span);
        let class = match (node.get("extras").get("class").word().filter(|class| !class.text.is_empty()), devices.len())
        {
            (Some(class), _) => class,
            (None, 1) => {
                let mut device = devices.remove(0);
                made.append(&mut device.children);
                device.arguments.remove(0)
            }
            (None, _) => Word::made("builtin.Entity", span),
        };
        let unturned = |device: Sketch| device.with([Sketch::made("builtin.rotation", [0, 0, 0], span)]);
        let properties = self.properties(node.get("extras"));
        made.retain(|own| !is_among(own, &properties));
        // What tells equal names apart may change when a node is added, so siblings are matched by the names as written.
        let id = Some(placed.marks.name).filter(|written| !written.is_empty()).map(|written| format!("#{written}"));
        Sketch::object(class, Some(Word::made(name, span)))
            .with(id.map(|id| Sketch::made("was", [id], span)))
            .with(made)
            .with(devices.into_iter().map(unturned))
            .with(properties)
    }

    /// Its Model and its Collider.
    fn shapes(&mut self, placed: &Placed<'j>, span: Span) -> Vec<Sketch> {
        let (node, marks) = (placed.node, &placed.marks);
        let mesh = self.root.get("meshes").at(node.get("mesh"));
        if node.get("mesh").exists() && !mesh.exists() {
            self.reader.report(Code::BadAsset, node.get("mesh").span(), "there is no mesh with this number");
        }
        let facts = node.get("mesh").index().and_then(|mesh| self.meshes.get(mesh)).copied();
        let MeshFacts { has_morphs, min, max } = facts.unwrap_or_else(|| MeshFacts::of(self.root, Json::NONE));
        let is_its_own =
            is_skinned(node) || node.get("extensions").get("EXT_mesh_gpu_instancing").exists() || has_morphs;
        let piece = node.get("mesh").index().filter(|_| mesh.exists());
        let piece =
            piece.map(|mesh| self.piece(if is_its_own { Piece::Node(placed.index) } else { Piece::Mesh(mesh) }));
        let of_mesh = piece.map(|piece| Sketch::made("builtin.mesh", [piece], span));
        let model = of_mesh.clone().filter(|_| marks.is_seen).map(|mesh| component("Model", span).with([mesh]));

        let (size, offset) =
            ((max - min).max(Vec3::splat(0.002)), Sketch::made("builtin.offset", min.midpoint(max).to_array(), span));
        let shape = |word| Sketch::made("builtin.shape", [word], span);
        let settings = marks.collider.map(|wanted| match (wanted, of_mesh) {
            (Shape::Mesh, Some(mesh)) => vec![shape("mesh"), mesh],
            (Shape::Convex, Some(mesh)) => vec![shape("convex"), mesh],
            (Shape::Sphere, _) => {
                vec![shape("sphere"), offset, Sketch::made("builtin.radius", [size.max_element() / 2.0], span)]
            }
            _ => vec![shape("box"), offset, Sketch::made("builtin.size", size.to_array(), span)],
        });
        model.into_iter().chain(settings.map(|settings| component("Collider", span).with(settings))).collect()
    }

    /// The settings that a node's or a scene's `extras` stand for.
    fn properties(&mut self, extras: Json) -> Vec<Sketch> {
        let mut settings = Vec::new();
        for (name, span, value) in extras.members().filter(|(name, ..)| !["class", "collider"].contains(name)) {
            let Some(name) = self.reader.property(name, span) else { continue };
            // Blender writes a property that points at an object as that one's name and type.
            let is_a_pointer = value.members().count() == 2 && value.get("type").text() == Some("Object");
            let value = if is_a_pointer { value.get("name") } else { value };
            settings.extend(value.setting(name));
        }
        settings
    }
}

/// The rotation is always given, since a light's default is not none.
fn placed_at((position, rotation, scale): (Vec3, Quat, Vec3), span: Span) -> Vec<Sketch> {
    let mut settings = vec![
        Sketch::made("builtin.position", position.to_array(), span),
        Sketch::made("builtin.rotation", rotation.to_array(), span),
    ];
    settings.extend((scale != Vec3::ONE).then(|| Sketch::made("builtin.scale", scale.to_array(), span)));
    settings
}

/// Whether an author's property sets the same field as a setting of the engine's.
fn is_among(own: &Sketch, properties: &[Sketch]) -> bool {
    own.name
        .text
        .strip_prefix("builtin.")
        .is_some_and(|field| properties.iter().any(|given| same_word(&given.name.text, field)))
}

fn is_skinned(node: Json) -> bool {
    node.get("skin").exists() && node.get("mesh").exists()
}

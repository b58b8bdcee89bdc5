//! Dragging an entity by its handles: in the game at once, in its file when it is let go, and back again with undo.

use glam::{Affine3A, Vec2, Vec3, Vec4};
use lindwurm_base::{Name, native};
use lindwurm_frame::Line;
use lindwurm_player::Session;
use lindwurm_program::Value;
use lindwurm_runtime::World;
use lindwurm_vm::ObjectId;

use super::handles::{Handles, Sight, Tool};
use super::objects;

const MOST_UNDONE: usize = 200;

type Told = Option<Result<String, String>>;

struct Drag {
    entity: ObjectId,
    /// As they were when it began.
    handles: Handles,
    handle: usize,
    grip: Vec3,
    value: Vec4,
}

struct Change {
    entity: ObjectId,
    field: Name,
    /// Before and after, as the file's texts are.
    values: [Vec4; 2],
    file: Name,
    texts: [String; 2],
}

impl Change {
    /// Goes to what was before, or to what came after. A file that has not been edited since gets its very text back.
    fn go_to(&self, side: usize, session: &mut Session) -> Result<String, String> {
        set(session, self.entity, self.field, self.values[side])?;
        if text_of(session, self.file).as_ref() != Some(&self.texts[1 - side]) {
            return objects::write_back(session, self.entity, self.field);
        }
        session
            .driver
            .write_text(self.file, &self.texts[side])
            .map_err(|why| format!("`{}` cannot be written: {why}", self.file))?;
        Ok(format!("put `{}` back in {}", self.field.bare(), self.file))
    }
}

fn text_of(session: &Session, file: Name) -> Option<String> {
    Some(lindwurm_vfs::Encoding::decode(&session.driver.read(file.as_str()).ok()?).0.to_string())
}

#[derive(Default)]
pub(super) struct Placing {
    pub tool: Tool,
    pub snaps: bool,
    drag: Option<Drag>,
    done: Vec<Change>,
    undone: Vec<Change>,
}

/// Through the last camera that shows the pointer, or else the last of all.
pub(super) fn sight(session: &Session) -> Option<Sight> {
    let (frame, pixel) = (&session.presenter.frame, session.presenter.views.mouse.pixel.unwrap_or_default());
    let sights = frame
        .cameras
        .iter()
        .filter(|camera| camera.is_on_screen())
        .map(|&camera| Sight { camera, size: frame.interface.size });
    sights.max_by_key(|sight| sight.camera.ray(pixel / sight.size, 1.0).is_some())
}

fn set(session: &mut Session, entity: ObjectId, field: Name, value: Vec4) -> Result<String, String> {
    let (ty, _) = objects::value_of(session.world(), entity, field).ok_or("the object is gone")?;
    let code = objects::as_code(session.world(), &Value::Vector(value.into()), &ty, usize::MAX);
    objects::set(session, entity, field, &code)
}

impl Placing {
    fn handles(&self, world: &World, picked: Option<ObjectId>) -> Option<(ObjectId, Handles)> {
        let entity = world.store.entity_chain(picked?).next()?;
        let Some((_, Value::Vector(value))) = objects::value_of(world, entity, self.tool.field()) else { return None };
        let parent = Some(world.store.parent(entity)).filter(|&parent| world.store.is_a(parent, native!("Entity")));
        let above = parent.map_or(Affine3A::IDENTITY, |parent| world.store.matrix(parent));
        Some((entity, Handles { tool: self.tool, world: world.store.matrix(entity), above, value: value.into() }))
    }

    pub fn lines(&self, session: &Session, picked: Option<ObjectId>) -> Vec<Line> {
        let Some(((_, handles), sight)) = self.handles(session.world(), picked).zip(sight(session)) else {
            return Vec::new();
        };
        let pointed = || handles.under(&sight, session.presenter.views.mouse.pixel?);
        handles.lines(&sight, self.drag.as_ref().map(|drag| drag.handle).or_else(pointed)).collect()
    }

    pub fn is_dragging(&self) -> bool {
        self.drag.is_some()
    }

    /// Takes hold of the handle under the pointer, if there is one.
    pub fn begin(&mut self, session: &Session, picked: Option<ObjectId>) -> Option<()> {
        let ((entity, handles), sight, pixel) =
            (self.handles(session.world(), picked)?, sight(session)?, session.presenter.views.mouse.pixel?);
        let handle = handles.under(&sight, pixel)?;
        self.drag =
            Some(Drag { entity, handles, handle, grip: handles.grip(&sight, handle, pixel)?, value: handles.value });
        Some(())
    }

    /// Tells only of a failure, which ends the drag.
    pub fn go_on(&mut self, session: &mut Session, pixel: Vec2) -> Told {
        let (Drag { entity, handles, handle, grip, value }, sight) = (self.drag.as_mut()?, sight(session)?);
        let snaps = self.snaps != session.menus.modifiers().control_key();
        let new = Some(handles.dragged(&sight, *handle, [*grip, handles.grip(&sight, *handle, pixel)?], snaps))
            .filter(|new| new.is_finite() && new != value)?;
        *value = new;
        let why = set(session, *entity, handles.tool.field(), new).err()?;
        self.drag = None;
        Some(Err(why))
    }

    pub fn cancel(&mut self, session: &mut Session) -> Told {
        let Drag { entity, handles, .. } = self.drag.take()?;
        Some(set(session, entity, handles.tool.field(), handles.value))
    }

    pub fn finish(&mut self, session: &mut Session) -> Told {
        let Drag { entity, handles, value, .. } = self.drag.take().filter(|drag| drag.value != drag.handles.value)?;
        let field = handles.tool.field();
        Some(objects::write(session, entity, field).map(|(file, told)| {
            // The driver has not read the file again yet.
            let texts = [session.driver.text(file).map(|old| old.text.to_string()), text_of(session, file)]
                .map(Option::unwrap_or_default);
            self.undone.clear();
            self.done.push(Change { entity, field, values: [handles.value, value], file, texts });
            self.done.drain(..self.done.len().saturating_sub(MOST_UNDONE));
            told
        }))
    }

    pub fn undo(&mut self, session: &mut Session) -> Result<String, String> {
        self.undone.push_mut(self.done.pop().ok_or("there is nothing to undo")?).go_to(0, session)
    }

    pub fn redo(&mut self, session: &mut Session) -> Result<String, String> {
        self.done.push_mut(self.undone.pop().ok_or("there is nothing to redo")?).go_to(1, session)
    }
}

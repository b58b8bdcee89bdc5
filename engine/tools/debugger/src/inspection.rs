//! What the client is told of a game that stands still: threads, frames, scopes and values.

use lindwurm_base::name;
use lindwurm_program::{Type, Value};
use lindwurm_runtime::World;
use lindwurm_runtime::debugging::{Frame, Halted};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::evaluate::evaluate;
use crate::protocol::{Answer, Request};
use crate::sources::Sources;
use crate::stepping::self_of;
use crate::variables::{Node, Variables, object_child};

/// The game's own thread. Each waiting task is one too.
pub(crate) const GAME_THREAD: u64 = 1;
const MOST_TASKS_SHOWN: usize = 200;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct OfThread {
    thread_id: u64,
}

impl OfThread {
    pub fn task(&self) -> Option<u64> {
        self.thread_id.checked_sub(GAME_THREAD + 1)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct InFrame {
    frame_id: Option<usize>,
    #[serde(default)]
    pub expression: String,
    #[serde(default)]
    pub context: String,
}

/// What the client has been given numbers for, until the game goes on.
#[derive(Default)]
pub(crate) struct Inspection {
    /// `None` is the tick that all calls are made from.
    frames: Vec<Option<Frame>>,
    variables: Variables,
}

pub(crate) fn threads(halted: Option<&Halted>) -> Json {
    let mut threads = vec![json!({ "id": GAME_THREAD, "name": "game" })];
    for task in halted.into_iter().flat_map(Halted::tasks).take(MOST_TASKS_SHOWN) {
        threads.push(json!({ "id": task.number + GAME_THREAD + 1, "name": task.description }));
    }
    json!({ "threads": threads })
}

impl Inspection {
    /// `None` if it is no request of these.
    pub fn answer(&mut self, request: &Request, halted: &mut Halted, sources: &mut Sources) -> Option<Answer> {
        Some(match request.command.as_str() {
            "stackTrace" => request.arguments().map(|thread| self.stack_trace(&thread, halted, sources)),
            "scopes" => request.arguments().and_then(|at| self.scopes(&at, halted.world())),
            "variables" => {
                let opened = request.arguments().and_then(|page| self.variables.open(&page, halted.world()));
                opened.map(|variables| json!({ "variables": variables }))
            }
            "evaluate" => request.arguments().and_then(|at: InFrame| {
                let (value, ty) = evaluate(halted, self.frame(&at)?, &at.expression, &mut sources.build)?;
                Ok(self.result(value, ty, halted.world()))
            }),
            _ => return None,
        })
    }

    /// The response to `evaluate`.
    pub fn result(&mut self, value: Value, ty: Type, world: &World) -> Json {
        let mut result = self.variables.describe(value, ty, world);
        result["result"] = result["value"].take();
        result
    }

    pub fn frame(&self, at: &InFrame) -> Result<Option<&Frame>, String> {
        let Some(id) = at.frame_id else { return Ok(None) };
        Ok(self.frames.get(id.wrapping_sub(1)).ok_or("the game has gone on since")?.as_ref())
    }

    fn stack_trace(&mut self, thread: &OfThread, halted: &Halted, sources: &mut Sources) -> Json {
        let frames = thread.task().map_or_else(|| halted.stack(), |task| halted.frames_of(task));
        let mut described = Vec::new();
        for frame in frames.into_iter().filter(|frame| !frame.place.anchor.is_native()) {
            let mut entry = sources.position(frame.place);
            entry["name"] = frame.function.name.as_str().into();
            self.frames.push(Some(frame));
            entry["id"] = self.frames.len().into();
            described.push(entry);
        }
        if thread.task().is_none() {
            self.frames.push(None);
            let name = format!("{}tick {}", if halted.depth() == 0 { "after " } else { "" }, halted.world().tick());
            described.push(json!({ "id": self.frames.len(), "name": name, "line": 0, "column": 0 }));
        }
        json!({ "totalFrames": described.len(), "stackFrames": described })
    }

    fn scopes(&mut self, at: &InFrame, world: &World) -> Answer {
        let (store, mut scopes) = (&world.store, Vec::new());
        if let Some(frame) = self.frame(at)? {
            // An inner variable hides an outer one of its name.
            let is_seen =
                |at: usize| frame.variables[at + 1..].iter().all(|(inner, _)| inner.name != frame.variables[at].0.name);
            let locals =
                frame.variables.iter().enumerate().filter(|&(at, (own, _))| own.name != name!("self") && is_seen(at));
            let locals = locals.map(|(_, (own, value))| (own.name.to_string(), value.clone(), own.ty.clone()));
            scopes.push(("Locals", Node::Named(locals.collect())));
            let own = self_of(frame).cloned().zip(frame.function.entry.code.class);
            scopes.extend(own.map(|(object, class)| ("self", Node::Value(object, Type::Object(class)))));
        }
        let roots = [("game", store.game()), ("scene", store.scene())].into_iter().filter(|&(_, id)| store.exists(id));
        let mut globals: Vec<_> = store
            .globals()
            .filter(|&(name, id)| !name.is_native() && !name.as_str().contains('#') && store.exists(id))
            .collect();
        globals.sort_by_key(|(name, _)| name.as_str());
        let all = roots.chain(globals.into_iter().map(|(name, id)| (name.as_str(), id)));
        scopes.push(("Game", Node::Named(all.map(|(name, id)| object_child(name.to_owned(), id, world)).collect())));
        let scope =
            |(name, node)| json!({ "name": name, "variablesReference": self.variables.add(node), "expensive": false });
        Ok(json!({ "scopes": scopes.into_iter().map(scope).collect::<Json>() }))
    }
}

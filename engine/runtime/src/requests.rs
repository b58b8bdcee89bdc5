//! What scripts ask to be done when the tick ends. It is done in the order of their calls.

use std::mem::discriminant;

use lindwurm_base::Name;
use lindwurm_vm::{Fault, ObjectId, Outcome};

use crate::{Game, World};

/// How many may wait at once.
pub const MOST_REQUESTS: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    Save(String),
    Restore(String),
    Delete(String),
    /// A `load` that must wait for a save or a restore. The tick itself carries out any other.
    Load(Name),
    Quit,
}

impl World {
    pub(crate) fn request(&mut self, request: Request) -> Outcome {
        // Across a request of another kind, the same one may come to something else.
        let alike = self.requests.iter().rev().take_while(|&earlier| discriminant(earlier) == discriminant(&request));
        let is_outdone = |earlier: &Request| *earlier == request || matches!(earlier, Request::Load(_));
        if let Some(back) = alike.into_iter().position(is_outdone) {
            self.requests.remove(self.requests.len() - 1 - back);
        }
        if self.requests.len() == MOST_REQUESTS {
            return Err(Fault::new(format!("one tick can save or restore at most {MOST_REQUESTS} slots")));
        }
        self.requests.push_back(request);
        Ok(())
    }

    pub(crate) fn request_scene(&mut self, scene: ObjectId) -> Outcome {
        let must_wait =
            self.requests.iter().any(|it| matches!(it, Request::Save(_) | Request::Restore(_) | Request::Load(_)));
        match self.name(scene).filter(|_| must_wait) {
            Some(name) => self.request(Request::Load(name)),
            None => {
                self.next_scene = Some(scene);
                Ok(())
            }
        }
    }
}

impl Game {
    /// Meeting one may run code that adds others.
    pub fn next_request(&mut self) -> Option<Request> {
        self.world.requests.pop_front()
    }

    /// Meets a [`Request::Load`], between two ticks.
    pub fn load(&mut self, scene: Name) {
        if let Some(scene) = self.world.global(scene).filter(|&id| self.world.is_a(id, lindwurm_base::native!("Scene")))
        {
            self.world.next_scene = None;
            self.run(|run| run.load_scene(scene, Vec::new()));
        }
    }
}

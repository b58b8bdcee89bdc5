//! What scripts ask to be done when the tick ends. It is done in the order of their calls.

use std::collections::VecDeque;
use std::mem::discriminant;

use lindwurm_base::Name;
use lindwurm_vm::{Fault, Outcome};

use crate::Transition;

/// How many may wait at once.
pub const MOST_REQUESTS: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    Save(String),
    Restore(String),
    Delete(String),
    /// A `load` that must wait for a save or a restore. The tick itself carries out any other.
    Load(Name, Transition),
    Quit,
    Online(crate::features::online::Wish),
}

#[derive(Clone, Default)]
pub(crate) struct Requests(VecDeque<Request>);

impl Requests {
    pub fn push(&mut self, request: Request) -> Outcome {
        // Across a request of another kind, the same one may come to something else.
        let is_plain_load = |request: &Request| matches!(request, Request::Load(_, Transition::Load));
        let is_alike = |earlier: &&Request| match request {
            Request::Load(..) => is_plain_load(earlier) && is_plain_load(&request),
            _ => discriminant(*earlier) == discriminant(&request),
        };
        if let Some(back) =
            self.0.iter().rev().take_while(is_alike).position(|earlier| *earlier == request || is_plain_load(earlier))
        {
            self.0.remove(self.0.len() - 1 - back);
        }
        if self.0.len() == MOST_REQUESTS {
            return Err(Fault::new(format!(
                "one tick can save, restore or change scenes at most {MOST_REQUESTS} times"
            )));
        }
        self.0.push_back(request);
        Ok(())
    }

    pub fn pop(&mut self) -> Option<Request> {
        self.0.pop_front()
    }

    /// Whether a `load` must be a request too, in order to come after these.
    pub fn delay_loading(&self) -> bool {
        self.0.iter().any(|request| matches!(request, Request::Save(_) | Request::Restore(_) | Request::Load(..)))
    }

    pub fn loads(&self) -> impl Iterator<Item = (Name, Transition)> {
        self.0.iter().filter_map(|request| {
            if let &Request::Load(scene, transition) = request { Some((scene, transition)) } else { None }
        })
    }

    pub fn leave_the_scene(&self) -> bool {
        self.0.iter().any(|request| matches!(request, Request::Load(..)))
    }
}

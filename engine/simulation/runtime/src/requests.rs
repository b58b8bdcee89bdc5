//! What scripts ask to be done when the tick ends. It is done in the order of their calls.

use std::collections::VecDeque;
use std::mem::discriminant;

use lindwurm_base::Name;
use lindwurm_vm::{Fault, Outcome};

/// How many may wait at once.
pub const MOST_REQUESTS: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    Save(String),
    Restore(String),
    Delete(String),
    /// A `load` that must wait for a save or a restore. The tick itself carries out any other.
    Load(Name, crate::Transition),
    Quit,
}

#[derive(Clone, Default)]
pub(crate) struct Requests(VecDeque<Request>);

impl Requests {
    pub fn push(&mut self, request: Request) -> Outcome {
        // Across a request of another kind, the same one may come to something else.
        let mut alike = self.0.iter().rev().take_while(|&earlier| discriminant(earlier) == discriminant(&request));
        if let Some(back) = alike.position(|earlier| *earlier == request || matches!(earlier, Request::Load(..))) {
            self.0.remove(self.0.len() - 1 - back);
        }
        if self.0.len() == MOST_REQUESTS {
            return Err(Fault::new(format!("one tick can save or restore at most {MOST_REQUESTS} slots")));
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

    pub fn leave_the_scene(&self) -> bool {
        self.0.iter().any(|request| matches!(request, Request::Load(..)))
    }
}

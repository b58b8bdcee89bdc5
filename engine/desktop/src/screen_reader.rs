//! The line to the system's screen readers.

use std::sync::mpsc::{Receiver, Sender, channel};

use accesskit::{ActionHandler, ActionRequest, ActivationHandler, DeactivationHandler, TreeUpdate};
use accesskit_winit::Adapter;
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

pub(crate) struct ScreenReader {
    pub adapter: Adapter,
    pub requests: Receiver<ActionRequest>,
}

/// It is called on other threads.
#[derive(Clone)]
struct Handler(Sender<ActionRequest>);

impl ActivationHandler for Handler {
    /// The next frame gives the tree.
    fn request_initial_tree(&mut self) -> Option<TreeUpdate> {
        None
    }
}

impl ActionHandler for Handler {
    fn do_action(&mut self, request: ActionRequest) {
        // The window may have closed meanwhile.
        let _ = self.0.send(request);
    }
}

impl DeactivationHandler for Handler {
    fn deactivate_accessibility(&mut self) {}
}

impl ScreenReader {
    /// The window must not have been shown yet.
    pub fn new(event_loop: &ActiveEventLoop, window: &Window) -> Self {
        let (sender, requests) = channel();
        let handler = Handler(sender);
        Self {
            adapter: Adapter::with_direct_handlers(event_loop, window, handler.clone(), handler.clone(), handler),
            requests,
        }
    }
}

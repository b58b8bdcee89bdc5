//! A game that takes in the editor's files while it runs.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use lindwurm_driver::Driver;
use lindwurm_player::{Edit, EditSource, Options, Tools};
use lindwurm_vfs::MemoryGame;
use lindwurm_web::Page;
use wasm_bindgen::prelude::*;
use web_time::Instant;

/// A stranger's endless loop is stopped after a fraction of a second, whatever `script_budget` the game asks for.
const BUDGET: u64 = 30_000_000;

#[wasm_bindgen]
#[derive(Clone, Default)]
pub struct LiveGame {
    files: MemoryGame,
    /// Written, and not taken in yet.
    changed: Rc<RefCell<Vec<String>>>,
}

#[wasm_bindgen]
impl LiveGame {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// With no bytes, the file is removed.
    pub fn write(&self, file: String, bytes: Option<Vec<u8>>) {
        self.changed.borrow_mut().extend(self.files.put(&file, bytes));
    }

    pub fn play(&self, page: Page) -> Result<(), JsError> {
        self.changed.take();
        let mut tools = Tools::default();
        tools.inbox.edits = Some(Box::new(self.clone()));
        let options = Options { budget: Some(BUDGET), ..Options::default() };
        lindwurm_web::play(Driver::open(Arc::new(self.files.clone())), options, tools, page)
    }
}

impl EditSource for LiveGame {
    fn deadline(&self) -> Option<Instant> {
        None
    }

    fn take_edit(&mut self, driver: &mut Driver) -> Option<Edit> {
        let (began, files) = (Instant::now(), self.changed.take());
        (!files.is_empty() || driver.has_decoded()).then(|| Edit { began, assets: driver.refresh(&files) })
    }
}

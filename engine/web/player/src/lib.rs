//! Plays a game in a web page. `engine/web/src` has the page's side, and `wasm.d.ts` there describes this one.
//!
//! This crate's Rust API is internal to Lindwurm.
#![cfg(target_arch = "wasm32")]

mod aria;
mod files;
mod host;
mod messages;

use std::cell::RefCell;

use lindwurm_driver::Driver;
use lindwurm_player::{Identity, Options, Project, Recording, Session, Tools};
use lindwurm_vfs::Pack;
use wasm_bindgen::prelude::*;

pub use self::host::{Page, play};

/// An export's game, compiled and not started yet.
#[wasm_bindgen]
pub struct Game {
    driver: RefCell<Option<Driver>>,
    identity: Identity,
}

#[wasm_bindgen]
impl Game {
    #[wasm_bindgen(constructor)]
    pub fn new(pack: Vec<u8>) -> Result<Game, JsError> {
        std::hint::black_box(lindwurm_schema::STAMP);
        let pack =
            Pack::of_bytes(pack.into()).map_err(|why| JsError::new(&format!("the game cannot be opened: {why}")))?;
        let project = Project::of_pack(pack, "game");
        let driver = project.compile();
        if let Some(error) = driver.reports().iter().find(|report| report.is_error()) {
            return Err(JsError::new(&error.brief()));
        }
        Ok(Self { identity: project.identity(&driver), driver: Some(driver).into() })
    }

    /// What its saves and settings are stored under.
    #[wasm_bindgen(js_name = storageKey)]
    pub fn storage_key(&self) -> String {
        self.identity.key()
    }

    /// The hash of the state that a recording ends in, as the console's `status` shows it.
    pub fn replay(&self, recording: &[u8]) -> Result<String, JsError> {
        let recording =
            Recording::from_bytes(recording).map_err(|why| JsError::new(&format!("it cannot be replayed: {why}")))?;
        let mut driver = self.driver.take().ok_or_else(|| JsError::new("it is being played already"))?;
        let hash = Session::replayed_hash(&mut driver, recording).map_err(|_| JsError::new("it cannot be started"))?;
        Ok(format!("{hash:016x}"))
    }

    pub fn play(&self, page: Page) -> Result<(), JsError> {
        let driver = self.driver.take().ok_or_else(|| JsError::new("it is being played already"))?;
        play(driver, Options::default(), Tools::default(), page)
    }
}

//! What the editor asks of a project. Answers are JSON, as the language server's are.

use std::io::Cursor;
use std::sync::Arc;

use js_sys::Function;
use lindwurm_driver::{Driver, Style};
use lindwurm_export::{Details, WebPlayer, web_site, zip_of};
use lindwurm_lsp::InMemory;

use lindwurm_studio::TestResult;
use lindwurm_vfs::{MemoryGame, Pack, Vfs, write_pack};
use wasm_bindgen::prelude::*;

const HAS_ERRORS: &str = "the game has errors; mend them first";

#[wasm_bindgen]
#[derive(Default)]
pub struct Workspace(InMemory);

#[wasm_bindgen]
impl Workspace {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// With no bytes, the file is removed.
    pub fn write(&mut self, file: &str, bytes: Option<Vec<u8>>) {
        self.0.write(file, bytes);
    }

    pub fn diagnostics(&mut self) -> String {
        self.0.diagnostics().to_string()
    }

    pub fn complete(&mut self, file: &str, line: u32, character: u32) -> String {
        self.0.complete(file, line, character).to_string()
    }

    pub fn hover(&mut self, file: &str, line: u32, character: u32) -> String {
        self.0.hover(file, line, character).to_string()
    }

    /// `tell` is given each Test's name, and why it failed if it did.
    pub fn test(&mut self, tell: &Function) -> Result<(), JsError> {
        let driver =
            Some(self.0.driver()).filter(|driver| !driver.has_errors()).ok_or_else(|| JsError::new(HAS_ERRORS))?;
        let tell = |TestResult { name, failure, .. }| {
            let _ = tell.call2(&JsValue::NULL, &name.into(), &failure.map(|report| report.render(Style::Plain)).into());
        };
        lindwurm_studio::run_tests(driver, &lindwurm_studio::TestRun::default(), tell)
            .map_err(|_| JsError::new(HAS_ERRORS))
    }
}

/// Gives the archive that `lindwurm export --target web` would make of a zipped project.
#[wasm_bindgen(js_name = exportForWeb)]
pub fn export_for_web(project: Vec<u8>, wasm: Vec<u8>, script: Vec<u8>, licences: Vec<u8>) -> Result<Vec<u8>, JsError> {
    let (archive, game) = (Pack::of_bytes(project.into())?, MemoryGame::default());
    for file in archive.list("") {
        game.put(&file, Some(archive.read(&file, u64::MAX)?));
    }
    let driver = Driver::open(Arc::new(game.clone()));
    let details = Details::of(driver.build().ok_or_else(|| JsError::new(HAS_ERRORS))?);
    let (shipment, mut pack) = (driver.shipment(), Cursor::new(Vec::new()));
    write_pack(&game.mounts(), |file| shipment.includes(file), &mut pack)?;
    Ok(zip_of(&web_site(WebPlayer { wasm, script, licences }, pack.into_inner(), &details)?, "")?)
}

//! A web page as the host of a game's window.

use std::time::Duration;

use accesskit::{Action, ActionRequest, NodeId, TreeId, TreeUpdate};
use glam::Vec4;
use lindwurm_audio::Mixer;
use lindwurm_driver::Driver;
use lindwurm_player::{App, Clipboard, Host, HostEvent, Options, PlayerFiles, Stop, Tools};
use wasm_bindgen::prelude::*;
use web_sys::HtmlCanvasElement;
use winit::event::Ime;
use winit::event_loop::EventLoop;
use winit::keyboard::KeyCode;
use winit::platform::web::{EventLoopExtWebSys, WindowAttributesExtWebSys};
use winit::window::{Window, WindowAttributes};

use crate::aria;
use crate::files::{BrowserFiles, Storage};

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type Page;

    #[wasm_bindgen(method, getter)]
    fn canvas(this: &Page) -> HtmlCanvasElement;
    #[wasm_bindgen(method, getter)]
    fn storage(this: &Page) -> Storage;
    #[wasm_bindgen(method, js_name = hasGesture)]
    fn has_gesture(this: &Page) -> bool;
    #[wasm_bindgen(method, js_name = hasPointer)]
    fn has_pointer(this: &Page) -> bool;
    #[wasm_bindgen(method, js_name = characterOn)]
    fn character_on(this: &Page, code: &str) -> Option<String>;
    #[wasm_bindgen(method, js_name = setTyping)]
    fn set_typing(this: &Page, field: Option<Vec<f32>>);
    #[wasm_bindgen(method)]
    fn copy(this: &Page, text: &str) -> bool;
    #[wasm_bindgen(method, js_name = nextEvent)]
    fn next_event(this: &Page) -> Option<PageEvent>;
    #[wasm_bindgen(method)]
    fn drew(this: &Page);
    #[wasm_bindgen(method)]
    fn ended(this: &Page, error: Option<String>);

    #[wasm_bindgen(method, getter)]
    fn views(this: &Page) -> Views;

    type Views;

    #[wasm_bindgen(method, getter, js_name = isListening)]
    fn is_listening(this: &Views) -> bool;
    #[wasm_bindgen(method)]
    fn add(this: &Views, id: &str, text: &str, attributes: Vec<String>);
    #[wasm_bindgen(method)]
    fn finish(this: &Views, focus: &str);

    type PageEvent;

    #[wasm_bindgen(method, getter)]
    fn kind(this: &PageEvent) -> String;
    #[wasm_bindgen(method, getter)]
    fn text(this: &PageEvent) -> String;
}

/// Starts the game, which then runs for as long as the page lives.
pub fn play(driver: Driver, options: Options, tools: Tools, page: Page) -> Result<(), JsError> {
    let app = App::new(Box::leak(Box::new(driver)), options, tools, Box::new(page));
    EventLoop::new()?.spawn_app(app);
    Ok(())
}

impl Clipboard for Page {
    /// What is pasted comes as typed text, since a page may not read the clipboard unasked.
    fn text(&mut self) -> Option<String> {
        None
    }

    fn set_text(&mut self, text: String) -> bool {
        self.copy(&text)
    }
}

impl Host for Page {
    fn has_windows(&self) -> bool {
        false
    }

    /// The page's style sizes the canvas.
    fn main_window(&self, mut attributes: WindowAttributes) -> WindowAttributes {
        attributes.inner_size = None;
        // In the playground, a game that starts must not take the keyboard from the editor.
        attributes.with_canvas(Some(self.canvas())).with_active(false).with_prevent_default(true)
    }

    fn announce(&mut self, tree: &dyn Fn() -> TreeUpdate) {
        let views = self.views();
        if views.is_listening() {
            let tree = tree();
            for (id, node) in &tree.nodes {
                if let Some(attributes) = aria::attributes(node) {
                    views.add(&id.0.to_string(), node.value().or(node.label()).unwrap_or(""), attributes);
                }
            }
            views.finish(&tree.focus.0.to_string());
        }
    }

    fn player_files(&mut self, _: &Driver) -> Box<dyn PlayerFiles> {
        Box::new(BrowserFiles::new(self.storage()))
    }

    fn speakers(&self) -> Mixer {
        Mixer::asleep()
    }

    fn allows_sound(&self) -> bool {
        self.has_gesture()
    }

    fn allows_pointer_lock(&self) -> bool {
        self.has_pointer()
    }

    fn clipboard(&self) -> Box<dyn Clipboard> {
        Box::new(self.clone())
    }

    /// winit names its keys as browsers do.
    fn characters_on(&self, keys: &[KeyCode]) -> Vec<(KeyCode, char)> {
        keys.iter().filter_map(|&key| Some((key, self.character_on(&format!("{key:?}"))?.parse().ok()?))).collect()
    }

    fn set_typing(&mut self, _: &Window, field: Option<Vec4>) {
        Page::set_typing(self, field.map(|field| field.to_array().into()));
    }

    fn next_event(&mut self) -> Option<HostEvent> {
        let event = Page::next_event(self)?;
        match event.kind().as_str() {
            "composing" => Some(HostEvent::Ime(Ime::Preedit(event.text(), None))),
            "typed" => Some(HostEvent::Ime(Ime::Commit(event.text()))),
            "activated" => Some(HostEvent::Request(ActionRequest {
                action: Action::Click,
                target_tree: TreeId::ROOT,
                target_node: NodeId(event.text().parse().ok()?),
                data: None,
            })),
            "graphics-reset" => Some(HostEvent::GraphicsReset),
            "touch-only" => Some(HostEvent::TouchOnly),
            _ => None,
        }
    }

    /// The browser asks for the next frame when it wants one.
    fn rest(&mut self, _: Duration, was_drawn: bool) {
        if was_drawn {
            self.drew();
        }
    }

    fn end(&mut self, outcome: Result<(), Stop>) {
        self.ended(match outcome {
            Ok(()) => None,
            Err(Stop::Content(message)) => message,
            Err(Stop::Machine(message)) => Some(message),
        });
    }
}

//! Hands the engine's messages, and a panic's, to the page.

use std::cell::RefCell;

use js_sys::Function;
use lindwurm_player::terminal::{Sink, set_sink};
use wasm_bindgen::prelude::*;

thread_local! {
    static LISTENER: RefCell<Option<Function>> = const { RefCell::new(None) };
}

struct ToListener;

impl Sink for ToListener {
    fn write(&self, text: &str) {
        if let Some(listener) = LISTENER.with_borrow(Clone::clone).filter(|_| !text.is_empty()) {
            let _ = listener.call1(&JsValue::NULL, &text.trim_end().into());
        }
    }

    fn abort(&self, message: &str) -> ! {
        wasm_bindgen::throw_str(message)
    }
}

#[wasm_bindgen(js_name = onMessage)]
pub fn on_message(listener: Function) {
    LISTENER.set(Some(listener));
    set_sink(ToListener);
    std::panic::set_hook(Box::new(|panic| ToListener.write(&panic.to_string())));
}

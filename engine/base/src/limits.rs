//! Warnings that something was left out at a limit. They come from deep inside a frame, on any thread,
//! and would come again with each frame, so each is kept here once until the player shows it.

use std::sync::{Mutex, PoisonError};

static WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Notes a warning, formatted as by `format!`, the first time that this line of code is reached.
#[macro_export]
macro_rules! limit_reached {
    ($($message:tt)*) => {{
        static SAID: std::sync::Once = std::sync::Once::new();
        SAID.call_once(|| $crate::limits::note(format!($($message)*)));
    }};
}

#[doc(hidden)]
pub fn note(warning: String) {
    WARNINGS.lock().unwrap_or_else(PoisonError::into_inner).push(warning);
}

/// Those that are new since the last call.
pub fn take_warnings() -> Vec<String> {
    std::mem::take(&mut WARNINGS.lock().unwrap_or_else(PoisonError::into_inner))
}

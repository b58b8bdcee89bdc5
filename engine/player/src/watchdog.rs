//! Ends the process over a frame that never ends. A call into a graphics driver cannot be interrupted in any other way.

use std::sync::Once;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// For a picture of up to so many pixels; a larger one gets more.
const SECONDS: u64 = 20;
const PIXELS: u64 = 1920 * 1080;

/// Zero while nothing is being drawn. It is counted down, so that a machine's sleep does not count.
static SECONDS_LEFT: AtomicU64 = AtomicU64::new(0);

pub(crate) fn watch<T>((width, height): (u32, u32), draw: impl FnOnce() -> T) -> T {
    static STARTED: Once = Once::new();
    // A web page has no thread for it, and the browser watches the GPU itself.
    STARTED.call_once(|| _ = std::thread::Builder::new().name("watchdog".to_owned()).spawn(count_down));
    SECONDS_LEFT.store(SECONDS * (u64::from(width) * u64::from(height)).div_ceil(PIXELS).max(1), Relaxed);
    let drawn = draw();
    SECONDS_LEFT.store(0, Relaxed);
    drawn
}

fn count_down() {
    while SECONDS_LEFT.try_update(Relaxed, Relaxed, |left| left.checked_sub(1)) != Ok(1) {
        std::thread::sleep(Duration::from_secs(1));
    }
    crate::terminal::abort(&format!(
        "a frame has not ended in {SECONDS} seconds; look for a loop in a shader program that never ends"
    ));
}

//! Physics, animation, levels and streaming.

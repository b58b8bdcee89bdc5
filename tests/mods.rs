//! Mods over a game.

//! Menus and HUDs.

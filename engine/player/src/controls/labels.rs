//! What the keys are marked with in the player's layout.

use std::collections::BTreeMap;

use lindwurm_base::Name;
use lindwurm_runtime::DeviceInput;
use winit::keyboard::KeyCode::{self, *};

use crate::Host;
use crate::devices::key_word;

/// The keys that layouts differ in, and what a US keyboard has on them. The digits are marked as such everywhere.
const KEYS: [KeyCode; 37] = [
    KeyA,
    KeyB,
    KeyC,
    KeyD,
    KeyE,
    KeyF,
    KeyG,
    KeyH,
    KeyI,
    KeyJ,
    KeyK,
    KeyL,
    KeyM,
    KeyN,
    KeyO,
    KeyP,
    KeyQ,
    KeyR,
    KeyS,
    KeyT,
    KeyU,
    KeyV,
    KeyW,
    KeyX,
    KeyY,
    KeyZ,
    Minus,
    Equal,
    Comma,
    Period,
    Slash,
    Semicolon,
    Quote,
    Backquote,
    Backslash,
    BracketLeft,
    BracketRight,
];
const US: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ-=,./;'`\\[]";
/// A keyboard for another script is marked with the US letters too.
const LAST_LATIN: char = '\u{24f}';

/// Only where they differ from the US ones.
#[derive(Default)]
pub(super) struct Labels(BTreeMap<Name, char>);

impl Labels {
    pub fn read(&mut self, host: &dyn Host) {
        for (key, character) in host.characters_on(&KEYS) {
            self.learn(key, character);
        }
    }

    /// `character` is what the key gives by itself.
    pub fn learn(&mut self, key: KeyCode, character: char) {
        let Some((_, usual)) = KEYS.into_iter().zip(US.chars()).find(|&(known, _)| known == key) else { return };
        // The capital of `ß` is two letters.
        let label = character.to_uppercase().to_string().parse().unwrap_or(character);
        if label == usual || label > LAST_LATIN || label.is_control() {
            self.0.remove(&Name::new(&key_word(key)));
        } else {
            self.0.insert(Name::new(&key_word(key)), label);
        }
    }

    /// What a game that knows these labels must be told.
    pub fn news<'a>(&'a self, known: &'a BTreeMap<Name, char>) -> impl Iterator<Item = DeviceInput> {
        let keys = self.0.keys().chain(known.keys().filter(|key| !self.0.contains_key(key)));
        keys.filter(|key| self.0.get(key) != known.get(key))
            .map(|&key| DeviceInput::KeyLabel(key, self.0.get(&key).copied()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_latin_marks_that_differ_are_told() {
        let mut labels = Labels::default();
        for (key, character) in
            [(KeyW, 'z'), (KeyS, 's'), (KeyA, 'ф'), (Minus, 'ß'), (Digit1, '&'), (BracketRight, ']')]
        {
            labels.learn(key, character);
        }
        let label = |key, label| DeviceInput::KeyLabel(Name::new(key), label);
        let news: Vec<_> = labels.news(&[(Name::new("q"), 'A')].into()).collect();
        assert_eq!(news, [label("minus", Some('ß')), label("w", Some('Z')), label("q", None)]);
    }
}

//! Notes by name.

use lindwurm_base::math;

/// The pitch is in hertz, and zero is a rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Note {
    pub hertz: f32,
    pub beats: u32,
}

/// Reads `C4 F#4 - Bb3 . | A4`: a dash holds the note before it, a dot is a rest, and a bar line is for the eye.
/// The error is the word that is none of those.
pub fn read_melody(text: &str) -> Result<Vec<Note>, &str> {
    let mut notes: Vec<Note> = Vec::new();
    for word in text.split_whitespace().filter(|word| *word != "|") {
        match (word, notes.last_mut()) {
            ("-", Some(last)) => last.beats += 1,
            ("-" | ".", _) => notes.push(Note { hertz: 0.0, beats: 1 }),
            _ => notes.push(Note { hertz: pitch(word).ok_or(word)?, beats: 1 }),
        }
    }
    Ok(notes)
}

fn pitch(name: &str) -> Option<f32> {
    let (letter, shift, octave) = match *name.as_bytes() {
        [letter, octave] => (letter, 0.0, octave),
        [letter, b'#', octave] => (letter, 1.0, octave),
        [letter, b'b', octave] => (letter, -1.0, octave),
        _ => return None,
    };
    let step = b"C D EF G A B".iter().position(|&known| known == letter.to_ascii_uppercase())?;
    let from_a4 = step as f32 + shift - 9.0 + 12.0 * (char::from(octave).to_digit(10)? as f32 - 4.0);
    Some(440.0 * math::exp2(from_a4 / 12.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_pitches() {
        let notes = read_melody("A4 - | c4 . F#5 Bb2").unwrap();
        let found: Vec<_> = notes.iter().map(|note| (note.hertz.round() as u32, note.beats)).collect();
        assert_eq!(found, [(440, 2), (262, 1), (0, 1), (740, 1), (117, 1)]);
        assert_eq!(read_melody("C4 H4"), Err("H4"));
    }
}

//! Wavefront OBJ. Points, lines and curves are passed over.

use glam::{Vec2, Vec3};

use super::draft::Draft;
use super::text::{self, color_bytes, number, quoted, split_word, vector};
use crate::Result;
use lindwurm_assets::refuse;
use lindwurm_assets::soup::{Corner, Smoothing, Soup};

struct Reader {
    soup: Soup,
    colors: Vec<[u8; 4]>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    smoothing: Smoothing,
    has_material: bool,
    library: String,
    corners: Vec<Corner>,
}

pub(super) fn read(bytes: &[u8]) -> Result<Draft> {
    let mut reader = Reader {
        soup: Soup::default(),
        colors: Vec::new(),
        uvs: Vec::new(),
        normals: Vec::new(),
        smoothing: Smoothing::usual(),
        has_material: false,
        library: String::new(),
        corners: Vec::new(),
    };
    let (text, mut continued) = (text::decode(bytes), String::new());
    for (number, line) in text::lines(&text).chain([(0, "")]) {
        if let Some(start) = line.strip_suffix('\\').filter(|_| !line.starts_with('#')) {
            continued.extend([start, " "]);
            continue;
        }
        let whole = if continued.is_empty() { None } else { Some(std::mem::take(&mut continued) + line) };
        reader.line(whole.as_deref().unwrap_or(line)).map_err(|why| why.within(format!("line {number}")))?;
    }
    Ok(Draft { welded: reader.soup.weld()?, library: reader.library })
}

/// Counted from 1, or backwards from the latest.
fn index(word: &str, count: usize, what: &str) -> Result<usize> {
    match word.parse::<isize>() {
        Ok(index) if (1..=count).contains(&index.unsigned_abs()) => {
            Ok(if index > 0 { index as usize - 1 } else { count - index.unsigned_abs() })
        }
        Ok(index) => refuse!("a face names {what} {index}, and there are {count}"),
        Err(_) => refuse!("{} is not the number of a {what}", quoted(word)),
    }
}

impl Reader {
    fn line(&mut self, line: &str) -> Result<()> {
        let (keyword, rest) = split_word(line);
        let mut words = rest.split_ascii_whitespace().take_while(|word| !word.starts_with('#'));
        match keyword {
            "v" => {
                self.soup.add_point(vector(&mut words)?);
                let more = [words.next(), words.next(), words.next()];
                let color = more[2].and_then(|_| vector(&mut more.into_iter().flatten()).ok()).unwrap_or(Vec3::ONE);
                self.colors.push(color_bytes(if color.max_element() > 1.5 { color / 255.0 } else { color }));
            }
            "vt" => {
                let uv = Vec2::new(number(words.next())?, 1.0 - number(words.next().or(Some("0")))?);
                self.uvs.push(if uv.is_finite() { uv } else { Vec2::ZERO });
            }
            "vn" => self.normals.push(vector(&mut words).unwrap_or_default().normalize_or_zero()),
            "f" => {
                self.corners.clear();
                for word in words {
                    self.corners.push(self.corner(word)?);
                }
                self.soup.polygon(&self.corners, self.smoothing)?;
            }
            "s" => {
                let group = words.next().and_then(|word| if word == "on" { Some(1) } else { word.parse::<u32>().ok() });
                self.smoothing =
                    Smoothing::groups(group.filter(|&group| group > 0).map_or(0, |group| 1 << (group % 32)));
            }
            "o" | "g" if !self.has_material => self.soup.begin(rest, ""),
            "usemtl" => {
                self.has_material = true;
                self.soup.begin(rest, rest);
            }
            "mtllib" => self.library.extend([rest, "\n"]),
            _ => {}
        }
        Ok(())
    }

    fn corner(&self, word: &str) -> Result<Corner> {
        let mut parts = word.split('/');
        let point = index(parts.next().unwrap_or(""), self.soup.points.len(), "vertex")?;
        // Exporters write 0 for what a face lacks, and name lists that they have left out.
        let mut optional = |count: usize, what| {
            let word = parts.next().filter(|word| count > 0 && !matches!(*word, "" | "0"));
            word.map(|word| index(word, count, what)).transpose()
        };
        let (uv, normal) = (optional(self.uvs.len(), "texture coordinate")?, optional(self.normals.len(), "normal")?);
        Ok(Corner {
            point: point as u32,
            uv: uv.map_or(Vec2::ZERO, |uv| self.uvs[uv]),
            normal: normal.map_or(Vec3::ZERO, |normal| self.normals[normal]),
            color: self.colors[point],
        })
    }
}

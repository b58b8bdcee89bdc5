//! STL, as text or binary. Its normals are often zero or wrong, so they are worked out anew.

use std::collections::HashMap;

use glam::Vec3;

use super::draft::Draft;
use super::text::{self, vector};
use crate::Result;
use crate::binary::Reader;
use lindwurm_assets::soup::{Corner, Smoothing, Soup};
use lindwurm_assets::{Mesh, refuse};

const HEADER: usize = 84;
const FACET: usize = 50;

fn promised_facets(bytes: &[u8]) -> Result<usize> {
    Reader(bytes).at(HEADER - 4)?.size()
}

/// A binary file may well begin with `solid`, so its length is the better sign.
pub(super) fn is_exactly_binary(bytes: &[u8]) -> bool {
    promised_facets(bytes)
        .is_ok_and(|facets| facets > 0 && bytes.len() as u64 == HEADER as u64 + facets as u64 * FACET as u64)
}

#[derive(Default)]
struct Facets {
    soup: Soup,
    points: HashMap<[u32; 3], u32>,
}

impl Facets {
    fn corner(&mut self, point: Vec3) -> Corner {
        let key = (point + 0.0).to_array().map(f32::to_bits);
        Corner::at(*self.points.entry(key).or_insert_with(|| self.soup.add_point(point)))
    }

    fn binary(&mut self, bytes: &[u8]) -> Result<()> {
        let (promised, room) = (promised_facets(bytes)?, (bytes.len() - HEADER) / FACET);
        if promised > room {
            refuse!("its header promises {promised} triangles, and the file has room for {room}");
        }
        // Some writers never go back to fill in the count.
        let count = if promised == 0 { room } else { promised };
        Mesh::within_limits(count, 0)?;
        for facet in Reader(&bytes[HEADER..]).records(count, FACET)? {
            let mut points = facet.at(12)?;
            let corners = [points.vec3()?, points.vec3()?, points.vec3()?].map(|point| self.corner(point));
            self.soup.triangle(corners, Smoothing::usual())?;
        }
        Ok(())
    }

    fn text(&mut self, text: &str) -> Result<()> {
        let (mut corners, mut is_open) = (Vec::new(), false);
        for (number, line) in text::lines(text) {
            let mut words = line.split_ascii_whitespace();
            while let Some(word) = words.next() {
                let is = |keyword: &str| word.eq_ignore_ascii_case(keyword);
                if is("vertex") {
                    let point = vector(&mut words).map_err(|why| why.within(format!("line {number}")))?;
                    corners.push(self.corner(point));
                } else if is("endloop") || is("endfacet") && !corners.is_empty() {
                    if corners.len() < 3 {
                        refuse!("line {number}: a facet has only {} corners", corners.len());
                    }
                    self.soup.polygon(&corners, Smoothing::usual())?;
                    corners.clear();
                } else if is("solid") && !line.contains("facet") {
                    self.soup.begin(text::split_word(line).1, "");
                    break;
                }
                is_open = is("facet") || is_open && !is("endfacet");
            }
        }
        if is_open {
            refuse!("the file ends in the middle of a facet");
        }
        Ok(())
    }
}

pub(super) fn is_text(bytes: &[u8]) -> bool {
    let start = text::decode(&bytes[..bytes.len().min(512)]).to_ascii_lowercase();
    !is_exactly_binary(bytes) && !start.contains('\0') && (start.contains("solid") || start.contains("facet"))
}

pub(super) fn read(bytes: &[u8]) -> Result<Draft> {
    let mut facets = Facets::default();
    if is_text(bytes) {
        facets.text(&text::decode(bytes))?;
    } else {
        facets.binary(bytes)?;
    }
    Ok(Draft { welded: facets.soup.weld()?, library: String::new() })
}

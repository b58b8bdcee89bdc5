//! The tiles of a layer, in any of Tiled's encodings.

use std::io::Read;

use base64::Engine;
use glam::{I64Vec2, IVec2};

use super::element::Element;
use crate::parts::MOST_CELLS;

const LONGEST_SIDE: i64 = 1 << 16;

/// Gives the cell of the first tile, and the rows without the empty cells at their ends. The first has the layer's width.
pub(super) fn rows(layer: &Element, is_infinite: bool) -> Result<(IVec2, Vec<Vec<u32>>), String> {
    let Some(data) = layer.child("data") else { return Ok(Default::default()) };
    let area = |holder: &Element| {
        [["x", "y"], ["width", "height"]].map(|names| holder.pair(names, 0.0).as_ivec2().as_i64vec2())
    };
    let mut chunks: Vec<_> = data.all("chunk").map(|chunk| (chunk, area(chunk))).collect();
    if chunks.is_empty() && (!is_infinite || data.child("tile").is_some() || !data.text.trim().is_empty()) {
        chunks.push((data, [I64Vec2::ZERO, area(layer)[1]]));
    }
    let corners = chunks.iter().map(|&(_, [at, size])| (at, at + size.max(I64Vec2::ZERO)));
    let (least, most) = corners.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
    let cells = |size: I64Vec2| size.x.max(1).saturating_mul(size.y.max(1));
    if cells(most - least).max(chunks.iter().fold(0, |sum, (_, [_, size])| cells(*size).saturating_add(sum)))
        > MOST_CELLS as i64
    {
        return Err(format!("a layer may span {MOST_CELLS} cells"));
    } else if (most - least).max_element() > LONGEST_SIDE {
        return Err(format!("a layer may span {LONGEST_SIDE} cells each way"));
    }
    let mut rows = vec![Vec::new(); (most - least).y as usize];
    for (holder, [at, size]) in chunks.into_iter().filter(|(_, [_, size])| size.min_element() > 0) {
        let (tiles, at) = (decode(data, holder, cells(size) as usize)?, at - least);
        for (row, own) in rows[at.y as usize..].iter_mut().zip(tiles.chunks(size.x as usize)) {
            let own = &own[..own.iter().rposition(|&tile| tile != 0).map_or(0, |last| last + 1)];
            if !own.is_empty() {
                row.resize(row.len().max(at.x as usize + own.len()), 0);
                row[at.x as usize..][..own.len()].copy_from_slice(own);
            }
        }
    }
    if let Some(first) = rows.first_mut() {
        first.resize((most - least).x as usize, 0);
    }
    Ok((least.as_ivec2(), rows))
}

fn decode(data: &Element, holder: &Element, count: usize) -> Result<Vec<u32>, String> {
    let tiles: Vec<u32> = if data.get("encoding") == "base64" {
        let packed =
            base64::engine::general_purpose::STANDARD.decode(holder.text.split_whitespace().collect::<String>());
        let packed = packed.map_err(|why| format!("its tiles are damaged: {why}"))?;
        let unpacker: Box<dyn Read> = match data.get("compression") {
            "" => Box::new(&packed[..]),
            "zlib" => Box::new(flate2::read::ZlibDecoder::new(&packed[..])),
            "gzip" => Box::new(flate2::read::GzDecoder::new(&packed[..])),
            "zstd" => Box::new(
                ruzstd::StreamingDecoder::new(&packed[..]).map_err(|why| format!("its tiles are damaged: {why}"))?,
            ),
            _ => return Err("its tiles are compressed in an unknown way".to_owned()),
        };
        let mut bytes = Vec::new();
        unpacker
            .take(4 * count as u64 + 4)
            .read_to_end(&mut bytes)
            .map_err(|why| format!("its tiles are damaged: {why}"))?;
        bytes.as_chunks().0.iter().map(|&tile| u32::from_le_bytes(tile)).collect()
    } else if holder.child("tile").is_some() {
        holder.all("tile").map(|tile| tile.whole("gid")).collect()
    } else {
        let numbers = holder.text.split(',').map(|tile| tile.trim().parse());
        numbers.collect::<Result<_, _>>().map_err(|_| "its tiles are not all whole numbers")?
    };
    if tiles.len() == count { Ok(tiles) } else { Err(format!("it should have {count} tiles, and has {}", tiles.len())) }
}

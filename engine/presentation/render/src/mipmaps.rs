//! Ever smaller versions of a texture.

use glam::{UVec2, UVec3, Vec3, Vec4};

/// The next level, or none after a single texel. Layers stay apart unless it `is_volume`.
pub(crate) fn halved<T: Copy>(
    texels: &[T],
    size: UVec3,
    is_volume: bool,
    mean: fn(&[T]) -> T,
) -> Option<(Vec<T>, UVec3)> {
    let step = UVec3::new(2, 2, if is_volume { 2 } else { 1 });
    let half = (size / step).max(UVec3::ONE);
    if half == size {
        return None;
    }
    let at = |place: UVec3| {
        let place = place.min(size - 1).as_usizevec3();
        texels[(place.z * size.y as usize + place.y) * size.x as usize + place.x]
    };
    let mut smaller = Vec::with_capacity(half.as_usizevec3().element_product());
    for (z, y) in (0..half.z).flat_map(|z| (0..half.y).map(move |y| (z, y))) {
        smaller.extend((0..half.x).map(|x| {
            let corner = UVec3::new(x, y, z) * step;
            let texel = |n: usize| at(corner + UVec3::new(n as u32 & 1, n as u32 >> 1 & 1, n as u32 >> 2));
            if is_volume {
                mean(&std::array::from_fn::<_, 8, _>(texel))
            } else {
                mean(&std::array::from_fn::<_, 4, _>(texel))
            }
        }));
    }
    Some((smaller, half))
}

fn wide(texel: &[u8; 4]) -> Vec4 {
    Vec4::from(texel.map(f32::from))
}

fn narrow(texel: Vec4) -> [u8; 4] {
    texel.to_array().map(|channel| (channel + 0.5) as u8)
}

pub(crate) fn mean_data(block: &[[u8; 4]]) -> [u8; 4] {
    narrow(block.iter().map(wide).sum::<Vec4>() / block.len() as f32)
}

/// Averages squares, which is near to averaging light, and weighs by alpha so that unseen colours do not bleed.
pub(crate) fn mean_color(block: &[[u8; 4]]) -> [u8; 4] {
    let sum: Vec4 = block.iter().map(wide).map(|texel| (texel * texel).with_w(1.0) * (texel.w + 0.01)).sum();
    narrow((sum / sum.w).map(f32::sqrt).with_w(sum.w / block.len() as f32))
}

/// Gives unseen texels the colour of the seen ones beside them. Smoothing mixes the two, and most programs leave them black.
pub(crate) fn with_rims(texels: &[[u8; 4]], size: UVec2) -> Vec<[u8; 4]> {
    let (width, height) = (size.x as usize, size.y as usize);
    let rimmed = |(at, &texel): (usize, &[u8; 4])| {
        let (x, y, mut sum) = (at % width, at / width, [0_u32; 4]);
        for row in (y.saturating_sub(1)..height.min(y + 2)).filter(|_| texel[3] == 0) {
            for &[red, green, blue, alpha] in &texels[row * width..][x.saturating_sub(1)..width.min(x + 2)] {
                for (sum, channel) in sum.iter_mut().zip([red, green, blue, 1]) {
                    *sum += u32::from(channel) * u32::from(alpha);
                }
            }
        }
        let [red, green, blue, weight] = sum;
        if weight == 0 { texel } else { [red, green, blue, 0].map(|channel| (channel / weight) as u8) }
    };
    texels.iter().enumerate().map(rimmed).collect()
}

pub(crate) fn mean_light(block: &[[f32; 3]]) -> [f32; 3] {
    (block.iter().copied().map(Vec3::from).sum::<Vec3>() / block.len() as f32).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_end_at_one_texel_and_unseen_colours_do_not_bleed() {
        let (texels, size) =
            halved(&[[255, 0, 0, 255], [0, 255, 0, 0]], UVec3::new(2, 1, 1), false, mean_color).unwrap();
        assert!(matches!(texels[..], [[255, 0..=2, 0, 128]]), "{texels:?}");
        assert_eq!(halved(&texels, size, false, mean_color), None);
        let layers = |is_volume| halved(&[[0; 4]; 16], UVec3::new(2, 2, 4), is_volume, mean_data).unwrap().1.z;
        assert_eq!((layers(false), layers(true)), (4, 2));
    }
}

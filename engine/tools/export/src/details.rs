//! What a system shows of a game before it runs.

use std::io::{self, Cursor};

use image::imageops::{FilterType, overlay, resize};
use image::{ImageFormat, RgbaImage};
use lindwurm_base::native;
use lindwurm_driver::Build;

#[derive(Default)]
pub struct Details {
    pub title: String,
    /// It stays the same through updates.
    pub save_name: String,
    pub version: String,
    icon: Option<RgbaImage>,
}

impl Details {
    pub fn of(build: &Build) -> Self {
        let game = build.program.game.and_then(|game| build.program.object(game));
        let text = |field| {
            let text = game.as_ref()?.value(field).as_str()?.replace(char::is_control, " ");
            Some(text).filter(|text| !text.is_empty())
        };
        let title = text(native!("title")).unwrap_or_default();
        Self {
            save_name: text(native!("save_name")).unwrap_or_else(|| title.clone()),
            title,
            version: text(native!("version")).unwrap_or_else(|| "1.0".to_owned()),
            icon: build.icon().and_then(|icon| RgbaImage::from_raw(icon.width(), icon.height(), icon.bytes().to_vec())),
        }
    }

    /// The numbers that the version begins with: 1, 2, 0 and 0 for `v1.2-beta3`.
    pub(crate) fn version_numbers(&self) -> [u16; 4] {
        let from_digit = self.version.trim_start_matches(|letter: char| !letter.is_ascii_digit());
        let numbers = from_digit.split(|letter: char| !letter.is_ascii_digit() && letter != '.').next().unwrap_or("");
        let mut numbers = numbers.split('.').map_while(|number| number.parse().ok());
        std::array::from_fn(|_| numbers.next().unwrap_or(0))
    }

    /// In the middle of a square. A small one is taken for pixel art, and stays crisp.
    pub(crate) fn icon(&self, side: u32) -> Option<RgbaImage> {
        let icon = self.icon.as_ref()?;
        let longest = icon.width().max(icon.height());
        let fit = |length: u32| (length * side / longest).max(1);
        let filter = if longest <= 64 && longest < side { FilterType::Nearest } else { FilterType::Lanczos3 };
        let (fitted, mut square) =
            (resize(icon, fit(icon.width()), fit(icon.height()), filter), RgbaImage::new(side, side));
        overlay(&mut square, &fitted, ((side - fitted.width()) / 2).into(), ((side - fitted.height()) / 2).into());
        Some(square)
    }

    pub(crate) fn icon_as_png(&self, side: u32) -> io::Result<Option<Vec<u8>>> {
        let (Some(icon), mut png) = (self.icon(side), Cursor::new(Vec::new())) else { return Ok(None) };
        icon.write_to(&mut png, ImageFormat::Png).map_err(io::Error::other)?;
        Ok(Some(png.into_inner()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_gives_the_numbers_that_it_begins_with() {
        let numbers = |version: &str| Details { version: version.to_owned(), ..Details::default() }.version_numbers();
        assert_eq!(
            ["v1.2-beta3", "1.2.3.4.5", "demo", "3.70000"].map(numbers),
            [[1, 2, 0, 0], [1, 2, 3, 4], [0; 4], [3, 0, 0, 0]]
        );
    }

    #[test]
    fn a_wide_icon_keeps_its_shape() {
        let details = Details { icon: Some(RgbaImage::from_pixel(4, 2, [255; 4].into())), ..Details::default() };
        let icon = details.icon(16).unwrap();
        assert_eq!([3, 4, 11, 12].map(|y| icon.get_pixel(0, y)[3]), [0, 255, 255, 0]);
    }
}

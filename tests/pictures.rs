//! From content to pixels. These need an adapter, and fail without one.

mod allocations;
mod crowds;
mod fidelity;
mod flat;
mod gltf;
mod graph;
mod lighting;
mod live;
mod look;
mod mistakes;
mod posing;
mod surfaces;
mod tiles;
mod windows;

use glam::Vec3;

use crate::harness::Project;

const SIZE: (u32, u32) = (160, 120);
const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];

const PRELUDE: &str = "Game { start stage }
Material red { shading unlit; diffuse_color 1 0 0 }
Material green { shading unlit; diffuse_color 0 1 0 }
Material chalk { diffuse_color 0.8; specular_color 0 }
";

/// A game whose scene has a blue background, and these objects.
fn stage(top_level: &str, objects: &str) -> Project {
    let scene = format!("Scene stage {{\nbackground 0 0 1\nambient 0.1\n{objects}\n}}");
    Project::with(&[("game.kdl", &format!("{PRELUDE}{top_level}\n{scene}\n"))])
}

fn paint(project: &Project, name: &str, (width, height): (u32, u32), color: impl Fn(u32, u32) -> [u8; 4]) {
    image::RgbaImage::from_fn(width, height, |x, y| color(x, y).into()).save(project.root.join(name)).unwrap();
}

struct Picture(image::RgbImage);

impl Picture {
    fn of(project: &Project) -> Self {
        Self::with(project, &[])
    }

    fn with(project: &Project, flags: &[&str]) -> Self {
        let (file, size) = (project.outside("shot.png"), format!("{}x{}", SIZE.0, SIZE.1));
        let outcome = project.run(&[&["run", "--headless", "--size", &size, "--screenshot", &file], flags].concat());
        assert!(outcome.status == 0 && !outcome.err.contains("GPU"), "{}", outcome.err);
        Self(image::open(file).unwrap().into_rgb8())
    }

    /// In 0..1 from the top left.
    fn at(&self, x: f32, y: f32) -> [u8; 3] {
        self.0.get_pixel((x * SIZE.0 as f32) as u32, (y * SIZE.1 as f32) as u32).0
    }

    #[track_caller]
    fn shows(&self, points: &[(f32, f32, [u8; 3])]) {
        for &(x, y, wanted) in points {
            let found = self.at(x, y);
            assert!(
                (0..3).all(|lane| found[lane].abs_diff(wanted[lane]) <= 3),
                "({x}, {y}) is {found:?}, not {wanted:?}"
            );
        }
    }

    /// The light at a point.
    fn light(&self, x: f32, y: f32) -> Vec3 {
        linear(Vec3::from(self.at(x, y).map(f32::from)) / 255.0)
    }

    /// How many pixels differ visibly.
    fn differing(&self, other: &Self) -> usize {
        self.0.pixels().zip(other.0.pixels()).filter(|(a, b)| (0..3).any(|lane| a[lane].abs_diff(b[lane]) > 8)).count()
    }

    /// How many pixels have none of these colours.
    fn others_than(&self, colors: &[[u8; 3]]) -> usize {
        self.0.pixels().filter(|pixel| !colors.contains(&pixel.0)).count()
    }
}

fn linear(srgb: Vec3) -> Vec3 {
    srgb.map(|c| if c > 0.04045 { ((c + 0.055) / 1.055).powf(2.4) } else { c / 12.92 })
}

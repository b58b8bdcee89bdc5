//! What the programs of a pass are given as `view`.

use bytemuck::Zeroable;
use glam::{Vec3, Vec4, Vec4Swizzles};
use lindwurm_shader::{Dimension, VIEW_BYTES};

use super::passes::{Planner, WHOLE};
use super::{BindGroup, Resource, ViewSlot};
use crate::eye::Eye;
use crate::features::{Feature, Features};
use crate::targets::Attachment;
use crate::textures::{Decoding, Sampling};
use crate::uniforms::{ViewUniforms, linear};

impl Planner<'_> {
    /// What every view knows of the frame.
    pub fn view_uniforms(&self) -> (ViewUniforms, Features) {
        let (frame, mut view) = (self.frame, ViewUniforms::zeroed());
        view.time = frame.time;
        view.data = self.data;
        view.viewport = WHOLE;
        view.level_count = 1;
        view.ambient = linear(frame.ambient);
        view.background = linear(frame.background).extend(frame.background.w.clamp(0.0, 1.0));
        if let Some(fog) = frame.fog {
            view.fog_start = fog.start;
            view.fog_per_metre = (fog.end - fog.start).max(1e-3).recip();
        }
        if let Some(fog) = frame.height_fog {
            view.height_fog = Vec3::new(fog.density, fog.level, fog.depth.max(1e-3).recip());
        }
        let features = Features::default().with(Feature::HeightFog, frame.height_fog.is_some());
        let Some(sky) = &frame.sky else { return (view, features) };
        let sun_radius = Vec4::X * sky.sun_size.to_radians() / 2.0;
        view.sky =
            [linear(sky.zenith_color).extend(sky.brightness), linear(sky.ground_color).extend(sky.clouds), sun_radius];
        (
            view,
            features
                .with(Feature::Sky, true)
                .with(Feature::SkyMap, sky.map.is_some())
                .with(Feature::Clouds, sky.clouds > 0.0),
        )
    }

    /// The same, with an eye and its lights.
    pub fn view_through(&self, eye: Option<&Eye>) -> (ViewUniforms, Features) {
        let (mut view, mut features) = self.view_uniforms();
        if let Some(eye) = eye {
            features = features.union(eye.describe(&mut view)).union(eye.describe_lights(self.frame, &mut view));
        }
        (view, features)
    }

    /// `viewport` is in pixels.
    pub fn push_view(
        &mut self,
        uniforms: &mut ViewUniforms,
        viewport: Vec4,
        shadow_map: Option<&Attachment>,
    ) -> ViewSlot {
        uniforms.corner = viewport.xy();
        uniforms.size = viewport.zw();
        self.push_view_as_is(uniforms, viewport, shadow_map)
    }

    pub fn push_view_as_is(
        &mut self,
        uniforms: &ViewUniforms,
        viewport: Vec4,
        shadow_map: Option<&Attachment>,
    ) -> ViewSlot {
        let textures = &mut self.store.textures;
        let sky = match self.frame.sky.as_ref().and_then(|sky| sky.map.as_ref()) {
            Some(map) => textures.view(self.gpu, &map.bitmap, Dimension::Cube, Decoding::Color),
            None => textures.white(Dimension::Cube),
        };
        let resources = [
            Resource::Uniforms(VIEW_BYTES),
            Resource::Texture(shadow_map.map_or(&textures.no_shadows, |map| &map.readable).clone()),
            Resource::Sampler(textures.comparing.clone()),
            Resource::Texture(sky),
            Resource::Sampler(textures.sampler(self.gpu, Sampling::SMOOTH)),
        ];
        let group =
            BindGroup { layout: self.store.pipelines.view_layout.clone(), entries: (0..).zip(resources).collect() };
        ViewSlot {
            group: self.plan.push_group(group),
            offset: self.plan.push_uniforms(bytemuck::bytes_of(uniforms)),
            viewport,
        }
    }
}

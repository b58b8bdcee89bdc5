//! The capitalised `override` constants of programs. A software GPU runs both sides of a branch, so what a draw does
//! not need must be compiled out.

macro_rules! features {
    ($($feature:ident = $name:literal,)*) => {
        #[derive(Clone, Copy)]
        pub(crate) enum Feature { $($feature),* }

        const NAMES: &[&str] = &[$($name),*];
    };
}

features! {
    Orthographic = "ORTHOGRAPHIC",
    Sun = "SUN",
    SunShadows = "SUN_SHADOWS",
    Lamps = "LAMPS",
    LampShadows = "LAMP_SHADOWS",
    Sky = "SKY",
    SkyMap = "SKY_MAP",
    Clouds = "CLOUDS",
    Unlit = "UNLIT",
    Pbr = "PBR",
    Blended = "BLENDED",
    Cutout = "CUTOUT",
    TwoSided = "TWO_SIDED",
    Reflects = "REFLECTS",
    Billboard = "BILLBOARD",
    Lettering = "LETTERING",
    VertexColors = "VERTEX_COLORS",
    DiffuseMap = "DIFFUSE_MAP",
    SpecularMap = "SPECULAR_MAP",
    AmbientMap = "AMBIENT_MAP",
    EmissiveMap = "EMISSIVE_MAP",
    RoughnessMap = "ROUGHNESS_MAP",
    NormalMap = "NORMAL_MAP",
    BumpMap = "BUMP_MAP",
    ReflectionMap = "REFLECTION_MAP",
    OcclusionMap = "OCCLUSION_MAP",
    PlacedMaps = "PLACED_MAPS",
    Cropped = "CROPPED",
    SmoothSheet = "SMOOTH_SHEET",
    FlatLamps = "FLAT_LAMPS",
    FlatLit = "FLAT_LIT",
    Posed = "ENGINE_POSED",
    Clusters = "ENGINE_CLUSTERS",
    SkyLight = "ENGINE_SKY_LIGHT",
    LightGrid = "ENGINE_LIGHT_GRID",
    ReflectionProbes = "ENGINE_REFLECTION_PROBES",
    Occluded = "ENGINE_OCCLUDED",
    Glass = "ENGINE_GLASS",
    SeesBehind = "ENGINE_SEES_BEHIND",
    ClearCoat = "ENGINE_CLEAR_COAT",
    FinishMap = "ENGINE_FINISH_MAP",
    CoatNormalMap = "ENGINE_COAT_NORMAL_MAP",
    HeightFog = "ENGINE_HEIGHT_FOG",
    Penumbra = "ENGINE_PENUMBRA",
    Capture = "ENGINE_CAPTURE",
    Decal = "ENGINE_DECAL",
}

impl Feature {
    /// By [`MaterialMap`](lindwurm_frame::MaterialMap).
    pub const MAPS: [Self; 11] = [
        Self::DiffuseMap,
        Self::SpecularMap,
        Self::AmbientMap,
        Self::EmissiveMap,
        Self::RoughnessMap,
        Self::NormalMap,
        Self::BumpMap,
        Self::ReflectionMap,
        Self::OcclusionMap,
        Self::FinishMap,
        Self::CoatNormalMap,
    ];
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Features(u64);

impl Features {
    pub fn named(name: &str) -> Option<Self> {
        NAMES.iter().position(|known| *known == name).map(|bit| Self(1 << bit))
    }

    pub fn with(self, feature: Feature, is_on: bool) -> Self {
        Self(self.0 | u64::from(is_on) << feature as u32)
    }

    pub fn without(self, features: &[Feature]) -> Self {
        Self(features.iter().fold(self.0, |bits, &feature| bits & !(1 << feature as u32)))
    }

    pub fn has(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 == 1
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn among(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

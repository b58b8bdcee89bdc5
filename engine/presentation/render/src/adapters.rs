//! Finds an adapter that works.

use wgpu::{AdapterInfo, Backends, DeviceType};

use crate::RenderError;
use crate::gpu::Gpu;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Backend {
    Vulkan,
    Gl,
    Metal,
    Dx12,
}

pub(crate) fn instance(mut descriptor: wgpu::InstanceDescriptor, backend: Option<Backend>) -> wgpu::Instance {
    descriptor.backends = match backend {
        Some(Backend::Vulkan) => Backends::VULKAN,
        Some(Backend::Gl) => Backends::GL,
        Some(Backend::Metal) => Backends::METAL,
        Some(Backend::Dx12) => Backends::DX12,
        None => descriptor.backends,
    };
    // Nothing is drawn indirectly, and the compute shader that would check such calls fails on old drivers.
    descriptor.flags.remove(wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL);
    wgpu::Instance::new(descriptor)
}

/// Opens the best adapter that gives a device, and is not among those that have `failed`.
pub(crate) async fn open_best(
    instance: &wgpu::Instance,
    surface: Option<&wgpu::Surface<'_>>,
    failed: &[AdapterInfo],
) -> Result<Gpu, RenderError> {
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        compatible_surface: surface,
        ..Default::default()
    };
    let best = instance.request_adapter(&options).await.map_err(|error| RenderError::NoAdapter(error.to_string()))?;
    let mut tried = [failed, &[best.get_info()]].concat();
    let mut outcome = if failed.contains(&best.get_info()) {
        Err(RenderError::NoAdapter("all have failed".to_owned()))
    } else {
        Gpu::open(best).await
    };
    // Listing them all takes long, so it waits for a failure.
    let mut others = if outcome.is_ok() { Vec::new() } else { instance.enumerate_adapters(Backends::all()).await };
    others.retain(|adapter| surface.is_none_or(|surface| adapter.is_surface_supported(surface)));
    others.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    for adapter in others {
        if outcome.is_err() && !tried.contains(&adapter.get_info()) {
            tried.push(adapter.get_info());
            outcome = Gpu::open(adapter).await.or(outcome);
        }
    }
    outcome
}

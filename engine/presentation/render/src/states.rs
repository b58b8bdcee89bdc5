//! A pass's state in wgpu's terms.

use lindwurm_frame::{Blend, BlendFactor, Comparison, PassState, Stencil, StencilAction};
use wgpu::{CompareFunction, StencilOperation};

pub(crate) fn color_target(state: &PassState, format: wgpu::TextureFormat) -> wgpu::ColorTargetState {
    wgpu::ColorTargetState {
        format,
        blend: (state.blend != Blend::REPLACE).then(|| blend(state.blend)),
        write_mask: if state.color_writes { wgpu::ColorWrites::ALL } else { wgpu::ColorWrites::empty() },
    }
}

pub(crate) fn depth_stencil(state: &PassState, format: wgpu::TextureFormat) -> wgpu::DepthStencilState {
    // What is nearer has the greater depth.
    let depth = match state.depth {
        Comparison::Less => Comparison::Greater,
        Comparison::LessEqual => Comparison::GreaterEqual,
        Comparison::GreaterEqual => Comparison::LessEqual,
        Comparison::Greater => Comparison::Less,
        symmetric => symmetric,
    };
    wgpu::DepthStencilState {
        format,
        depth_write_enabled: Some(state.depth_writes),
        depth_compare: Some(compare(depth)),
        stencil: if format.has_stencil_aspect() { stencil(state.stencil) } else { Default::default() },
        bias: Default::default(),
    }
}

fn stencil(stencil: Stencil) -> wgpu::StencilState {
    let action = |action| match action {
        StencilAction::Keep => StencilOperation::Keep,
        StencilAction::Zero => StencilOperation::Zero,
        StencilAction::Replace => StencilOperation::Replace,
        StencilAction::Increment => StencilOperation::IncrementClamp,
        StencilAction::Decrement => StencilOperation::DecrementClamp,
        StencilAction::Invert => StencilOperation::Invert,
    };
    let face = wgpu::StencilFaceState {
        compare: compare(stencil.test),
        fail_op: action(stencil.failed),
        depth_fail_op: action(stencil.hidden),
        pass_op: action(stencil.drawn),
    };
    wgpu::StencilState { front: face, back: face, read_mask: 0xff, write_mask: 0xff }
}

fn compare(comparison: Comparison) -> CompareFunction {
    match comparison {
        Comparison::Always => CompareFunction::Always,
        Comparison::Never => CompareFunction::Never,
        Comparison::Less => CompareFunction::Less,
        Comparison::LessEqual => CompareFunction::LessEqual,
        Comparison::Equal => CompareFunction::Equal,
        Comparison::NotEqual => CompareFunction::NotEqual,
        Comparison::GreaterEqual => CompareFunction::GreaterEqual,
        Comparison::Greater => CompareFunction::Greater,
    }
}

fn blend(blend: Blend) -> wgpu::BlendState {
    use wgpu::BlendFactor as Factor;
    let factor = |factor| match factor {
        BlendFactor::Zero => Factor::Zero,
        BlendFactor::One => Factor::One,
        BlendFactor::SrcColor => Factor::Src,
        BlendFactor::OneMinusSrcColor => Factor::OneMinusSrc,
        BlendFactor::SrcAlpha => Factor::SrcAlpha,
        BlendFactor::OneMinusSrcAlpha => Factor::OneMinusSrcAlpha,
        BlendFactor::DstColor => Factor::Dst,
        BlendFactor::OneMinusDstColor => Factor::OneMinusDst,
        BlendFactor::DstAlpha => Factor::DstAlpha,
        BlendFactor::OneMinusDstAlpha => Factor::OneMinusDstAlpha,
        BlendFactor::ConstantColor | BlendFactor::ConstantAlpha => Factor::Constant,
        BlendFactor::OneMinusConstantColor | BlendFactor::OneMinusConstantAlpha => Factor::OneMinusConstant,
        BlendFactor::SrcAlphaSaturate => Factor::SrcAlphaSaturated,
    };
    let (src_factor, dst_factor) = (factor(blend.source), factor(blend.destination));
    let color = wgpu::BlendComponent { src_factor, dst_factor, operation: wgpu::BlendOperation::Add };
    wgpu::BlendState { color, alpha: if blend == Blend::ALPHA { wgpu::BlendComponent::OVER } else { color } }
}

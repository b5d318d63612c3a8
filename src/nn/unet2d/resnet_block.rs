use super::Unet2d;
use super::stages::Stage;
use crate::nn::layers::{AffineNorm, Conv, WeightRole, add, modulate, pad_channels, shift, silu};
use crate::nn::{Graph, Parameters, Tensor};

/// y = shortcut(x) + conv2(SiLU(norm2(conv1(SiLU(norm1(x)))))), where t enters before or after the second norm.
pub struct ResnetBlock {
    norm1: AffineNorm,
    conv1: Conv,
    time: Conv,
    norm2: AffineNorm,
    conv2: Conv,
    shortcut: Option<Conv>,
    channels: usize,
    scale_shift: bool,
}

impl ResnetBlock {
    pub fn new(parameters: &mut Parameters, unet: &Unet2d, stage: &Stage) -> Self {
        let Stage { inputs, outputs, .. } = *stage;
        let name = |layer| format!("{}{layer}", stage.prefix);
        let from_time = [unet.time_embedding_dim, outputs << usize::from(unet.scale_shift)];
        Self {
            norm1: AffineNorm::new(parameters, &name("norm1"), inputs, unet.norm_num_groups, unet.norm_eps),
            conv1: Conv::new(parameters, &name("conv1"), 3, [inputs, outputs], WeightRole::Hidden),
            time: Conv::dense(parameters, &name("time_emb_proj"), from_time, WeightRole::Hidden),
            norm2: AffineNorm::new(parameters, &name("norm2"), outputs, unet.norm_num_groups, unet.norm_eps),
            conv2: Conv::new(parameters, &name("conv2"), 3, [outputs; 2], WeightRole::ZeroHidden),
            shortcut: (inputs != outputs)
                .then(|| Conv::new(parameters, &name("conv_shortcut"), 1, [inputs, outputs], WeightRole::Hidden)),
            channels: outputs,
            scale_shift: unet.scale_shift,
        }
    }

    pub fn forward(&self, g: &mut Graph, x: Tensor, embedding: Tensor) -> Tensor {
        let time = self.time.forward(g, embedding);
        let h = self.norm1.forward(g, x);
        let h = silu(g, h);
        let h = self.conv1.forward(g, h);
        let h = if self.scale_shift {
            let modulation = pad_channels(g, time, 2, self.channels);
            let h = self.norm2.forward(g, h);
            modulate(g, h, modulation)
        } else {
            let h = shift(g, h, time);
            self.norm2.forward(g, h)
        };
        let h = silu(g, h);
        let x = self.shortcut.map_or(x, |shortcut| shortcut.forward(g, x));
        let h = self.conv2.forward(g, h);
        add(g, h, x)
    }
}

use super::Unet2d;
use super::attention_block::AttentionBlock;
use super::resnet_block::ResnetBlock;
use super::stages::{Stage, StageKind};
use crate::nn::layers::{
    AffineNorm, ClassEmbedding, Conv, WeightRole, concatenate, keep_channels, pad_channels, positional_features,
    repeat_pixels, silu, subsample,
};
use crate::nn::network::Forward;
use crate::nn::{Architecture, Conditions, Graph, Outputs, Parameters, Tensor};

enum StageLayers {
    /// With the channels that it takes from the way down.
    Resnet(ResnetBlock, usize),
    Attention(AttentionBlock),
    Halve(Conv),
    Double(Conv),
}

struct UnetLayers {
    settings: Unet2d,
    time: [Conv; 2],
    classes: Option<ClassEmbedding>,
    conv_in: Conv,
    stages: Vec<(StageLayers, Stage)>,
    norm_out: AffineNorm,
    conv_out: Conv,
}

impl Unet2d {
    pub(in crate::nn) fn build(self, parameters: &mut Parameters, architecture: &Architecture) -> Box<dyn Forward> {
        let width = self.width();
        let colours = architecture.shape.channels;
        let embedding = self.time_embedding_dim;
        Box::new(UnetLayers {
            settings: self,
            time: [
                Conv::dense(parameters, "time_embedding.linear_1", [width, embedding], WeightRole::Outer),
                Conv::dense(parameters, "time_embedding.linear_2", [embedding; 2], WeightRole::Hidden),
            ],
            classes: ClassEmbedding::named(
                parameters,
                "class_embedding",
                architecture.classes,
                self.learns_no_class,
                embedding,
            ),
            conv_in: Conv::new(parameters, "conv_in", 3, [colours, width], WeightRole::Outer),
            stages: self.stages().into_iter().map(|stage| (self.stage_layers(parameters, &stage), stage)).collect(),
            norm_out: AffineNorm::new(parameters, "conv_norm_out", width, self.norm_num_groups, self.norm_eps),
            conv_out: Conv::new(parameters, "conv_out", 3, [width, colours], WeightRole::ZeroOuter),
        })
    }

    fn stage_layers(&self, parameters: &mut Parameters, stage: &Stage) -> StageLayers {
        let conv = |parameters: &mut Parameters| {
            Conv::new(parameters, &format!("{}conv", stage.prefix), 3, [stage.outputs; 2], WeightRole::Hidden)
        };
        match stage.kind {
            StageKind::Resnet { skipped } => StageLayers::Resnet(ResnetBlock::new(parameters, self, stage), skipped),
            StageKind::Attention { groups } => {
                StageLayers::Attention(AttentionBlock::new(parameters, self, stage, groups))
            }
            StageKind::Halve => StageLayers::Halve(conv(parameters)),
            StageKind::Double => StageLayers::Double(conv(parameters)),
        }
    }
}

impl Forward for UnetLayers {
    fn forward(&self, g: &mut Graph, x: Tensor, given: Conditions) -> Outputs {
        let embedding = g.block("time", |g| {
            let h = positional_features(g, given, self.settings.width().next_multiple_of(4));
            let h = self.time[0].forward(g, h);
            let h = silu(g, h);
            let h = self.time[1].forward(g, h);
            let h = self.classes.map_or(h, |classes| classes.forward(g, h, given.labels));
            silu(g, h)
        });
        let mut h = g.block("stem", |g| {
            let h = pad_channels(g, x, 1, x.shape.channels);
            self.conv_in.forward(g, h)
        });
        let mut kept = vec![h];
        for (layers, stage) in &self.stages {
            h = g.block_with_prefix(&stage.title, &stage.prefix, |g| match layers {
                StageLayers::Resnet(resnet, 0) => resnet.forward(g, h, embedding),
                StageLayers::Resnet(resnet, skipped) => {
                    let skip = kept.pop().expect("the way down has kept it");
                    let h = concatenate(g, (h, stage.inputs - skipped), (skip, *skipped));
                    resnet.forward(g, h, embedding)
                }
                StageLayers::Attention(attention) => attention.forward(g, h),
                // A stride of 2 is every other pixel of a stride of 1. With no padding above and to the left, the odd ones.
                StageLayers::Halve(conv) => {
                    let h = conv.forward(g, h);
                    subsample(g, h, 1 - self.settings.downsample_padding)
                }
                StageLayers::Double(conv) => {
                    let h = repeat_pixels(g, h);
                    conv.forward(g, h)
                }
            });
            kept.extend(stage.is_kept.then_some(h));
        }
        g.output_block(|g| {
            let h = self.norm_out.forward(g, h);
            let h = silu(g, h);
            let h = self.conv_out.forward(g, h);
            Outputs { output: keep_channels(g, h, x.shape.channels), logits: None }
        })
    }
}

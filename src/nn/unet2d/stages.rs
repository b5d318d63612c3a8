//! The blocks between the stem and the output, in order. The network and its size both follow from this list.

use super::Unet2d;

#[derive(Clone, Copy)]
pub enum StageKind {
    /// Its inputs end with this many channels of the last result that was kept, if any.
    Resnet {
        skipped: usize,
    },
    /// With its norm's groups, if it has a norm.
    Attention {
        groups: Option<usize>,
    },
    Halve,
    Double,
}

pub struct Stage {
    pub kind: StageKind,
    pub title: String,
    /// What diffusers' names of its parameters start with.
    pub prefix: String,
    /// How often the image has been halved, where its convolutions work.
    pub level: usize,
    pub inputs: usize,
    pub outputs: usize,
    /// Whether its result also skips to the way up.
    pub is_kept: bool,
}

struct StageList {
    stages: Vec<Stage>,
    level: usize,
    /// Those of the last result.
    channels: usize,
    /// Those of the results that are kept and not yet taken.
    kept: Vec<usize>,
}

impl StageList {
    fn push(&mut self, kind: StageKind, title: String, prefix: String, outputs: usize) {
        let skipped = if let StageKind::Resnet { skipped } = kind { skipped } else { 0 };
        let inputs = std::mem::replace(&mut self.channels, outputs) + skipped;
        self.stages.push(Stage { kind, title, prefix, level: self.level, inputs, outputs, is_kept: false });
    }

    fn keep(&mut self) {
        self.kept.push(self.channels);
        self.stages.last_mut().into_iter().for_each(|stage| stage.is_kept = true);
    }
}

impl Unet2d {
    pub(super) fn stages(&self) -> Vec<Stage> {
        let mut list = StageList { stages: Vec::new(), level: 0, channels: self.width(), kept: vec![self.width()] };
        let resnet = StageKind::Resnet { skipped: 0 };
        let attention = StageKind::Attention { groups: Some(self.norm_num_groups) };
        let last = self.levels.len() - 1;
        for (number, level) in self.levels.iter().enumerate() {
            let block = format!("down_blocks.{number}");
            for layer in 0..self.layers_per_block {
                let title = format!("down {number}.{layer}");
                list.push(resnet, title.clone(), format!("{block}.resnets.{layer}."), level.channels);
                if level.attention_down {
                    list.push(
                        attention,
                        format!("attention {title}"),
                        format!("{block}.attentions.{layer}."),
                        level.channels,
                    );
                }
                list.keep();
            }
            if number < last {
                list.push(
                    StageKind::Halve,
                    format!("halve {number}"),
                    format!("{block}.downsamplers.0."),
                    level.channels,
                );
                list.keep();
                list.level += 1;
            }
        }
        if self.has_middle {
            let channels = list.channels;
            list.push(resnet, "middle 0".into(), "mid_block.resnets.0.".into(), channels);
            if self.add_attention {
                // Under scale_shift, diffusers gives this one a norm only if its groups are stated.
                let groups = self.attn_norm_num_groups.or((!self.scale_shift).then_some(self.norm_num_groups));
                list.push(
                    StageKind::Attention { groups },
                    "attention middle".into(),
                    "mid_block.attentions.0.".into(),
                    channels,
                );
            }
            list.push(resnet, "middle 1".into(), "mid_block.resnets.1.".into(), channels);
        }
        for (number, level) in self.levels.iter().rev().enumerate() {
            let block = format!("up_blocks.{number}");
            for layer in 0..=self.layers_per_block {
                let title = format!("up {number}.{layer}");
                let skipped = list.kept.pop().expect("the way down keeps a result for each resnet on the way up");
                list.push(
                    StageKind::Resnet { skipped },
                    title.clone(),
                    format!("{block}.resnets.{layer}."),
                    level.channels,
                );
                if level.attention_up {
                    list.push(
                        attention,
                        format!("attention {title}"),
                        format!("{block}.attentions.{layer}."),
                        level.channels,
                    );
                }
            }
            if number < last {
                list.level -= 1;
                list.push(
                    StageKind::Double,
                    format!("double {number}"),
                    format!("{block}.upsamplers.0."),
                    level.channels,
                );
            }
        }
        list.stages
    }
}

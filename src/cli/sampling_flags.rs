//! How samples are drawn.

use clap::Args;

use super::flags::{choice, set};

use crate::diffusion::{Sampler, SamplerKind, Spacing, Variance};
use crate::error::{Error, Result};
use crate::native::{DenoiserSource, SampleRequest};

#[derive(Args)]
pub struct SamplingFlags {
    /// Steps from noise to data, from 1 to T [default: the model's]
    #[arg(long)]
    steps: Option<usize>,
    /// The rule for a step [default: the model's]
    #[arg(long, value_parser = choice::<SamplerKind>())]
    sampler: Option<SamplerKind>,
    /// Which noise levels the steps visit [default: the model's, or karras where sde, pc or langevin needs it]
    #[arg(long, value_parser = choice::<Spacing>())]
    spacing: Option<Spacing>,
    /// With --spacing flow, the factor on each σ [default: the model's]
    #[arg(long)]
    shift: Option<f64>,
    /// The Langevin moves at each level [default: 1 for pc; for langevin about 1000 in all, at most 100 a level]
    #[arg(long)]
    langevin_steps: Option<usize>,
    /// DDIM's share of fresh noise, from 0 to 1 [default: the model's]
    #[arg(long)]
    eta: Option<f64>,
    /// σₜ² of the reverse step [default: the model's, but for the bound beta unless it is learned]
    #[arg(long, value_parser = choice::<Variance>())]
    pub variance: Option<Variance>,
    /// The weight of classifier-free guidance; 1 is the plain conditional model [default: the model's]
    #[arg(long)]
    guidance: Option<f64>,
    /// The name of every sample's class [default: sample i has class i mod the class count]
    #[arg(long)]
    class: Option<String>,
    /// Whether an image's x̂₀ is clipped to [−1, 1] [default: the model's]
    #[arg(long)]
    clip: Option<bool>,
    /// Decides all the noise
    #[arg(long, default_value_t = 0)]
    pub seed: u32,
}

impl SamplingFlags {
    /// Whether any is given that only a chain has a use for.
    pub fn chooses_a_chain(&self) -> bool {
        let Self { steps, sampler, spacing, shift, langevin_steps, eta, guidance, class, clip, variance: _, seed: _ } =
            self;
        steps.is_some()
            || sampler.is_some()
            || spacing.is_some()
            || shift.is_some()
            || langevin_steps.is_some()
            || eta.is_some()
            || guidance.is_some()
            || class.is_some()
            || clip.is_some()
    }

    pub fn request(&self, source: &DenoiserSource, count: usize) -> Result<SampleRequest> {
        let data = source.data();
        let mut sampler = source.experiment().sampler;
        set(&mut sampler.steps, self.steps);
        if let Some(kind) = self.sampler {
            Sampler { kind, langevin_steps: None, ..sampler }.validate(&source.experiment().schedule)?;
            sampler = sampler.with_kind(kind, &source.schedule()?);
        }
        set(&mut sampler.spacing, self.spacing);
        set(&mut sampler.shift, self.shift);
        set(&mut sampler.langevin_steps, self.langevin_steps.map(Some));
        set(&mut sampler.eta, self.eta);
        set(&mut sampler.variance, self.variance);
        set(&mut sampler.guidance, self.guidance);
        set(&mut sampler.clip, self.clip);
        let refuse = |reason: &str| Err(Error::Setting(reason.into()));
        if self.eta.is_some() && sampler.kind != SamplerKind::Ddim {
            return refuse("--eta needs --sampler ddim");
        }
        if self.shift.is_some() && sampler.spacing != Spacing::Flow {
            return refuse("--shift needs --spacing flow");
        }
        if self.langevin_steps.is_some() && !sampler.kind.has_langevin_moves() {
            return refuse("--langevin-steps needs --sampler langevin or pc");
        }
        if self.clip == Some(true) && !data.shape.is_image() {
            return refuse("--clip is for images only: points have no range to clip to");
        }
        if data.classes.is_empty() && (self.class.is_some() || self.guidance.is_some_and(|guidance| guidance != 1.0)) {
            return refuse("this model has no classes, so it takes no --class, and no --guidance but 1");
        }
        let class = self.class.as_ref().map(|name| {
            let lacking = || {
                Error::Setting(format!("the model has no class {name:?}; its classes are {}", data.classes.join(", ")))
            };
            data.classes.iter().position(|known| known == name).map(|index| index as u32).ok_or_else(lacking)
        });
        Ok(SampleRequest { sampler, count, class: class.transpose()?, seed: self.seed, trace: false })
    }
}

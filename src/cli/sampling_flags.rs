//! How samples are drawn.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::lab::{Frozen, Model};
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
    /// The weight of guidance; 1 is the plain conditional model [default: the model's]
    #[arg(long)]
    guidance: Option<f64>,
    /// Guide only where σ lies between these two [default: the model's, or everywhere]
    #[arg(long, num_args = 2, value_names = ["LEAST", "GREATEST"], action = clap::ArgAction::Set)]
    guidance_interval: Option<Vec<f64>>,
    /// Guide away from this earlier checkpoint of the model, by --guidance. It needs no classes
    #[arg(long, value_name = "MODEL", requires = "guidance")]
    pub autoguide: Option<PathBuf>,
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
        let Self {
            steps,
            sampler,
            spacing,
            shift,
            langevin_steps,
            eta,
            guidance,
            guidance_interval,
            autoguide,
            class,
            clip,
            variance: _,
            seed: _,
        } = self;
        steps.is_some()
            || sampler.is_some()
            || spacing.is_some()
            || shift.is_some()
            || langevin_steps.is_some()
            || eta.is_some()
            || guidance.is_some()
            || guidance_interval.is_some()
            || autoguide.is_some()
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
        set(&mut sampler.guidance_interval, self.guidance_interval.as_deref().map(|ends| ends.try_into().ok()));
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
        if self.clip == Some(true) && !data.is_bounded() {
            return refuse("--clip is for images only: points have no range to clip to");
        }
        let can_guide = !data.classes.is_empty() || self.autoguide.is_some();
        if (data.classes.is_empty() && self.class.is_some())
            || (!can_guide && self.guidance.is_some_and(|guidance| guidance != 1.0))
        {
            return refuse(
                "this model has no classes, so it takes no --class, and no --guidance but 1 without --autoguide",
            );
        }
        if self.guidance_interval.is_some() && (!can_guide || sampler.guidance == 1.0) {
            return refuse("--guidance-interval needs a --guidance other than 1");
        }
        let guide = self.autoguide.as_deref().map(|path| guide(path, source)).transpose()?;
        let class = self.class.as_ref().map(|name| {
            let lacking = || {
                Error::Setting(format!("the model has no class {name:?}; its classes are {}", data.classes.join(", ")))
            };
            data.classes.iter().position(|known| known == name).map(|index| index as u32).ok_or_else(lacking)
        });
        Ok(SampleRequest { sampler, count, class: class.transpose()?, guide, seed: self.seed, trace: false })
    }
}

fn guide(path: &Path, source: &DenoiserSource) -> Result<Arc<Frozen>> {
    let DenoiserSource::Network(model) = source else {
        return Err(Error::Setting("--autoguide needs a network: the exact denoiser has no earlier self".into()));
    };
    let earlier = Model::open(path)?;
    let units = |model: &Model| (model.data.scaling, model.experiment.schedule, model.experiment.curve.clone());
    let guide = earlier.frozen();
    if units(&earlier) != units(model) || !guide.is_like(&model.frozen()) {
        return Err(Error::Setting(format!(
            "{} cannot guide this model: it needs the same data, schedule and output",
            path.display()
        )));
    }
    Ok(Arc::new(guide))
}

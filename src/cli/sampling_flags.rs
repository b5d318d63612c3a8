//! How samples are drawn.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;

use super::flags::{choice, formula};
use crate::data::{Classes, Dealing};
use crate::diffusion::formula::{Line, TypedFormula};
use crate::diffusion::{Sampler, SamplerKind, Spacing, Variance};
use crate::error::{Error, Result};
use crate::lab::model::abilities::Task;
use crate::lab::{Chosen, Frozen, Model, Setting, SettingName};
use crate::native::{DenoiserSource, SampleRequest, tell};

#[derive(Args)]
pub struct SamplingFlags {
    /// Steps from noise to data, from 1 to T [default: the model's, or as many as the sampler needs]
    #[arg(long)]
    steps: Option<usize>,
    /// The rule for a step [default: the model's, unless that cannot work in these steps]
    #[arg(long, value_parser = choice::<SamplerKind>())]
    sampler: Option<SamplerKind>,
    /// The next x as a formula of x, the network's eps and x0, and fresh noise z
    #[arg(long, value_name = "TEXT", value_parser = formula(Line::Update), allow_hyphen_values = true, conflicts_with_all = ["sampler", "variance"])]
    update: Option<TypedFormula>,
    /// Which noise levels the steps visit [default: the model's, or one that the sampler works with]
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
    /// The name of every sample's class
    #[arg(long)]
    class: Option<String>,
    /// Otherwise, whether classes come in the data's shares, in turn, or not at all [default: shares]
    #[arg(long, value_parser = choice::<Dealing>(), conflicts_with = "class")]
    classes: Option<Dealing>,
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
        let has_sampler = self.chosen().without(&[SettingName::Variance]) != Chosen::default();
        has_sampler || self.autoguide.is_some() || self.class.is_some() || self.classes.is_some()
    }

    fn chosen(&self) -> Chosen {
        let settings = [
            self.sampler.map(Setting::Sampler),
            self.update.map(|formula| Setting::typed(Line::Update, formula)),
            self.steps.map(Setting::Steps),
            self.spacing.map(Setting::Spacing),
            self.shift.map(Setting::Shift),
            self.langevin_steps.map(Some).map(Setting::LangevinSteps),
            self.eta.map(Setting::Eta),
            self.variance.map(Setting::Variance),
            self.guidance.map(Setting::Guidance),
            self.guidance_interval.as_deref().map(|ends| Setting::GuidanceInterval(ends.try_into().ok())),
            self.clip.map(Setting::Clip),
        ];
        settings.into_iter().flatten().collect()
    }

    fn classes(&self, source: &DenoiserSource) -> Result<Classes> {
        let names = &source.data().classes;
        if let Some(name) = &self.class {
            let lacking =
                || Error::Setting(format!("the model has no class {name:?}; its classes are {}", names.join(", ")));
            return Ok(Classes::Only(names.iter().position(|known| known == name).ok_or_else(lacking)? as u32));
        }
        let classes = self.classes.unwrap_or_default().into();
        if classes == Classes::None && !names.is_empty() {
            source.experiment().abilities().check(Task::NO_CLASS)?;
        }
        Ok(classes)
    }

    /// A scheduler's file chooses its variance for all T steps. Whoever picks a shorter chain picks its variance too.
    fn sampler_of(&self, model: &Model) -> Result<Sampler> {
        let chosen = self.chosen();
        let sampler = model.experiment.sampler_with(&chosen)?;
        let leaves_grain = model.source.is_some()
            && self.variance.is_none()
            && (sampler.kind, sampler.variance) == (SamplerKind::Ddpm, Variance::Beta)
            && sampler.steps < model.experiment.schedule.timesteps;
        if !leaves_grain {
            return Ok(sampler);
        }
        if chosen.has_any(&[SettingName::Steps, SettingName::Spacing]) {
            tell(
                "warning: this model's variance, beta, leaves grain in a chain of fewer than all its steps. For a \
                 short chain, add --variance posterior --spacing quadratic",
            );
            return Ok(sampler);
        }
        tell(format_args!(
            "This model's variance, beta, suits all its steps, so these {} take --variance posterior --spacing quadratic",
            sampler.steps
        ));
        Ok(Sampler { variance: Variance::Posterior, spacing: Spacing::Quadratic, ..sampler })
    }

    pub fn request(&self, source: &DenoiserSource, count: usize) -> Result<SampleRequest> {
        let data = source.data();
        let sampler = match source {
            DenoiserSource::Network(model) => self.sampler_of(model)?,
            DenoiserSource::Exact(_, experiment) => experiment.exact_sampler_with(&self.chosen(), data.shape)?,
        };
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
        Ok(SampleRequest { sampler, count, classes: self.classes(source)?, guide, seed: self.seed, trace: false })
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

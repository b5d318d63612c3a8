//! Schedules and chains computed with Hugging Face diffusers, for tests.

use serde::Deserialize;

use super::{Level, Sampler, SamplerKind, Schedule, ScheduleKind, ScheduleSettings, Variance};

#[derive(Deserialize)]
pub struct Computed {
    pub schedules: Vec<ScheduleRows>,
    #[serde(rename = "x_T")]
    pub start: Vec<f32>,
    pub z: Vec<f32>,
    pub chains: Vec<Chain>,
}

#[derive(Deserialize)]
pub struct ScheduleRows {
    pub schedule: ScheduleKind,
    pub t: Vec<usize>,
    pub beta: Vec<f64>,
    pub alpha_bar: Vec<f64>,
    pub posterior_variance: Vec<f64>,
}

#[derive(Deserialize)]
pub struct Chain {
    pub sampler: String,
    pub t: Vec<usize>,
    pub x_after_step: Vec<Vec<f32>>,
}

pub fn reference() -> Computed {
    serde_json::from_str(include_str!("../../tests/fixtures/diffusers.json")).unwrap()
}

/// Heun's chain in y = x / √ᾱ, over the linear schedule's range of σ. It starts at the first σ times `unit`.
#[derive(Deserialize)]
pub struct KarrasChain {
    pub unit: Vec<f64>,
    pub sigma: Vec<f64>,
    pub after_step: Vec<Vec<f64>>,
}

pub fn karras_chain() -> KarrasChain {
    serde_json::from_str(include_str!("../../tests/fixtures/diffusers_karras.json")).unwrap()
}

/// Euler's chain in y with these σ, or in a flow's z with these τ. Each starts at its first level times `unit`.
#[derive(Deserialize)]
pub struct EulerChain {
    #[serde(alias = "sigma", alias = "tau")]
    pub levels: Vec<f64>,
    pub shift: Option<f64>,
    pub after_step: Vec<Vec<f64>>,
}

pub fn euler_chains() -> Vec<EulerChain> {
    serde_json::from_str(include_str!("../../tests/fixtures/diffusers_euler.json")).unwrap()
}

/// From one σ to another in T equal ratios.
pub fn geometric(sigma_range: [f64; 2], timesteps: usize) -> Schedule {
    Schedule::along(
        &sigma_range.map(|sigma| -2.0 * sigma.ln()),
        &ScheduleSettings::new(ScheduleKind::Custom, timesteps),
    )
    .unwrap()
}

pub fn schedule(kind: ScheduleKind, timesteps: usize) -> Schedule {
    Schedule::new(&ScheduleSettings::new(kind, timesteps)).unwrap()
}

pub fn sampler(kind: SamplerKind, steps: usize) -> Sampler {
    Sampler::plain(kind, steps)
}

impl Chain {
    pub fn settings(&self) -> Sampler {
        let plain = |kind| sampler(kind, self.t.len());
        match self.sampler.as_str() {
            "ddpm, variance posterior" => plain(SamplerKind::Ddpm),
            "ddpm, variance beta" => Sampler { variance: Variance::Beta, ..plain(SamplerKind::Ddpm) },
            "ddim, eta 0" => plain(SamplerKind::Ddim),
            "ddim, eta 0.5" => Sampler { eta: 0.5, ..plain(SamplerKind::Ddim) },
            "dpm++ 2m" => plain(SamplerKind::DpmSolver),
            unknown => panic!("no sampler for {unknown}"),
        }
    }
}

/// E[x₀ | xₜ] when the data is N(0.5, 0.5²).
pub fn gaussian_estimate(level: Level, x: f64) -> f64 {
    let alpha_bar = level.signal().powi(2);
    0.5 + 0.25 * alpha_bar.sqrt() * (x - 0.5 * alpha_bar.sqrt()) / (0.25 * alpha_bar + 1.0 - alpha_bar)
}

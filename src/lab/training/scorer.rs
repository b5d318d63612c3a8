//! A denoiser on the device, with the bound's terms for its answers.

use super::loss::bound_terms;
use super::pairs::Pairs;
use super::target::time_rows;
use crate::compute::{
    BufferContents, BufferView, LevelUniforms, LoadedProgram, Pending, Program, RandomUniforms, Term, Uniforms,
};
use crate::data::Items;
use crate::diffusion::{Objective, Schedule, Variance};
use crate::error::Result;
use crate::lab::device::Device;
use crate::lab::device::pacer::Pacer;
use crate::lab::model::frozen::Inputs;
use crate::lab::sampling::denoiser::DenoiserOutputs;
use crate::lab::sampling::{Denoiser, inspection};

/// A model whose bound or likelihood is to be measured.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub device: &'a Device,
    pub denoiser: &'a Denoiser,
    pub schedule: &'a Schedule,
    pub variance: Variance,
    /// The label that stands for no class.
    pub no_class: u32,
    /// Only the exact denoiser needs it.
    pub training: Option<&'a Items>,
    pub seed: u32,
}

/// One row of a batch.
#[derive(Clone, Copy)]
pub struct ScoredRow {
    pub item: usize,
    pub t: usize,
}

/// The model's Gaussians p_θ(xₜ₋₁ | xₜ) for a batch, value by value.
#[derive(Default)]
pub struct ModelSteps {
    pub means: Vec<f64>,
    pub variances: Vec<f64>,
    /// x̂₀, and where σ² lies from β̃ (0) to β (1). A longer stride follows from these.
    pub estimates: Vec<f64>,
    pub shares: Vec<f64>,
}

pub struct Scorer<'a> {
    subject: Subject<'a>,
    items: &'a Items,
    loaded: Box<dyn LoadedProgram>,
    pacer: Pacer,
    rows: usize,
    pairs: Pairs,
    labels: Option<BufferView>,
    answers: DenoiserOutputs,
    terms: BufferView,
    batches: u32,
}

impl<'a> Scorer<'a> {
    /// For batches of up to `rows` rows of `items`.
    pub fn new(subject: Subject<'a>, items: &'a Items, rows: usize) -> Result<Self> {
        let Subject { denoiser, schedule, .. } = subject;
        let mut program = Program::new(rows);
        let pairs =
            Pairs::chosen(&mut program, items, time_rows(&Objective::plain(denoiser.output()), schedule, |_| 1.0));
        let no_labels = BufferContents::Words(vec![subject.no_class; rows].into());
        let labels = (subject.no_class > 0).then(|| program.buffer(no_labels));
        let inputs = Inputs {
            d_output: None,
            x: pairs.noisy,
            levels: &schedule.levels(),
            time_rows: Some(pairs.times),
            labels: &[labels],
        };
        let mut answers = denoiser.record(&mut program, inputs, subject.training);
        answers.logits.take_if(|_| subject.variance != Variance::Learned);
        let terms = program.batch(Term::LEN);
        program.push(bound_terms(&pairs, answers.outputs[0], answers.logits, terms));
        let kept = Vec::from_iter(answers.outputs.iter().copied().chain(answers.logits));
        let (loaded, pacer) = subject.device.load(&program.fused(&[]).planned(&kept))?;
        Ok(Self { subject, items, loaded, pacer, rows, pairs, labels, answers, terms, batches: 0 })
    }

    /// Runs a batch from op `first` on. A short one is padded with its last row.
    async fn run(&mut self, rows: &[ScoredRow], first: usize) -> Result<()> {
        let Subject { schedule, variance, no_class, seed, .. } = self.subject;
        let column = |value: &dyn Fn(ScoredRow) -> usize| -> Vec<f32> {
            (0..self.rows).map(|at| value(rows[at.min(rows.len() - 1)]) as f32).collect()
        };
        self.loaded.write(self.pairs.picks, &column(&|row| row.item));
        self.loaded.write(self.pairs.times, &column(&|row| row.t));
        if let Some((view, labels)) = self.labels.zip(self.items.labels.as_ref()) {
            self.loaded.write(view, &column(&|row| labels[row.item] as usize));
        }
        self.batches += 1;
        let level = schedule.level(rows[0].t);
        self.loaded.set_uniforms(Uniforms {
            no_class,
            variance_share: f32::from(variance == Variance::Beta),
            // Counted down from the top, where no training step's noise lies.
            random: RandomUniforms { seed, counter: self.batches.wrapping_neg(), ..RandomUniforms::default() },
            level: LevelUniforms {
                signal: level.signal() as f32,
                noise: level.noise() as f32,
                ..LevelUniforms::default()
            },
            ..Uniforms::default()
        });
        self.pacer.run_from(self.loaded.as_mut(), first).await
    }

    /// Queues the rows, each with fresh noise. The answer holds each row's [`Term`]s.
    pub async fn score(&mut self, rows: &[ScoredRow]) -> Result<Pending<Vec<Vec<f32>>>> {
        self.run(rows, 0).await?;
        Ok(self.loaded.read(&[self.terms.slice(0, rows.len() * Term::LEN)]))
    }

    /// The xₜ of the batch scored last.
    #[cfg(test)]
    pub async fn noisy(&mut self) -> Vec<f64> {
        self.loaded.read(&[self.pairs.noisy]).await.unwrap()[0].iter().map(|&value| value.into()).collect()
    }

    /// The model's step from each row's given xₜ. Only the rows' labels come from their items.
    pub async fn step_from(&mut self, rows: &[ScoredRow], x: &[f64]) -> Result<ModelSteps> {
        let rounded: Vec<f32> = x.iter().map(|&value| value as f32).collect();
        self.loaded.write(self.pairs.noisy, &rounded);
        self.pacer.resume();
        self.run(rows, 1).await?;
        let read =
            self.loaded.read(&Vec::from_iter([self.answers.outputs[0]].into_iter().chain(self.answers.logits))).await?;

        let Subject { schedule, denoiser, variance, .. } = self.subject;
        let len = self.items.shape.len();
        let output = denoiser.output();
        let mut step = ModelSteps::default();
        for (index, &ScoredRow { t, .. }) in rows.iter().enumerate() {
            let factors =
                [output.to_mean(schedule, schedule.level(t)), output.to_estimate(schedule, schedule.level(t))];
            let fixed = f64::from(variance == Variance::Beta);
            let least = schedule.variance_between(t, 0.0);
            let gap = schedule.log_variance_gap(t);
            for at in index * len..(index + 1) * len {
                let [mean, estimate] =
                    factors.map(|[from_x, from_output]| from_x * x[at] + from_output * f64::from(read[0][at]));
                let share = read.get(1).map_or(fixed, |logits| inspection::variance_share(logits[at]));
                step.means.push(mean);
                step.estimates.push(estimate);
                step.variances.push(least * (share * gap).exp());
                step.shares.push(share);
            }
        }
        Ok(step)
    }
}

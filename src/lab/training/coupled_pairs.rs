//! Batches whose noise is not independent of their data. The host makes them, so a step never waits to hear from a GPU.

use super::pairs::Pairs;
use super::program::TrainingProgram;
use super::reflow::{PairMaker, TaughtPairs};
use super::target::time_rows;
use crate::compute::{BufferView, Executor, LoadedProgram, Program, Uniforms};
use crate::data::Items;
use crate::diffusion::{Schedule, optimal_pairing};
use crate::error::Result;
use crate::lab::model::Model;
use crate::lab::sampling::inspection::combine;

pub struct CoupledPairs {
    schedule: Schedule,
    /// The ops that draw an independent batch, on the CPU.
    drawing: Box<dyn LoadedProgram>,
    ops: usize,
    pairs: Pairs,
    labels: Option<BufferView>,
}

impl CoupledPairs {
    pub fn new(model: &Model, data: &Items) -> Result<Self> {
        let experiment = &model.experiment;
        let schedule = experiment.build_schedule()?;
        let mut program = Program::new(experiment.optimiser.batch);
        let rows = time_rows(&experiment.objective, &schedule, |_| 1.0);
        let (pairs, labels) = Pairs::drawn(&mut program, data, rows, &experiment.time_slots(&schedule));
        Ok(Self { schedule, drawing: Executor::Cpu.load(&program)?, ops: program.ops.len(), pairs, labels })
    }

    /// Writes a step's batch, in place of the ops that would draw it.
    pub async fn write(
        &mut self,
        model: &Model,
        uniforms: Uniforms,
        step: &TrainingProgram,
        loaded: &mut dyn LoadedProgram,
    ) -> Result<()> {
        self.drawing.set_uniforms(uniforms);
        self.drawing.run(0..self.ops);
        let Pairs { clean, noise, times, shape, .. } = self.pairs;
        let read = self.drawing.read(&[clean, noise, times, self.labels.unwrap_or(times)]).await?;
        let [mut clean, mut noise, times, labels] = read.try_into().expect("four views were read");
        let mut labels = Vec::from_iter(labels.into_iter().map(|label| self.labels.map_or(0, |_| label as u32)));
        let len = shape.len();
        if let Some(maker) = PairMaker::of(model) {
            let classes;
            TaughtPairs { clean, noise, labels: classes } =
                maker.batch(&self.schedule, uniforms.random.seed, uniforms.random.counter, times.len());
            let told = labels.iter_mut().zip(classes).filter(|(label, _)| **label != uniforms.no_class);
            told.for_each(|(label, class)| *label = class);
        } else {
            let pairing = optimal_pairing(&clean, &noise, &labels);
            noise = pairing.into_iter().flat_map(|other| &noise[other * len..][..len]).copied().collect();
        }
        let mix = |((&t, clean), noise): ((&f32, &[f32]), &[f32])| {
            let [from_clean, from_noise] = model.experiment.objective.noising(&self.schedule, t as usize);
            combine(&[(from_clean, clean), (from_noise, noise)])
        };
        let noisy = times.iter().zip(clean.chunks(len)).zip(noise.chunks(len)).flat_map(mix).collect();
        let labels = labels.into_iter().map(|label| label as f32).collect();
        for (view, values) in step.batch_views().into_iter().zip([clean, noise, noisy, times, labels]) {
            loaded.write(view, &values);
        }
        Ok(())
    }
}

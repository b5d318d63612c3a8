//! How far each kernel's results on a device are from the same op's in f64 on the CPU.

use std::collections::BTreeMap;

use super::device_check::{CHECK_TOLERANCE, Check};
use crate::compute::LoadedProgram as _;
use crate::compute::cpu::{CpuProgram, Reference};
use crate::error::Result;
use crate::lab::device::Device;

/// The largest relative error of each kernel so far, by its name.
#[derive(Default)]
pub struct KernelErrors(pub BTreeMap<&'static str, f32>);

impl KernelErrors {
    pub fn wrong(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().filter(|(_, error)| **error > CHECK_TOLERANCE).map(|(&kernel, _)| kernel)
    }

    /// Runs the check's ops one by one. Each is given the reference's inputs, so a fault shows only in its own kernel.
    pub async fn measure(&mut self, device: &Device, check: Check) -> Result<()> {
        let trial = check.trial(None)?;
        let mut loaded = device.executor.load(&trial.program)?;
        let mut reference = CpuProgram::<Reference>::new(&trial.program);
        device.host.compiled().await;
        trial.prepare(loaded.as_mut());
        trial.prepare(&mut reference);
        let mut answers = Vec::new();
        for (index, op) in trial.program.ops.iter().enumerate() {
            let views = Vec::from_iter(op.writes.iter().map(|&(_, view)| view));
            reference.run(index..index + 1);
            let expected = reference.read(&views).await?;
            loaded.run(index..index + 1);
            let actual = loaded.read(&views);
            views.iter().zip(&expected).for_each(|(&view, values)| loaded.write(view, values));
            answers.push((op.kernel.name(), actual, expected));
            device.host.yield_now().await;
        }
        for (kernel, actual, expected) in answers {
            let actual = actual.await?;
            let largest = self.0.entry(kernel).or_default();
            *largest = trial.errors(&actual, &expected).into_iter().fold(*largest, f32::max);
        }
        Ok(())
    }
}

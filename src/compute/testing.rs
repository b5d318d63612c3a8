//! What the tests of every layer share.

use futures::executor::block_on;
use strum::VariantArray as _;

use super::cpu::{CpuProgram, Reference};
use super::gpu::{Gpu, Lowered, Tiles};
use super::random::{Purpose, Stream};
use super::{BufferContents, BufferView, Executor, LoadedProgram, Program, Uniforms};

pub fn gpu() -> Gpu {
    block_on(Gpu::open()).expect("the tests need a WebGPU adapter; scripts/test sets one up")
}

/// The CPU, and WGSL with every tile set.
pub fn every_executor() -> Vec<Executor> {
    let gpu = gpu();
    std::iter::once(Executor::Cpu)
        .chain(Tiles::VARIANTS.iter().map(|&tiles| Executor::Gpu(gpu.clone(), tiles)))
        .collect()
}

/// The CPU and WGSL, for kernels that have no tiles.
pub fn both_executors() -> [Executor; 2] {
    [Executor::Cpu, Executor::Gpu(gpu(), Tiles::SmallRegister)]
}

pub fn normals(seed: u32, len: usize) -> Vec<f32> {
    (0..)
        .flat_map(|index| Stream::new(seed, Purpose::Data, 0).normal_pair(index))
        .take(len)
        .map(|value| value as f32)
        .collect()
}

impl Program {
    pub fn random(&mut self, len: usize) -> BufferView {
        self.buffer(BufferContents::Reals(normals(self.buffers.len() as u32, len).into()))
    }
}

pub fn run(
    loaded: &mut dyn LoadedProgram,
    program: &Program,
    uniforms: Uniforms,
    views: &[BufferView],
) -> Vec<Vec<f32>> {
    loaded.set_uniforms(uniforms);
    loaded.run(0..program.ops.len());
    block_on(loaded.read(views)).unwrap()
}

/// Every value is within `tolerance` of the largest expected one.
#[track_caller]
pub fn assert_close(actual: &[f32], expected: &[f32], tolerance: f32, what: impl std::fmt::Display) {
    assert_eq!(actual.len(), expected.len(), "{what}");
    let allowed = tolerance * expected.iter().fold(0.0, |most: f32, value| most.max(value.abs()));
    for (at, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!((actual - expected).abs() <= allowed, "{what}: value {at} is {actual}, not {expected} ± {allowed}");
    }
}

/// Runs the program in f64 and on each executor, and compares everything that it writes.
#[track_caller]
pub fn assert_matches_reference(executors: &[Executor], program: &Program, uniforms: Uniforms, tolerance: f32) {
    let written: Vec<_> =
        program.ops.iter().flat_map(|op| op.writes.iter().map(move |&(name, view)| (op.kernel, name, view))).collect();
    let views: Vec<BufferView> = written.iter().map(|&(.., view)| view).collect();
    let expected = run(&mut CpuProgram::<Reference>::new(program), program, uniforms, &views);
    for executor in executors {
        let actual = run(executor.load(program).unwrap().as_mut(), program, uniforms, &views);
        for (((kernel, name, _), actual), expected) in written.iter().zip(&actual).zip(&expected) {
            assert_close(actual, expected, tolerance, format_args!("{name} of {kernel:?} on {executor}"));
        }
    }
}

impl Tiles {
    /// The most scratch memory that any tile set needs for this program.
    pub fn scratch_len(program: &Program) -> usize {
        Self::VARIANTS.iter().map(|&tiles| Lowered::new(program, |_| tiles.into()).scratch_len).max().unwrap()
    }
}

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use futures::FutureExt as _;
use wgpu::BufferUsages;

use super::launch::{BindingSource, Launch, launches, scratch_len};
use super::{Gpu, Tiles};
use crate::compute::{BufferContents, BufferView, LoadedProgram, Pending, Program, Uniforms};

const MAX_GROUPS_ACROSS: u32 = 65_535;

/// Browsers free a dropped buffer only at garbage collection, so this destroys it.
struct Owned(wgpu::Buffer);

impl Owned {
    fn new(gpu: &Gpu, words: usize, usage: BufferUsages) -> Self {
        let size = bytes(words.max(1).next_multiple_of(4));
        let usage = usage | BufferUsages::COPY_DST;
        Self(gpu.device().create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        }))
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        self.0.destroy();
    }
}

fn bytes(words: usize) -> u64 {
    4 * words as u64
}

struct Dispatch {
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    groups: u32,
}

/// Everything is allocated and bound here once, so running an op only encodes its dispatches.
pub struct GpuProgram {
    gpu: Gpu,
    items: u32,
    uniforms: Owned,
    buffers: Vec<Owned>,
    holds_integers: Vec<bool>,
    /// Partial sums, between the two dispatches of a split op.
    scratch: Owned,
    ops: Vec<Vec<Dispatch>>,
    idle_readbacks: Rc<RefCell<Vec<Owned>>>,
}

impl GpuProgram {
    pub fn new(gpu: &Gpu, tiles: Tiles, program: &Program) -> Self {
        let buffers = program.buffers.iter().map(|contents| {
            let buffer = Owned::new(gpu, contents.len(), BufferUsages::STORAGE | BufferUsages::COPY_SRC);
            match contents {
                BufferContents::Zeros(_) => {}
                BufferContents::Reals(values) => gpu.queue().write_buffer(&buffer.0, 0, bytemuck::cast_slice(values)),
                BufferContents::Words(words) => gpu.queue().write_buffer(&buffer.0, 0, bytemuck::cast_slice(words)),
            }
            buffer
        });
        let mut loaded = Self {
            gpu: gpu.clone(),
            items: program.items as u32,
            uniforms: Owned::new(gpu, size_of::<Uniforms>() / 4, BufferUsages::UNIFORM),
            buffers: buffers.collect(),
            holds_integers: program
                .buffers
                .iter()
                .map(|contents| matches!(contents, BufferContents::Words(_)))
                .collect(),
            scratch: Owned::new(gpu, scratch_len(program, tiles), BufferUsages::STORAGE),
            ops: Vec::new(),
            idle_readbacks: Rc::default(),
        };
        loaded.ops = program
            .ops
            .iter()
            .map(|op| launches(op, program.items, tiles).iter().map(|launch| loaded.bind(launch)).collect())
            .collect();
        loaded.set_uniforms(Uniforms::default());
        loaded
    }

    fn bind(&self, launch: &Launch) -> Dispatch {
        let pipeline = self.gpu.pipeline(launch);
        let storage = launch.bindings.iter().map(|binding| {
            let (buffer, offset, len) = match binding.source {
                BindingSource::BufferView(view) => (&self.buffers[view.buffer].0, view.offset, view.len),
                BindingSource::Scratch(len) => (&self.scratch.0, 0, len),
            };
            wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer,
                offset: bytes(offset),
                size: wgpu::BufferSize::new(bytes(len)),
            })
        });
        let resources = std::iter::once(self.uniforms.0.as_entire_binding()).chain(storage);
        let entries: Vec<_> =
            (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
        let descriptor = wgpu::BindGroupDescriptor {
            label: Some(launch.shader),
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries,
        };
        Dispatch { bindings: self.gpu.device().create_bind_group(&descriptor), pipeline, groups: launch.groups as u32 }
    }

    fn readback(&self, words: usize) -> Owned {
        let mut idle = self.idle_readbacks.borrow_mut();
        match idle.iter().position(|buffer| buffer.0.size() == bytes(words.next_multiple_of(4))) {
            Some(index) => idle.swap_remove(index),
            None => Owned::new(&self.gpu, words, BufferUsages::MAP_READ),
        }
    }
}

impl LoadedProgram for GpuProgram {
    fn set_uniforms(&mut self, uniforms: Uniforms) {
        self.gpu.queue().write_buffer(
            &self.uniforms.0,
            0,
            bytemuck::bytes_of(&Uniforms { items: self.items, ..uniforms }),
        );
    }

    fn write(&mut self, view: BufferView, values: &[f32]) {
        let view = view.slice(0, values.len());
        let word = |&value: &f32| if self.holds_integers[view.buffer] { value as u32 } else { value.to_bits() };
        let words: Vec<u32> = values.iter().map(word).collect();
        self.gpu.queue().write_buffer(&self.buffers[view.buffer].0, bytes(view.offset), bytemuck::cast_slice(&words));
    }

    fn run(&mut self, ops: Range<usize>) {
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for dispatch in self.ops[ops].iter().flatten() {
            pass.set_pipeline(&dispatch.pipeline);
            pass.set_bind_group(0, &dispatch.bindings, &[]);
            let down = dispatch.groups.div_ceil(MAX_GROUPS_ACROSS);
            pass.dispatch_workgroups(dispatch.groups.div_ceil(down), down, 1);
        }
        drop(pass);
        self.gpu.queue().submit([encoder.finish()]);
    }

    fn read(&mut self, views: &[BufferView]) -> Pending<Vec<Vec<f32>>> {
        // Mapping waits only for work that uses the buffer, so a bare wait still copies a word.
        let fence = [BufferView { buffer: 0, offset: 0, len: 1 }];
        let copied = if views.is_empty() { &fence } else { views };
        let readback = self.readback(copied.iter().map(|view| view.len).sum());
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        let mut at = 0;
        for view in copied {
            encoder.copy_buffer_to_buffer(
                &self.buffers[view.buffer].0,
                bytes(view.offset),
                &readback.0,
                bytes(at),
                bytes(view.len),
            );
            at += view.len;
        }
        self.gpu.queue().submit([encoder.finish()]);

        let mapped = self.gpu.map(&readback.0);
        let parts: Vec<_> = views.iter().map(|view| (view.len, self.holds_integers[view.buffer])).collect();
        let idle = self.idle_readbacks.clone();
        async move {
            let range = mapped.await?;
            let mut words = range.as_chunks::<4>().0.iter().map(|&word| u32::from_le_bytes(word));
            let values = parts.into_iter().map(|(len, integers)| {
                words.by_ref().take(len).map(|word| if integers { word as f32 } else { f32::from_bits(word) }).collect()
            });
            let values = values.collect();
            drop(range);
            readback.0.unmap();
            idle.borrow_mut().push(readback);
            Ok(values)
        }
        .boxed_local()
    }
}

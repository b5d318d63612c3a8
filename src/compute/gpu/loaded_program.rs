use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use futures::FutureExt as _;
use wgpu::BufferUsages;

use super::buffer::{Owned, bytes};
use super::command_queue::{CommandQueue, Dispatch};
use super::launch::{BindingSource, Launch};
use super::lowering::{Lowered, LoweredOp};
use super::{Gpu, Tiles};
use crate::compute::{BufferContents, BufferView, LoadedProgram, Pending, Program, Uniforms};

/// Programs share a buffer of this many reals or more, if none of their ops writes it. Nor may the host write it.
const LEAST_SHARED_WORDS: usize = 4_000_000;

/// See [`LoweredOp`].
struct BoundOp {
    dispatches: Vec<Rc<Dispatch>>,
    sum: Option<Dispatch>,
    ends_wait: bool,
}

/// Everything is allocated and bound here once, so running an op only encodes its dispatches.
pub struct GpuProgram {
    gpu: Gpu,
    queue: Rc<RefCell<CommandQueue>>,
    items: u32,
    uniforms: wgpu::Buffer,
    buffers: Vec<Rc<Owned>>,
    holds_integers: Vec<bool>,
    /// What one dispatch leaves for a later one, and no op names.
    scratch: Owned,
    table: Owned,
    ops: Vec<BoundOp>,
    idle_readbacks: Rc<RefCell<Vec<Rc<Owned>>>>,
}

impl GpuProgram {
    pub fn new(gpu: &Gpu, tiles: Tiles, program: &Program) -> Self {
        let queue = Rc::new(RefCell::new(CommandQueue::new(gpu)));
        let uniforms = queue.borrow().uniform_buffer().clone();
        let mut loaded = queue.borrow_mut().scoped(|gpu| Self::allocate(gpu, tiles, program, queue.clone(), uniforms));
        loaded.set_uniforms(Uniforms::default());
        loaded
    }

    fn allocate(
        gpu: &Gpu,
        tiles: Tiles,
        program: &Program,
        queue: Rc<RefCell<CommandQueue>>,
        uniforms: wgpu::Buffer,
    ) -> Self {
        gpu.forget_unowned_constants();
        let upload = |contents: &BufferContents| {
            let buffer = Owned::new(gpu, contents.len(), BufferUsages::STORAGE | BufferUsages::COPY_SRC);
            match contents {
                BufferContents::Zeros(_) | BufferContents::Temporary(_) => {}
                BufferContents::Reals(values) => gpu.queue().write_buffer(&buffer.0, 0, bytemuck::cast_slice(values)),
                BufferContents::Words(words) => gpu.queue().write_buffer(&buffer.0, 0, bytemuck::cast_slice(words)),
            }
            Rc::new(buffer)
        };
        let is_written = |index| program.ops.iter().flat_map(|op| &op.writes).any(|(_, view)| view.buffer == index);
        let buffers = program.buffers.iter().enumerate().map(|(index, contents)| match contents {
            BufferContents::Reals(values) if values.len() >= LEAST_SHARED_WORDS && !is_written(index) => {
                gpu.constants(values, || upload(contents))
            }
            _ => upload(contents),
        });
        let lowered = Lowered::new(program, |op| gpu.design_for(op).unwrap_or(tiles.into()));
        let table = Owned::new(gpu, lowered.table.len(), BufferUsages::STORAGE);
        gpu.queue().write_buffer(&table.0, 0, bytemuck::cast_slice(&lowered.table));
        let mut loaded = Self {
            gpu: gpu.clone(),
            queue,
            items: program.items as u32,
            uniforms,
            buffers: buffers.collect(),
            holds_integers: program
                .buffers
                .iter()
                .map(|contents| matches!(contents, BufferContents::Words(_)))
                .collect(),
            scratch: Owned::new(gpu, lowered.scratch_len, BufferUsages::STORAGE),
            table,
            ops: Vec::new(),
            idle_readbacks: Rc::default(),
        };
        let bind_op = |op: &LoweredOp| BoundOp {
            dispatches: op.launches.iter().map(|launch| Rc::new(loaded.bind(launch, op.scratch_offset))).collect(),
            sum: op.sum.as_ref().map(|launch| loaded.bind(launch, 0)),
            ends_wait: op.ends_wait,
        };
        loaded.ops = lowered.ops.iter().map(bind_op).collect();
        loaded
    }

    /// They leave no splits waiting, wherever the ops end.
    fn dispatches(&self, ops: Range<usize>) -> Vec<Rc<Dispatch>> {
        let mut dispatches = Vec::new();
        let mut waiting: Option<Dispatch> = None;
        for op in &self.ops[ops] {
            dispatches.extend_from_slice(&op.dispatches);
            if let Some(sum) = &op.sum {
                waiting.get_or_insert_with(|| Dispatch { groups: 0, ..sum.clone() }).groups += sum.groups;
            }
            dispatches.extend(waiting.take_if(|_| op.ends_wait).map(Rc::new));
        }
        dispatches.extend(waiting.map(Rc::new));
        dispatches
    }

    fn bind(&self, launch: &Launch, scratch_offset: usize) -> Dispatch {
        let (pipeline, layout) = self.gpu.pipeline(launch);
        let storage = launch.bindings.iter().map(|binding| match binding.source {
            BindingSource::BufferView(view) => (&self.buffers[view.buffer].0, view.offset, view.len),
            BindingSource::Scratch(len) => (&self.scratch.0, scratch_offset, len),
            BindingSource::Table { offset, len } => (&self.table.0, offset, len),
        });
        let uniforms = (&self.uniforms, 0, size_of::<Uniforms>() / 4);
        let resources = std::iter::once(uniforms).chain(storage).map(|(buffer, offset, len)| {
            wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer,
                offset: bytes(offset),
                size: wgpu::BufferSize::new(bytes(len)),
            })
        });
        let entries: Vec<_> =
            (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
        let descriptor = wgpu::BindGroupDescriptor { label: Some(launch.shader), layout: &layout, entries: &entries };
        Dispatch { bindings: self.gpu.device().create_bind_group(&descriptor), pipeline, groups: launch.groups as u32 }
    }

    fn readback(&self, words: usize) -> Rc<Owned> {
        let mut idle = self.idle_readbacks.borrow_mut();
        match idle.iter().position(|buffer| buffer.0.size() == bytes(words.next_multiple_of(4))) {
            Some(index) => idle.swap_remove(index),
            None => Rc::new(self.queue.borrow_mut().scoped(|gpu| Owned::new(gpu, words, BufferUsages::MAP_READ))),
        }
    }
}

/// A read that outlives its program is still answered. Work that nothing waits for is dropped.
impl Drop for GpuProgram {
    fn drop(&mut self) {
        let mut queue = self.queue.borrow_mut();
        if queue.is_awaited() {
            queue.submit();
        }
    }
}

impl LoadedProgram for GpuProgram {
    fn set_uniforms(&mut self, uniforms: Uniforms) {
        self.queue.borrow_mut().set_uniforms(Uniforms { items: self.items, ..uniforms });
    }

    fn write(&mut self, view: BufferView, values: &[f32]) {
        let view = view.slice(0, values.len());
        let word = |&value: &f32| if self.holds_integers[view.buffer] { value as u32 } else { value.to_bits() };
        let words: Vec<u32> = values.iter().map(word).collect();
        self.queue.borrow_mut().write(&self.buffers[view.buffer].0, view.offset, &words);
    }

    fn run(&mut self, ops: Range<usize>) {
        let mut queue = self.queue.borrow_mut();
        self.dispatches(ops).into_iter().for_each(|dispatch| queue.dispatch(dispatch));
    }

    fn run_timed(&mut self, ops: Range<usize>, runs: usize) -> Option<Pending<f64>> {
        const WORDS: usize = 4;
        let mut queue = self.queue.borrow_mut();
        let timestamps = queue.scoped(Gpu::timestamps)?;
        let resolved = queue.scoped(|gpu| Owned::new(gpu, WORDS, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC));
        let readback = Rc::new(queue.scoped(|gpu| Owned::new(gpu, WORDS, BufferUsages::MAP_READ)));
        let dispatches = std::iter::repeat_n(self.dispatches(ops), runs).flatten().collect();
        queue.timed_pass(dispatches, timestamps, &resolved.0);
        queue.copy(&resolved.0, 0, &readback.0, 0, WORDS);
        let submitted = queue.map_after_submit(readback.clone());
        queue.submit();
        let seconds_a_tick = 1e-9 * f64::from(self.gpu.queue().get_timestamp_period());
        let answer = async move {
            let bytes = submitted.await.expect("the queue answers every read").await?;
            let [start, end] = [0, 1].map(|index| u64::from_le_bytes(bytes.as_chunks::<8>().0[index]));
            drop((bytes, resolved, readback));
            Ok(end.saturating_sub(start) as f64 * seconds_a_tick)
        };
        Some(answer.boxed_local())
    }

    fn read(&mut self, views: &[BufferView]) -> Pending<Vec<Vec<f32>>> {
        // Mapping waits only for work that uses the buffer, so a bare wait still copies a word.
        let fence = [BufferView { buffer: 0, offset: 0, len: 1 }];
        let copied = if views.is_empty() { &fence } else { views };
        let readback = self.readback(copied.iter().map(|view| view.len).sum());
        let mut queue = self.queue.borrow_mut();
        let mut at = 0;
        for view in copied {
            queue.copy(&self.buffers[view.buffer].0, view.offset, &readback.0, at, view.len);
            at += view.len;
        }
        let mut submitted = queue.map_after_submit(readback.clone());
        if views.is_empty() {
            queue.submit();
        }

        let queue = self.queue.clone();
        let parts: Vec<_> = views.iter().map(|view| (view.len, self.holds_integers[view.buffer])).collect();
        let idle = self.idle_readbacks.clone();
        async move {
            let mapping = loop {
                match submitted.try_recv().expect("the queue answers every read") {
                    Some(mapping) => break mapping,
                    None => queue.borrow_mut().submit(),
                }
            };
            let range = mapping.await?;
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

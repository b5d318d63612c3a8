//! Gathers a program's commands, so that many steps share one submit.

use std::rc::Rc;

use futures::FutureExt as _;
use futures::channel::oneshot;
use futures::future::{Shared, join_all};

use super::Gpu;
use super::buffer::{Owned, bytes};
use crate::compute::{ALIGNMENT, Pending, Uniforms};
use crate::error::Result;

const MAX_GROUPS_ACROSS: u32 = 65_535;
/// Room for small writes between the commands of a submit.
const STAGING_WORDS: usize = 32 << 10;
/// A submit's dispatches may have this many different uniforms.
const UNIFORM_SLOTS: usize = 1024;

#[derive(Clone)]
pub struct Dispatch {
    pub pipeline: wgpu::ComputePipeline,
    pub bindings: wgpu::BindGroup,
    pub groups: u32,
}

/// With the slot of its uniforms.
type Queued = (Rc<Dispatch>, usize);

enum Command {
    Pass(Vec<Queued>),
    /// A pass, with the times of its start and end left in a buffer.
    TimedPass {
        dispatches: Vec<Queued>,
        timestamps: wgpu::QuerySet,
        to: wgpu::Buffer,
    },
    Copy {
        from: wgpu::Buffer,
        start: usize,
        to: wgpu::Buffer,
        offset: usize,
        len: usize,
    },
}

/// A buffer to map after the next submit, and where its bytes are wanted.
type Readback = (Rc<Owned>, oneshot::Sender<Pending<wgpu::BufferView>>);

pub struct CommandQueue {
    gpu: Gpu,
    commands: Vec<Command>,
    /// `write_buffer` lands before a whole submit, so writes between its commands are copied from here.
    staging: Owned,
    staged: Vec<u32>,
    /// A dispatch binds its own slot, so new uniforms do not end the pass as a copy would.
    uniform_buffer: Owned,
    /// The last are the present ones.
    uniforms: Vec<[u32; ALIGNMENT]>,
    are_uniforms_used: bool,
    readbacks: Vec<Readback>,
    /// Between them, they fail if any of the program's work so far has raised an error.
    scopes: Vec<Pending<()>>,
}

impl CommandQueue {
    pub fn new(gpu: &Gpu) -> Self {
        let ([staging, uniform_buffer], scope) = gpu.scoped(|| {
            [(STAGING_WORDS, wgpu::BufferUsages::COPY_SRC), (UNIFORM_SLOTS * ALIGNMENT, wgpu::BufferUsages::UNIFORM)]
                .map(|(words, usage)| Owned::new(gpu, words, usage))
        });
        Self {
            gpu: gpu.clone(),
            commands: Vec::new(),
            staging,
            staged: Vec::new(),
            uniform_buffer,
            uniforms: vec![[0; ALIGNMENT]],
            are_uniforms_used: false,
            readbacks: Vec::new(),
            scopes: vec![scope],
        }
    }

    /// An error that `work` raises fails this program's later reads, and no other's.
    pub fn scoped<T>(&mut self, work: impl FnOnce(&Gpu) -> T) -> T {
        let (result, scope) = self.gpu.scoped(|| work(&self.gpu));
        self.scopes.push(scope);
        result
    }

    /// The first error of the program's work so far.
    fn errors(&mut self) -> Shared<Pending<()>> {
        let errors = join_all(self.scopes.drain(..)).map(Result::<()>::from_iter).boxed_local().shared();
        self.scopes.push(errors.clone().boxed_local());
        errors
    }

    /// Offsets and lengths are in words.
    pub fn copy(&mut self, from: &wgpu::Buffer, start: usize, to: &wgpu::Buffer, offset: usize, len: usize) {
        self.commands.push(Command::Copy { from: from.clone(), start, to: to.clone(), offset, len });
    }

    pub fn write(&mut self, buffer: &wgpu::Buffer, offset: usize, words: &[u32]) {
        if self.staged.len() + words.len() > STAGING_WORDS {
            self.submit();
            self.scoped(|gpu| gpu.queue().write_buffer(buffer, bytes(offset), bytemuck::cast_slice(words)));
        } else if !words.is_empty() {
            self.copy(&self.staging.0.clone(), self.staged.len(), buffer, offset, words.len());
            self.staged.extend(words);
        }
    }

    pub fn uniform_buffer(&self) -> &wgpu::Buffer {
        &self.uniform_buffer.0
    }

    pub fn set_uniforms(&mut self, uniforms: Uniforms) {
        if self.uniforms.len() == UNIFORM_SLOTS {
            self.submit();
        }
        if !std::mem::take(&mut self.are_uniforms_used) {
            self.uniforms.pop();
        }
        let words: &[u32] = bytemuck::cast_slice(std::slice::from_ref(&uniforms));
        self.uniforms.push_mut([0; ALIGNMENT])[..words.len()].copy_from_slice(words);
    }

    fn with_uniforms(&mut self, dispatch: Rc<Dispatch>) -> Queued {
        self.are_uniforms_used = true;
        (dispatch, self.uniforms.len() - 1)
    }

    pub fn dispatch(&mut self, dispatch: Rc<Dispatch>) {
        let dispatch = self.with_uniforms(dispatch);
        match self.commands.last_mut() {
            Some(Command::Pass(dispatches)) => dispatches.push(dispatch),
            _ => self.commands.push(Command::Pass(vec![dispatch])),
        }
    }

    pub fn timed_pass(&mut self, dispatches: Vec<Rc<Dispatch>>, timestamps: wgpu::QuerySet, to: &wgpu::Buffer) {
        let dispatches = dispatches.into_iter().map(|dispatch| self.with_uniforms(dispatch)).collect();
        self.commands.push(Command::TimedPass { dispatches, timestamps, to: to.clone() });
    }

    /// The receiver gets the buffer's future bytes as soon as the commands so far are submitted.
    pub fn map_after_submit(&mut self, buffer: Rc<Owned>) -> oneshot::Receiver<Pending<wgpu::BufferView>> {
        let (sender, receiver) = oneshot::channel();
        self.readbacks.push((buffer, sender));
        receiver
    }

    pub fn is_awaited(&self) -> bool {
        self.readbacks.iter().any(|(_, sender)| !sender.is_canceled())
    }

    pub fn submit(&mut self) {
        if self.commands.is_empty() {
            return;
        }
        let commands = std::mem::take(&mut self.commands);
        let staging = self.staging.0.clone();
        let staged = std::mem::take(&mut self.staged);
        let uniform_buffer = self.uniform_buffer.0.clone();
        let present = vec![self.uniforms[self.uniforms.len() - 1]];
        let uniforms = std::mem::replace(&mut self.uniforms, present);
        self.are_uniforms_used = false;
        let readbacks = std::mem::take(&mut self.readbacks);
        // Encoding is in the scope too, since the page's pipelines raise their errors when they are first set.
        let mappings: Vec<_> = self.scoped(|gpu| {
            gpu.queue().write_buffer(&uniform_buffer, 0, bytemuck::cast_slice(uniforms.as_flattened()));
            if !staged.is_empty() {
                gpu.queue().write_buffer(&staging, 0, bytemuck::cast_slice(&staged));
            }
            let mut encoder = gpu.device().create_command_encoder(&Default::default());
            commands.iter().for_each(|command| command.encode(&mut encoder));
            gpu.submit(encoder.finish());
            readbacks.iter().map(|(buffer, _)| gpu.map(&buffer.0)).collect()
        });
        let errors = self.errors();
        for ((_, sender), mapping) in readbacks.into_iter().zip(mappings) {
            let errors = errors.clone();
            // A lost device raises no errors, so one that was raised is the cause of a failed mapping.
            let answer = async move {
                let bytes = mapping.await;
                errors.await.and(bytes)
            };
            drop(sender.send(answer.boxed_local()));
        }
    }
}

impl Command {
    fn encode(&self, encoder: &mut wgpu::CommandEncoder) {
        match self {
            Self::Copy { from, start, to, offset, len } => {
                encoder.copy_buffer_to_buffer(from, bytes(*start), to, bytes(*offset), bytes(*len));
            }
            Self::Pass(dispatches) => encode_pass(encoder, dispatches, None),
            Self::TimedPass { dispatches, timestamps, to } => {
                let writes = wgpu::ComputePassTimestampWrites {
                    query_set: timestamps,
                    beginning_of_pass_write_index: Some(0),
                    end_of_pass_write_index: Some(1),
                };
                encode_pass(encoder, dispatches, Some(writes));
                encoder.resolve_query_set(timestamps, 0..2, to, 0);
            }
        }
    }
}

fn encode_pass(
    encoder: &mut wgpu::CommandEncoder,
    dispatches: &[Queued],
    timestamp_writes: Option<wgpu::ComputePassTimestampWrites>,
) {
    let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
    for (dispatch, slot) in dispatches {
        pass.set_pipeline(&dispatch.pipeline);
        pass.set_bind_group(0, &dispatch.bindings, &[bytes(slot * ALIGNMENT) as u32]);
        let down = dispatch.groups.div_ceil(MAX_GROUPS_ACROSS);
        pass.dispatch_workgroups(dispatch.groups.div_ceil(down), down, 1);
    }
}

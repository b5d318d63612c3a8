use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use futures::FutureExt as _;
use futures::channel::oneshot;
use futures::future::join_all;

use super::Design;
use super::buffer::Owned;
use super::launch::Launch;
use super::shaders::Templates;
use crate::compute::{ConvShape, Kernel, Op, Pending};
use crate::error::{Error, Result};

/// A device within the limits of WebGPU's compatibility mode, and the pipelines compiled for it so far.
#[derive(Clone)]
pub struct Gpu {
    shared: Rc<Shared>,
    /// Each stands for the forward convolutions of its filter's and its image's size, in place of the tile set.
    designs: Rc<[(ConvShape, Design)]>,
}

/// The layout is kept beside it, since the page's pipelines cannot be asked for theirs while they compile.
type Pipeline = (wgpu::ComputePipeline, wgpu::BindGroupLayout);

/// Values that no op writes, and their one copy on the device.
type Constants = (Arc<[f32]>, Rc<Owned>);

struct Shared {
    device: wgpu::Device,
    queue: wgpu::Queue,
    info: wgpu::AdapterInfo,
    /// What the adapter offers, which is more than the device was asked for.
    offered: wgpu::Limits,
    /// The device's loss, or the first error outside a scope. wgpu tells a callback, so the next read returns it.
    fault: Arc<OnceLock<String>>,
    templates: Templates,
    /// Made on first use. One pair serves every timing, since each is resolved before the next begins.
    timestamps: OnceCell<wgpu::QuerySet>,
    pipelines: RefCell<HashMap<String, Pipeline>>,
    constants: RefCell<Vec<Constants>>,
    #[cfg(test)]
    submits: std::cell::Cell<usize>,
    #[cfg(not(target_arch = "wasm32"))]
    poller: super::poller::Poller,
}

impl Gpu {
    pub async fn open() -> Result<Self> {
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = instance()
            .request_adapter(&options)
            .await
            .map_err(|_| Error::Device("no WebGPU adapter was found".into()))?;
        let offered = adapter.limits();
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & (wgpu::Features::TIMESTAMP_QUERY | wgpu::Features::SHADER_F16),
            required_limits: required_limits(&offered),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = adapter
            .request_device(&descriptor)
            .await
            .map_err(|error| Error::Device(format!("the WebGPU adapter gave no device: {error}")))?;

        let fault = Arc::new(OnceLock::new());
        let on_error = fault.clone();
        let on_loss = fault.clone();
        device.on_uncaptured_error(Arc::new(move |error| _ = on_error.set(describe(&error))));
        device
            .set_device_lost_callback(move |_, message| _ = on_loss.set(format!("the GPU device was lost: {message}")));
        let shared = Rc::new(Shared {
            #[cfg(not(target_arch = "wasm32"))]
            poller: super::poller::Poller::spawn(device.clone()),
            device,
            queue,
            info: adapter.get_info(),
            offered,
            fault,
            templates: Templates::new(),
            timestamps: OnceCell::new(),
            pipelines: RefCell::default(),
            constants: RefCell::default(),
            #[cfg(test)]
            submits: Default::default(),
        });
        Ok(Self { shared, designs: Rc::default() })
    }

    pub fn with_designs(&self, designs: &[(ConvShape, Design)]) -> Self {
        Self { shared: self.shared.clone(), designs: designs.into() }
    }

    pub(super) fn design_for(&self, op: &Op) -> Option<Design> {
        let Kernel::Conv(conv) = op.kernel else { return None };
        let sizes = |conv: ConvShape| [conv.size, conv.height, conv.width];
        self.designs.iter().find(|(known, _)| sizes(*known) == sizes(conv)).map(|&(_, design)| design)
    }

    pub fn has_f16(&self) -> bool {
        self.device().features().contains(wgpu::Features::SHADER_F16)
    }

    pub fn uses_f16(&self) -> bool {
        self.designs.iter().any(|(_, design)| design.half)
    }

    pub fn name(&self) -> String {
        match (self.shared.info.name.as_str(), self.is_software()) {
            // Browsers may withhold the name.
            ("", true) => "a software adapter".into(),
            ("", false) => "the GPU".into(),
            (name, _) => name.into(),
        }
    }

    pub fn is_software(&self) -> bool {
        self.shared.info.device_type == wgpu::DeviceType::Cpu
    }

    pub fn info(&self) -> &wgpu::AdapterInfo {
        &self.shared.info
    }

    pub fn offered_limits(&self) -> &wgpu::Limits {
        &self.shared.offered
    }

    pub(super) fn device(&self) -> &wgpu::Device {
        &self.shared.device
    }

    pub(super) fn queue(&self) -> &wgpu::Queue {
        &self.shared.queue
    }

    /// The buffer that `upload` made for these very values, which lasts for as long as their owner keeps them.
    pub(super) fn constants(&self, values: &Arc<[f32]>, upload: impl FnOnce() -> Rc<Owned>) -> Rc<Owned> {
        let mut constants = self.shared.constants.borrow_mut();
        let known = constants.iter().position(|(known, _)| Arc::ptr_eq(known, values));
        let place = known.unwrap_or_else(|| {
            constants.push((values.clone(), upload()));
            constants.len() - 1
        });
        constants[place].1.clone()
    }

    pub(super) fn forget_unowned_constants(&self) {
        self.shared.constants.borrow_mut().retain(|(values, _)| Arc::strong_count(values) > 1);
    }

    #[cfg(test)]
    pub fn constants_count(&self) -> usize {
        self.shared.constants.borrow().len()
    }

    pub(super) fn timestamps(&self) -> Option<wgpu::QuerySet> {
        let descriptor = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
        let is_offered = self.device().features().contains(wgpu::Features::TIMESTAMP_QUERY);
        is_offered.then(|| self.shared.timestamps.get_or_init(|| self.device().create_query_set(&descriptor)).clone())
    }

    pub(super) fn submit(&self, commands: wgpu::CommandBuffer) {
        #[cfg(test)]
        self.shared.submits.update(|count| count + 1);
        self.queue().submit([commands]);
    }

    /// Catches the errors of `work`. A shader that does not compile, or a buffer that does not fit, harms nothing else.
    pub(super) fn scoped<T>(&self, work: impl FnOnce() -> T) -> (T, Pending<()>) {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Validation, Internal, OutOfMemory].map(|filter| self.device().push_error_scope(filter));
        let result = work();
        // Validation comes last, since an error of another kind leads to some of those.
        let raised = join_all(scopes.into_iter().rev().map(wgpu::ErrorScopeGuard::pop));
        let first = |raised: Vec<Option<wgpu::Error>>| match raised.into_iter().flatten().next() {
            Some(error) => Err(Error::Device(describe(&error))),
            None => Ok(()),
        };
        (result, raised.map(first).boxed_local())
    }

    /// The bytes of `buffer`, once the work submitted so far is done. Unmap it after use.
    pub(super) fn map(&self, buffer: &wgpu::Buffer) -> impl Future<Output = Result<wgpu::BufferView>> + use<> {
        let (sender, receiver) = oneshot::channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |result| _ = sender.send(result));
        #[cfg(not(target_arch = "wasm32"))]
        self.shared.poller.wake();
        let fault = self.shared.fault.clone();
        let buffer = buffer.clone();
        async move {
            let mapped = matches!(receiver.await, Ok(Ok(())));
            // A destroyed device unmaps its buffers at once, before its loss is announced.
            match (fault.get(), mapped.then(|| buffer.get_mapped_range(..))) {
                (None, Some(Ok(bytes))) => Ok(bytes),
                (Some(fault), _) => Err(Error::Lost(fault.clone())),
                _ => Err(Error::Lost("the GPU device stopped answering".into())),
            }
        }
    }

    /// With a fault put into one of its kernels.
    #[cfg(test)]
    pub fn sabotaged(mut self, file: &'static str, from: &str, to: &str) -> Self {
        Rc::get_mut(&mut self.shared).unwrap().templates.replace(file, from, to);
        self
    }

    #[cfg(test)]
    pub fn pipeline_count(&self) -> usize {
        self.shared.pipelines.borrow().len()
    }

    #[cfg(test)]
    pub fn submit_count(&self) -> usize {
        self.shared.submits.get()
    }

    pub(super) fn pipeline(&self, launch: &Launch) -> Pipeline {
        let mut pipelines = self.shared.pipelines.borrow_mut();
        pipelines.entry(launch.key()).or_insert_with(|| self.compile(launch)).clone()
    }

    fn compile(&self, launch: &Launch) -> Pipeline {
        let device = self.device();
        let label = Some(launch.shader);
        let source =
            wgpu::ShaderSource::Wgsl(self.shared.templates.render(launch.shader, &launch.template_values()).into());
        // SAFETY: every loop in our kernels counts up to a fixed bound. Bounds checks stay on.
        let module = unsafe {
            let checks =
                wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..wgpu::ShaderRuntimeChecks::checked() };
            device.create_shader_module_trusted(wgpu::ShaderModuleDescriptor { label, source }, checks)
        };
        let storage =
            launch.bindings.iter().map(|binding| wgpu::BufferBindingType::Storage { read_only: !binding.writable });
        let entries: Vec<_> = (0..)
            .zip(std::iter::once(wgpu::BufferBindingType::Uniform).chain(storage))
            .map(|(binding, ty)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: binding == 0, min_binding_size: None },
                count: None,
            })
            .collect();
        let group = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&group)],
            immediate_size: 0,
        });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&layout),
            module: &module,
            entry_point: None,
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        (pipeline, group)
    }
}

/// No more than the adapter offers. Natively the smaller workgroups are enforced, so every test runs within them.
pub fn required_limits(offered: &wgpu::Limits) -> wgpu::Limits {
    let compatible = wgpu::Limits {
        max_compute_invocations_per_workgroup: 128,
        max_compute_workgroup_size_x: 128,
        max_compute_workgroup_size_y: 128,
        max_uniform_buffer_binding_size: 16 << 10,
        ..wgpu::Limits::default()
    };
    compatible.or_worse_values_from(offered)
}

/// On one line, though a compiler's message has many.
fn describe(error: &wgpu::Error) -> String {
    format!("the GPU reported an error: {}", Vec::from_iter(error.to_string().split_whitespace()).join(" "))
}

fn instance() -> wgpu::Instance {
    // OpenGL is left out: WebGL2 has no compute shaders.
    let backends = wgpu::Backends::PRIMARY;
    let descriptor = wgpu::InstanceDescriptor { backends, ..wgpu::InstanceDescriptor::new_without_display_handle() };
    let create = || wgpu::Instance::new(descriptor.with_env());
    // Natively it is never dropped, since that unloads the driver while the driver's own threads may still be ending.
    #[cfg(not(target_arch = "wasm32"))]
    let create = || {
        static INSTANCE: OnceLock<wgpu::Instance> = OnceLock::new();
        INSTANCE.get_or_init(create).clone()
    };
    create()
}

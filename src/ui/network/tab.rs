use egui::{Align, Layout, Ui};

use super::nodes::{Scene, first_trained};
use super::shader_listing::ShaderListing;
use super::slow_motion::SlowMotion;
use super::{gradients, layers, point_picture, tensors, u_picture};
use crate::diffusion::Variance;
use crate::lab::MeasurementKind;
use crate::lab::measure::passes::{PassRequest, Passes};
use crate::nn::{Anatomy, Architecture};
use crate::ui::explore::transport::Transport;
use crate::ui::figure::export::main_figure;
use crate::ui::figure::numbers::count;
use crate::ui::figure::panels::figures;
use crate::ui::figure::pictures;
use crate::ui::session::{Measurement, Session, Topic};
use crate::ui::widgets::layout::{height_in_view, paragraph};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{button, folded, note};

/// The open block's first lines stay in view under the picture.
const BELOW_PICTURE: f32 = 130.0;

#[derive(Default)]
pub struct NetworkTab {
    network: Option<ShownNetwork>,
}

/// What the tab keeps for as long as the architecture stays the same.
struct ShownNetwork {
    architecture: Architecture,
    anatomy: Anatomy,
    /// The index of the layer on show.
    chosen: usize,
    /// The output pixel of an image, and the block and unit of a point network, that were last under the pointer.
    pixel: Option<usize>,
    unit: [usize; 2],
    slow_motion: Option<SlowMotion>,
    shaders: ShaderListing,
}

impl NetworkTab {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, with_train: bool, reduced_motion: bool) {
        let Some(data) = session.data.as_ref().filter(|_| session.is_ready()) else {
            note(ui, format!("Loading {}…", session.training.experiment.data));
            return;
        };
        let architecture = session.training.experiment.architecture(&data.info);
        self.network.take_if(|network| network.architecture != architecture);
        let network = self.network.get_or_insert_with(|| ShownNetwork::new(architecture));
        network.slow_motion.take_if(|slow| slow.run != session.training.id);
        network.show(ui, session, Transport { directions: true, train: with_train }, reduced_motion);
    }
}

impl ShownNetwork {
    fn new(architecture: Architecture) -> Self {
        let anatomy = Anatomy::new(&architecture);
        let chosen = first_trained(&anatomy, &anatomy.blocks[2]);
        Self {
            architecture,
            anatomy,
            chosen,
            pixel: None,
            unit: [2, 0],
            slow_motion: None,
            shaders: ShaderListing::default(),
        }
    }

    fn show(&mut self, ui: &mut Ui, session: &mut Session, transport: Transport, reduced_motion: bool) {
        let [item, plane] = self.measure(session);
        self.picture(ui, session, [item.as_deref(), plane.as_deref()], reduced_motion);
        ui.add_enabled_ui(self.slow_motion.is_none(), |ui| transport.show(ui, session));
        ui.separator();
        let anatomy = &self.anatomy;
        layers::show(ui, anatomy, &mut self.chosen);
        tensors::show(ui, session, anatomy, self.chosen, item.as_deref());
        folded(ui, "The WGSL that runs", "This layer's shaders in training, as the device is given them.", |ui| {
            self.shaders.show(ui, anatomy, self.chosen, session.device.tiles)
        });
        ui.separator();
        let layer = &anatomy.layers[self.chosen];
        figures(ui, 2, 2, |ui, index| [gradients::sizes, gradients::check][index](ui, session, anatomy, layer));
    }

    /// One item's pass, and for points that of the whole plane.
    fn measure(&self, session: &mut Session) -> [Option<std::sync::Arc<Measurement>>; 2] {
        let followed = session.followed_state().map(|(x, level, label)| PassRequest {
            x,
            level,
            label,
            target: None,
            blocks_only: false,
        });
        if let Some(request) = self.slow_motion.as_ref().map(|slow| slow.request.clone()).or(followed) {
            if !session.is_on_images() {
                let plane = PassRequest { x: point_picture::grid(), target: None, blocks_only: true, ..request };
                session.measurements().follow(
                    Topic::second::<Passes>(),
                    Variance::Beta,
                    MeasurementKind::Passes(plane),
                );
            }
            session.measurements().follow(Topic::of::<Passes>(), Variance::Beta, MeasurementKind::Passes(request));
        }
        [Topic::of::<Passes>(), Topic::second::<Passes>()].map(|topic| session.jobs.measurement(topic).cloned())
    }

    fn picture(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        measurements: [Option<&Measurement>; 2],
        reduced_motion: bool,
    ) {
        let Self { anatomy, chosen, pixel, unit, slow_motion, .. } = self;
        let [item, plane] = measurements.map(|measurement| {
            let (request, passes) = measurement?.passes()?;
            let phase = slow_motion.as_ref().filter(|slow| slow.request == *request).map(SlowMotion::phase);
            let frozen = measurement?.request.denoiser.frozen()?;
            Some(Scene { anatomy, schedule: &session.training.schedule, frozen, request, passes, phase })
        });
        let caption =
            item.map_or_else(String::new, |scene| match slow_motion.as_ref().filter(|_| scene.phase.is_some()) {
                Some(slow) => slow.caption(&scene),
                None => {
                    let parameters = count(anatomy.parameters.count() as u64);
                    let weights = if scene.frozen.step == 0 {
                        "untrained".into()
                    } else {
                        format!("at step {}", count(scene.frozen.step))
                    };
                    format!(
                        "The network's {parameters} weights, {weights}, guess the noise in one sample at t = {}.",
                        scene.request.level
                    )
                }
            });
        let is_narrow = ui.available_width() < 700.0;
        if is_narrow {
            paragraph(ui, &caption);
        }
        ui.horizontal(|ui| {
            ui.set_height(38.0 * f32::from(!is_narrow));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
let help = "Watch one training example go forward through the blocks, and its gradient come back. It needs the data.";
if let Some(slow) = slow_motion {
let goes_on = slow.controls(ui);
slow_motion.take_if(|_| !goes_on);
} else if ui.add_enabled_ui(session.has_data(), |ui| button(ui, "A training step in slow motion", help)).inner {
*slow_motion = SlowMotion::new(ui, session, anatomy, !reduced_motion);
}
if !is_narrow {
ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(egui::Label::new(&caption).wrap()));
}
});
        });

        let width = ui.available_width();
        let most = if session.is_on_images() { u_picture::height(width) } else { point_picture::height(width) };
        let height = most.min(height_in_view(ui) - BELOW_PICTURE).max(340.0_f32.min(most));
        main_figure(ui, "Network picture", &caption, height, |ui| match (item, plane, &session.data) {
            (Some(item), ..) if session.is_on_images() => u_picture::show(ui, &item, chosen, pixel),
            (Some(item), Some(plane), Some(data)) => point_picture::show(ui, &item, &plane, &data.shown, chosen, unit),
            _ => pictures::placeholder(ui.painter(), ui.max_rect(), session.why_no_frames(), &Palette::of(ui)),
        });
    }
}

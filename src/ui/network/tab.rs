use std::sync::Arc;

use egui::{Align, Layout, Ui};

use super::nodes::Scene;
use super::shader_listing::ShaderListing;
use super::slow_motion::{SECONDS_A_PHASE, SlowMotion};
use super::{gradients, layers, point_picture, tensors, u_picture};
use crate::compute::gpu::Tiles;
use crate::diffusion::Variance;
use crate::lab::MeasurementKind;
use crate::lab::measure::passes::{PassRequest, Passes};
use crate::nn::{Anatomy, Architecture};
use crate::ui::explore::transport::Transport;
use crate::ui::figure::export::main_figure;
use crate::ui::figure::numbers::count;
use crate::ui::figure::panels::figures;
use crate::ui::figure::pictures;
use crate::ui::session::{Measurement, NetworkChoices, Session, Topic};
use crate::ui::widgets::layout::{height_in_view, paragraph};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{button, folded};

/// The open block's first lines stay in view under the picture.
const BELOW_PICTURE: f32 = 130.0;
/// The first two only prepare the input.
const FIRST_OPEN_BLOCK: usize = 2;

#[derive(Default)]
pub struct NetworkTab {
    network: Option<ShownNetwork>,
}

/// What the tab keeps for as long as the architecture stays the same.
struct ShownNetwork {
    architecture: Architecture,
    anatomy: Anatomy,
    /// When slow motion's next phase is due, if it runs by itself.
    due: Option<f64>,
    shaders: ShaderListing,
}

impl NetworkTab {
    /// `tiles` are those of the device, if it is a GPU.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        tiles: Option<Tiles>,
        with_train: bool,
        reduced_motion: bool,
    ) {
        let architecture = session.training.architecture;
        self.network.take_if(|network| network.architecture != architecture);
        let network = self.network.get_or_insert_with(|| ShownNetwork::new(architecture));
        let transport = Transport { directions: true, train: with_train };
        session.choose(|choices| network.show(ui, session, &mut choices.network, tiles, transport, reduced_motion));
    }
}

impl ShownNetwork {
    fn new(architecture: Architecture) -> Self {
        Self { anatomy: Anatomy::new(&architecture), architecture, due: None, shaders: ShaderListing::default() }
    }

    fn layer(&self, choices: &NetworkChoices) -> usize {
        let chosen = choices.layer.filter(|&layer| layer < self.anatomy.layers.len());
        let attention = || (0..self.anatomy.blocks.len()).find_map(|block| self.anatomy.attention(block));
        chosen.or_else(|| Some(attention()?.layer)).unwrap_or_else(|| self.anatomy.main_layer(FIRST_OPEN_BLOCK))
    }

    fn block_results(&self) -> impl Iterator<Item = usize> {
        self.anatomy.blocks.iter().map(|block| block.result)
    }

    /// One item's pass, and for points that of the whole plane.
    fn measure(
        &self,
        session: &Session,
        chosen: usize,
        slow_motion: Option<&SlowMotion>,
    ) -> [Option<Arc<Measurement>>; 2] {
        let followed = session.stage().followed_state();
        let followed = followed.map(|(x, level, label)| PassRequest {
            x,
            level,
            label,
            target: None,
            layers: None,
            weighed: None,
        });
        if let Some(mut request) = slow_motion.map(|slow| slow.request.clone()).or(followed) {
            if shows_the_plane(session) {
                let layers = Some(self.block_results().collect());
                let plane = PassRequest { x: point_picture::grid(), target: None, layers, ..request };
                session.measurements().follow(
                    Topic::second::<Passes>(),
                    Variance::Beta,
                    MeasurementKind::Passes(plane),
                );
            } else {
                let head = self.anatomy.main_layer(self.anatomy.blocks.len() - 1);
                request.weighed = Some(head);
                // All of diffusers' layers can come to 100 MB.
                let open = self
                    .anatomy
                    .blocks
                    .iter()
                    .map(|block| block.layers.clone())
                    .filter(|layers| layers.contains(&chosen));
                let drawn = self.block_results().chain(open.flatten()).chain(self.anatomy.layers[head].inputs.clone());
                request.layers = self.architecture.unet2d.map(|_| drawn.collect());
            }
            session.measurements().follow(Topic::of::<Passes>(), Variance::Beta, MeasurementKind::Passes(request));
        }
        [Topic::of::<Passes>(), Topic::second::<Passes>()].map(|topic| session.jobs.measurement(topic).cloned())
    }

    fn show(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        choices: &mut NetworkChoices,
        tiles: Option<Tiles>,
        transport: Transport,
        reduced_motion: bool,
    ) {
        let slow_motion = SlowMotion::of(session, &self.anatomy);
        self.due.take_if(|_| slow_motion.is_none());
        let [item, plane] = self.measure(session, self.layer(choices), slow_motion.as_ref());
        self.picture(ui, session, choices, slow_motion.as_ref(), [item.as_deref(), plane.as_deref()], reduced_motion);
        ui.add_enabled_ui(slow_motion.is_none(), |ui| transport.show(ui, session));
        ui.separator();
        let anatomy = &self.anatomy;
        let mut chosen = self.layer(choices);
        layers::show(ui, anatomy, &mut chosen);
        if chosen != self.layer(choices) {
            choices.layer = Some(chosen);
        }
        tensors::show(ui, session, anatomy, chosen, item.as_deref());
        folded(ui, "The WGSL that runs", "This layer's shaders in training, as the device is given them.", |ui| {
            self.shaders.show(ui, anatomy, chosen, tiles)
        });
        ui.separator();
        let layer = &anatomy.layers[chosen];
        figures(ui, 2, 2, |ui, index| [gradients::sizes, gradients::check][index](ui, session, anatomy, layer));
    }

    fn picture(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        choices: &mut NetworkChoices,
        slow_motion: Option<&SlowMotion>,
        measurements: [Option<&Measurement>; 2],
        reduced_motion: bool,
    ) {
        let shown_layer = self.layer(choices);
        let Self { anatomy, due, .. } = self;
        let [item, plane] = measurements.map(|measurement| {
            let (request, passes) = measurement?.passes()?;
            let phase = slow_motion
                .filter(|slow| slow.request.x == request.x && slow.request.target == request.target)
                .map(SlowMotion::phase);
            let frozen = measurement?.request.denoiser.frozen()?;
            Some(Scene { anatomy, schedule: &session.training.schedule, frozen, request, passes, phase })
        });
        let caption = item.map_or_else(String::new, |scene| match slow_motion.filter(|_| scene.phase.is_some()) {
            Some(slow) => slow.caption(&scene),
            None => {
                let parameters = count(anatomy.parameters.count() as u64);
                let weights = match (scene.frozen.step, &session.training.source) {
                    (0, Some(_)) => "as imported".into(),
                    (0, None) => "untrained".into(),
                    (step, _) => format!("at step {}", count(step)),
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
        let help =
            "Watch one example go forward through the blocks, and its gradient come back. It needs an item of data.";
        ui.horizontal(|ui| {
            ui.set_height(38.0 * f32::from(!is_narrow));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if let Some(slow) = slow_motion {
                    choices.slow_motion = slow.controls(ui, due);
                } else if ui
                    .add_enabled_ui(!session.data.is_absent(), |ui| button(ui, "A training step in slow motion", help))
                    .inner
                {
                    choices.slow_motion = Some(0);
                    *due = (!reduced_motion).then(|| ui.input(|input| input.time) + SECONDS_A_PHASE);
                }
                if !is_narrow {
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                        ui.add(egui::Label::new(&caption).wrap())
                    });
                }
            });
        });

        let width = ui.available_width();
        let most =
            if shows_the_plane(session) { point_picture::height(width) } else { u_picture::height(anatomy, width) };
        let height = most.min(height_in_view(ui) - BELOW_PICTURE).max(340.0_f32.min(most));
        let shown_unit = choices.unit.filter(|unit| unit[0] < anatomy.blocks.len()).unwrap_or([FIRST_OPEN_BLOCK, 0]);
        let mut layer = shown_layer;
        let mut unit = shown_unit;
        main_figure(ui, "Network picture", &caption, height, |ui| match (item, plane) {
            (Some(item), _) if !shows_the_plane(session) => u_picture::show(ui, &item, &mut layer, choices),
            (Some(item), Some(plane)) => {
                point_picture::show(ui, &item, &plane, &session.data.shown, &mut layer, &mut unit)
            }
            _ => pictures::placeholder(ui.painter(), ui.max_rect(), session.stage().why_no_frames(), &Palette::of(ui)),
        });
        if shows_the_plane(session) {
            point_picture::key_below(ui, choices.slow_motion.is_some());
        }
        if layer != shown_layer {
            choices.layer = Some(layer);
        }
        if unit != shown_unit {
            choices.unit = Some(unit);
        }
    }
}

/// A point network is drawn by what each unit makes of the whole plane.
fn shows_the_plane(session: &Session) -> bool {
    !session.training.origin.shape.is_image()
}

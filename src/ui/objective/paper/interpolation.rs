//! Two images, mixed at one t and taken back.

use egui::{Role, Sense, Ui, Vec2, WidgetInfo};

use super::controls;
use super::sheet::{Cell, Row, Sheet};
use crate::compute::Shape;
use crate::data::Items;
use crate::diffusion::Variance;
use crate::lab::MeasurementKind;
use crate::lab::measure::interpolation::{Interpolation, InterpolationRequest, Mixture};
use crate::lab::sampling::inspection::combine;
use crate::ui::figure::pictures;
use crate::ui::objective::measuring::progress_note;
use crate::ui::session::Session;
use crate::ui::widgets::layout::paragraph;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Named as _, parse_number};

const THUMBNAIL: f32 = 36.0;
const THUMBNAILS_IN_ROW: usize = 8;

pub fn show(ui: &mut Ui, session: &Session) {
    let images = &session.data.shown;
    let pair = (images.count() > 1).then(|| session.choices.paper.pair.map(|image| image % images.count()));
    let t = session.choices.paper.mixing_time(&session.training.schedule);
    let what = format!(
        "The top row mixes the pixels of two images, with a share λ of the second. The middle row mixes them after \
         noising each to t = {t}, and the bottom row takes that back by the reverse chain."
    );
    paragraph(ui, &what);
    let sources = pair.map(|pair| pair.map(|image| images.item(image)));
    let first_class = images.labels.as_ref().zip(pair).map_or(0, |(labels, [first, _])| labels[first]);
    let chains = controls::chains_of_one_class(session, first_class);
    let origin = if pair.is_some() && session.data.is_real() { "" } else { "Two of the model's own samples · " };
    let how = format!("{origin}{}", controls::describe(session, &chains));
    let request = InterpolationRequest { sources, t, chains: chains.into() };
    let asked = (Variance::Beta, MeasurementKind::Interpolation(request));
    let more = |ui: &mut Ui| {
        controls::new_noise(ui, session);
        if let Some(pair) = pair {
            choose_pair(ui, session, pair);
        }
        choose_time(ui, session, t);
    };
    let measurement = controls::show(ui, session, asked, |it: &Interpolation| it.size, more);
    progress_note(ui, session, measurement.as_deref(), &how);
    if let Some(measurement) = measurement.as_deref()
        && let Some(found) = measurement.found()
    {
        sheet(ui, session.data.info.shape, found, &controls::caption(session, measurement, &what, &how));
    }
}

fn sheet(ui: &mut Ui, shape: Shape, found: &Interpolation, caption: &str) {
    let mixtures = || found.mixtures.iter();
    let [first, second] = &found.sources;
    let blend = |it: &Mixture| combine(&[(1.0 - it.share, &first.values), (it.share, &second.values)]);
    let blends = Vec::from_iter(mixtures().map(|it| if it.x.is_empty() { Vec::new() } else { blend(it) }));
    let mut top = Vec::from_iter(blends.iter().map(|values| Cell::of(values, shape, 0)));
    top[0] = Cell::of_outcome(first, shape, 0);
    top[blends.len() - 1] = Cell::of_outcome(second, shape, 0);
    let rows = vec![
        Row { label: r"\bar x_0".into(), cells: top },
        Row { label: r"\bar x_t".into(), cells: mixtures().map(|it| Cell::of(&it.x, shape, 0)).collect() },
        Row { label: "x_0".into(), cells: mixtures().map(|it| Cell::of_outcome(&it.outcome, shape, 0)).collect() },
    ];
    let columns = mixtures().map(|it| it.share.to_string()).collect();
    Sheet { shape, corner: r"\lambda", columns, rows, margin: 26.0 }.show(ui, "Interpolated images", caption);
}

fn choose_time(ui: &mut Ui, session: &Session, mut t: usize) {
    ui.label("t =");
    let slider = egui::Slider::new(&mut t, 1..=session.training.schedule.timesteps());
    let slider = ui.add(slider.custom_parser(|text| parse_number::<usize>(text).ok()).update_while_editing(false));
    if slider.named("Mixing time", "The t at which the two are mixed. More noise keeps less of either.").changed() {
        session.choose(|choices| choices.paper.t = Some(t));
    }
}

fn choose_pair(ui: &mut Ui, session: &Session, pair: [usize; 2]) {
    for (end, name) in ["First image", "Second image"].into_iter().enumerate() {
        let menu = ui.menu_button(name, |ui| thumbnails(ui, &session.data.shown, pair[end]));
        menu.response.named(name, "Choose it from the images at hand.");
        if let Some(image) = menu.inner.flatten() {
            session.choose(|choices| choices.paper.pair[end] = image);
        }
    }
}

/// Returns any that is pressed.
fn thumbnails(ui: &mut Ui, images: &Items, chosen: usize) -> Option<usize> {
    let mut pressed = None;
    egui::Grid::new("images").spacing(Vec2::splat(4.0)).min_col_width(THUMBNAIL).show(ui, |ui| {
        for image in 0..images.count() {
            let name = format!("Image {}", image + 1);
            let (rect, response) = ui.allocate_exact_size(Vec2::splat(THUMBNAIL), Sense::click());
            response.widget_info(|| WidgetInfo::selected(Role::RadioButton, true, image == chosen, &name));
            pictures::image(ui.painter(), rect, images.shape, &images.item(image));
            if image == chosen || response.hovered() {
                ui.painter().rect_stroke(rect, 0, (2.0, Palette::of(ui).state), egui::StrokeKind::Outside);
            }
            if response.named(&name, "").clicked() {
                pressed = Some(image);
            }
            if (image + 1).is_multiple_of(THUMBNAILS_IN_ROW) {
                ui.end_row();
            }
        }
    });
    pressed
}

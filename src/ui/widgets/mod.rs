//! The look of the page: its theme, frames and small controls. Nothing here knows a session.

pub mod announcements;
pub mod crosshair;
pub mod focus;
mod fold;
pub mod layout;
mod named;
mod number_field;
mod question;
pub mod reading_order;
mod remembered;
mod scrub;
pub mod theme;
mod undo;

use egui::{
    Button, Color32, ComboBox, Context, Id, Pos2, Response, RichText, Role, Sense, Shape, Ui, Vec2, WidgetInfo, pos2,
};

pub use announcements::announce;
pub use fold::folded;
pub use named::{Named, Place, places, position, record};
pub use number_field::{number_row, parse_number};
pub use question::Question;
pub use remembered::remembered;
pub use scrub::scrubbed_at;
use theme::Palette;
pub use undo::Undoable;

use crate::error::Error;

/// Whether the user has fingers rather than a mouse. Until the first touch, a phone is known only by its width.
pub fn is_touch(ui: &Ui) -> bool {
    ui.input(|input| input.has_touch_screen() || input.content_rect().width() < 500.0)
}

/// What a figure in a page responds to. It leaves a finger's drag to scroll the page.
pub fn figure_sense(ui: &Ui) -> Sense {
    if is_touch(ui) { Sense::CLICK } else { Sense::CLICK | Sense::DRAG }
}

/// The word that a hint uses for pressing on something.
pub fn click_word(ui: &Ui) -> &'static str {
    if is_touch(ui) { "Tap" } else { "Click" }
}

/// A file for the user: its name and contents.
type Offered = Vec<(String, Vec<u8>)>;

/// Leaves a file for the host to save after this frame.
pub fn offer_file(context: &Context, name: String, bytes: Vec<u8>) {
    announce(context, &format!("Saving {name}."));
    context.data_mut(|data| data.get_temp_mut_or_default::<Offered>(Id::NULL).push((name, bytes)));
}

pub fn offered_files(context: &Context) -> Offered {
    context.data_mut(|data| data.remove_temp(Id::NULL)).unwrap_or_default()
}

pub fn button(ui: &mut Ui, label: &str, help: &str) -> bool {
    closing_its_menu(ui.button(label)).named(label, help).clicked()
}

/// egui closes a menu when a pointer presses one of its entries, but not when a key does.
fn closing_its_menu(entry: Response) -> Response {
    if entry.clicked() && !entry.ctx.input(|input| input.pointer.any_click()) {
        egui::Popup::close_id(&entry.ctx, entry.layer_id.id);
    }
    entry
}

pub fn primary_button(ui: &mut Ui, label: &str, width: f32, help: &str) -> bool {
    let palette = Palette::of(ui);
    let button = Button::new(RichText::new(label).font(theme::bold(13.0)).color(palette.page)).fill(palette.state);
    ui.add_sized([width, 24.0], button).named(label, help).clicked()
}

pub fn checkbox(ui: &mut Ui, value: &mut bool, label: &str, help: &str) -> bool {
    outlined(ui, egui::Checkbox::new(value, label)).named(label, help).changed()
}

/// For a box or a field, which has no words of its own to show where it is.
pub fn outlined(ui: &mut Ui, widget: impl egui::Widget) -> Response {
    let usual = ui.style().clone();
    let stroke = egui::Stroke::new(1.0, Palette::of(ui).edge);
    let widgets = &mut ui.visuals_mut().widgets;
    [&mut widgets.inactive, &mut widgets.hovered, &mut widgets.active]
        .into_iter()
        .for_each(|state| state.bg_stroke = stroke);
    let response = ui.add(widget);
    ui.set_style(usual);
    response
}

/// For a slider that is painted by hand. Without it, a screen reader takes the range to be 0 to 100.
pub fn slider_range(slider: &Response, range: std::ops::RangeInclusive<f64>) {
    slider.ctx.accesskit_node_builder(slider.id, |node| {
        node.set_min_numeric_value(*range.start());
        node.set_max_numeric_value(*range.end());
    });
}

pub fn heading(ui: &mut Ui, text: &str) -> Response {
    ui.label(
        RichText::new(text.to_uppercase())
            .font(theme::bold(11.0))
            .extra_letter_spacing(0.8)
            .color(Palette::of(ui).muted),
    )
    .into_heading(2)
}

pub fn note(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.add(egui::Label::new(RichText::new(text).small().weak()).wrap())
}

/// A value, its label and its help.
pub type Choice<'a, T> = (T, &'a str, &'a str);

/// One of several alternatives. The chosen one has an outline, since its tint alone is too faint to tell it by.
pub fn selectable(ui: &mut Ui, is_chosen: bool, text: impl Into<egui::WidgetText>) -> Response {
    let response = closing_its_menu(ui.selectable_label(is_chosen, text.into()));
    if is_chosen {
        ui.painter().rect_stroke(response.rect, 5, (1.0, Palette::of(ui).state), egui::StrokeKind::Inside);
    }
    response
}

pub fn offer<T: PartialEq + Copy>(ui: &mut Ui, value: &mut T, choices: &[Choice<T>]) -> bool {
    let before = *value;
    for &(choice, label, help) in choices {
        if selectable(ui, choice == before, label).named(label, help).clicked() {
            *value = choice;
        }
    }
    *value != before
}

/// A row of alternatives. Returns whether the choice changed.
pub fn segmented<T: PartialEq + Copy>(ui: &mut Ui, value: &mut T, choices: &[Choice<T>]) -> bool {
    let mut choices = choices.to_vec();
    if ui.layout().prefer_right_to_left() {
        choices.reverse();
    }
    let frame = egui::Frame::new().stroke((1.0, Palette::of(ui).rule)).corner_radius(6);
    let row = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        ui.horizontal(|ui| offer(ui, value, &choices)).inner
    };
    frame.show(ui, row).inner
}

/// A labelled row of a settings grid.
pub fn row<R>(ui: &mut Ui, label: &str, help: &str, control: impl FnOnce(&mut Ui) -> R) -> R {
    ui.label(label).on_hover_text(help);
    let result = control(ui);
    ui.end_row();
    result
}

/// Alternatives that wrap onto more lines.
pub fn tabs<T: PartialEq + Copy>(ui: &mut Ui, value: &mut T, choices: &[Choice<T>]) -> bool {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = Vec2::splat(2.0);
        offer(ui, value, choices)
    })
    .inner
}

/// The first `usual` choices, and the one that holds `value`.
pub fn usual_and<'a, T: PartialEq + Copy>(choices: &[Choice<'a, T>], usual: usize, value: T) -> Vec<Choice<'a, T>> {
    (0..)
        .zip(choices)
        .filter(|(index, choice)| *index < usual || choice.0 == value)
        .map(|(_, &choice)| choice)
        .collect()
}

/// The label of the choice that holds `value`.
pub fn label_of<'a, T: PartialEq>(choices: &[Choice<'a, T>], value: &T) -> &'a str {
    choices.iter().find(|(choice, ..)| choice == value).map_or("", |(_, label, _)| label)
}

pub fn menu_row<T: PartialEq + Copy>(
    ui: &mut Ui,
    label: &str,
    help: &str,
    value: &mut T,
    choices: &[Choice<T>],
) -> bool {
    menu_row_unless(ui, (label, help), value, choices, |_| None)
}

/// A control that is disabled, with the reason on hover, if there is an obstacle.
pub fn unless<R>(ui: &mut Ui, obstacle: Option<impl std::fmt::Display>, control: impl FnOnce(&mut Ui) -> R) -> R {
    let Some(obstacle) = obstacle else { return control(ui) };
    let shown = ui.add_enabled_ui(false, control);
    shown.response.on_hover_text(layout::sentence(&obstacle.to_string()));
    shown.inner
}

/// A choice that has an obstacle is disabled, with that as its help.
pub fn menu_row_unless<T: PartialEq + Copy>(
    ui: &mut Ui,
    (label, help): (&str, &str),
    value: &mut T,
    choices: &[Choice<T>],
    obstacle: impl Fn(T) -> Option<Error>,
) -> bool {
    let entry = |ui: &mut Ui, value: &mut T, choice: Choice<T>| match obstacle(choice.0) {
        Some(reason) => {
            ui.add_enabled_ui(false, |ui| {
                offer(ui, value, &[(choice.0, choice.1, &layout::sentence(&reason.to_string()))])
            })
            .inner
        }
        None => offer(ui, value, &[choice]),
    };
    row(ui, label, help, |ui| {
        let current = label_of(choices, value);
        let menu = ComboBox::from_id_salt(label)
            .width(118.0)
            .height(320.0)
            .selected_text(current)
            .show_ui(ui, |ui| choices.iter().fold(false, |changed, &choice| entry(ui, value, choice) | changed));
        menu.response.named(label, help);
        menu.inner == Some(true)
    })
}

pub fn settings_grid(ui: &mut Ui, name: &str, rows: impl FnOnce(&mut Ui)) {
    egui::Grid::new(name).num_columns(2).min_col_width(76.0).spacing([6.0, 4.0]).show(ui, rows);
}

#[derive(Clone, Copy)]
pub enum Icon {
    Play,
    Pause,
    Step,
    End,
}

/// A transport button, pointing right unless `leftward`.
pub fn icon_button(ui: &mut Ui, icon: Icon, leftward: bool, label: &str, help: &str) -> bool {
    let (rect, response) = ui.allocate_exact_size(Vec2::new(28.0, 24.0), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, label));
    let palette = Palette::of(ui);
    let visuals = ui.style().interact(&response);
    let prominent = matches!(icon, Icon::Play | Icon::Pause);
    let (fill, ink): (Color32, Color32) =
        if prominent { (palette.state, palette.page) } else { (visuals.weak_bg_fill, palette.text) };
    ui.painter().rect(rect, 5, fill, visuals.bg_stroke, egui::StrokeKind::Inside);
    let at = |x: f32, y: f32| -> Pos2 { pos2(rect.center().x + if leftward { -x } else { x }, rect.center().y + y) };
    let triangle = |from: f32, to: f32| {
        Shape::convex_polygon(vec![at(from, -5.0), at(to, 0.0), at(from, 5.0)], ink, egui::Stroke::NONE)
    };
    let bar = |x: f32, width: f32| Shape::line_segment([at(x, -5.0), at(x, 5.0)], (width, ink));
    ui.painter().extend(match icon {
        Icon::Play => vec![triangle(-3.5, 5.5)],
        Icon::Pause => vec![bar(-2.5, 3.0), bar(2.5, 3.0)],
        Icon::Step => vec![Shape::line(vec![at(-2.0, -5.0), at(3.0, 0.0), at(-2.0, 5.0)], (1.8, ink))],
        Icon::End => vec![triangle(-5.0, 3.0), bar(4.0, 2.0)],
    });
    response.named(label, help).clicked()
}

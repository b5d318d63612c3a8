//! The tabs, and the menus that open, save and share.

use egui::{Align, Align2, Id, LayerId, Layout, Order, Rect, RichText, Role, Sense, Ui, WidgetInfo};

use super::Workspace;
use super::link::ShareLink;
use super::share_dialog::ShareDialog;
use crate::lab::model::export::Format;
use crate::lab::service::protocol::Saving;
use crate::ui::explore::{record_stage, save_strip, transport};
use crate::ui::figure::export::{PictureFormat, has_main_figure, save_main_figure};
use crate::ui::files::{Files, export};
use crate::ui::session::{Action, Session};
use crate::ui::view::Tab;
use crate::ui::widgets::reading_order::left_to_right;
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{Choice, Named as _, button, checkbox, offer, offer_file, tabs, theme};

const TABS: [Choice<Tab>; 7] = [
    (Tab::Explore, "Explore", "Train a model, and take its chain apart."),
    (Tab::Objective, "Objective", "What the model optimises: the bound, the loss and their choices."),
    (Tab::Network, "Network", "The layers, and a check of their backward pass."),
    (Tab::Flows, "Flows", "The same model as an SDE, an ODE and a flow: its paths, solvers and exact density."),
    (Tab::Compare, "Compare", "Two runs side by side."),
    (Tab::BreakIt, "Break it", "Write the formulas yourself or make a known mistake, and watch the result."),
    (Tab::Lessons, "Lessons", "From the derivation of DDPM to flows, in seventeen short chapters."),
];

const EXPORTS: [Choice<Format>; 4] = [
    (Format::Png, "Samples as PNG", "The finished samples as a picture."),
    (Format::Csv, "Samples as CSV", "The finished samples as a table, in the data's own units."),
    (Format::Npy, "Samples as NPY", "The finished samples as a NumPy array."),
    (Format::Gif, "Chain as GIF", "The whole chain as an animation."),
];

/// In a narrower window, Homework is only under View.
const ROOM_FOR_HOMEWORK: f32 = 900.0;

#[derive(Default)]
pub struct TitleBar {
    share_dialog: Option<ShareDialog>,
}

impl TitleBar {
    pub fn show(&mut self, ui: &mut Ui, workspace: &mut Workspace) {
        let narrow = ui.available_width() < 800.0;
        ui.horizontal(|ui| {
            ui.set_height(28.0);
            let name = ui.label(RichText::new("Backstep").font(theme::bold(17.0))).into_heading(1);
            if skip_link(ui, name.rect) {
                workspace.view.tab = Tab::Explore;
                transport::ask_for_focus(ui);
            }
            if !narrow {
                ui.add_space(12.0);
                ui.spacing_mut().item_spacing.x = 2.0;
                offer(ui, &mut workspace.view.tab, &TABS);
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                left_to_right(ui, "menus", |ui| self.menus(ui, workspace));
            });
        });
        if narrow {
            // So that every tab fits in one row of a phone.
            ui.spacing_mut().button_padding.x = 3.0;
            ui.style_mut().override_font_id = Some(theme::small());
            tabs(ui, &mut workspace.view.tab, &TABS);
        }
        self.share_dialog.take_if(|dialog| !dialog.show(ui.ctx()));
    }

    fn menus(&mut self, ui: &mut Ui, workspace: &mut Workspace) {
        ui.spacing_mut().item_spacing.x = 5.0;
        if ui.ctx().content_rect().width() >= ROOM_FOR_HOMEWORK {
            homework_button(ui, workspace);
        }
        ui.menu_button("Open", |ui| open_menu(ui, &mut workspace.files))
            .response
            .named("Open", "Your own data, or a saved model. You can also drop files here.");
        ui.add_enabled_ui(workspace.main.is_ready(), |ui| {
            ui.menu_button("Save", |ui| save_menu(ui, workspace))
                .response
                .named("Save", "The model, this view, its samples or its chain.");
            if button(ui, "Share", "A link to these settings and this view.") {
                self.share_dialog = ShareLink::of(workspace).map(ShareDialog::new);
            }
        });
        ui.menu_button("View", |ui| view_menu(ui, workspace))
            .response
            .named("View", "The theme, large type, homework and the tour.");
    }
}

/// The keyboard's first stop, which is seen only while it has the focus. Returns whether it was pressed.
fn skip_link(ui: &Ui, place: Rect) -> bool {
    const LABEL: &str = "Skip to the chain";
    let id = Id::unique(LABEL);
    let has_focus = ui.memory(|memory| memory.has_focus(id));
    let response = ui.interact(place, id, if has_focus { Sense::click() } else { Sense::FOCUSABLE });
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, LABEL));
    if response.has_focus() {
        let palette = Palette::of(ui);
        let painter = ui.ctx().layer_painter(LayerId::new(Order::Foreground, id));
        let words = painter.layout_no_wrap(LABEL.into(), theme::bold(13.0), palette.page);
        let rect = Align2::LEFT_CENTER.anchor_size(place.left_center(), words.size());
        painter.rect_filled(rect.expand(6.0), 5, palette.state);
        painter.galley(rect.min, words, palette.page);
    }
    response.clicked()
}

fn homework_button(ui: &mut Ui, workspace: &mut Workspace) {
    if button(ui, "Homework", "Answer a problem set and hand it in, or write one.") {
        workspace.homework.toggle();
    }
}

fn open_menu(ui: &mut Ui, files: &mut Files) {
    if button(
        ui,
        "Files…",
        "Points as CSV, TSV or NPY; images as PNG, JPEG, zip, IDX, NPY or CSV; a checkpoint; or homework. Nothing is uploaded.",
    ) {
        files.host.choose(false);
    }
    if button(ui, "A folder…", "Images, whose subfolders are the classes, or a model in diffusers' layout.") {
        files.host.choose(true);
    }
    if button(ui, "A model from the Hub…", "A diffusers model of images, by its name on the Hugging Face Hub.") {
        files.hub.ask_for_name();
    }
    egui::ScrollArea::vertical().max_height(300.0).show(ui, |ui| {
        for (index, run) in files.autosaves.runs().iter().enumerate() {
            if button(ui, &format!("Restore your {}", run.description()), "This browser has kept it.") {
                files.autosaves.restore(index);
            }
        }
    });
}

fn save_menu(ui: &mut Ui, workspace: &Workspace) {
    let Some(session) = workspace.main.session() else { return };
    if button(ui, "Checkpoint", "Your model, with all that it needs to train on, here or on the command line.") {
        session.send(Action::Save(Saving::Checkpoint));
    }
    let (label, help) = match session.training.experiment.unet2d {
        Some(_) => ("For diffusers", "A zip of the folder that DDPMPipeline.from_pretrained opens."),
        None => (
            "For PyTorch",
            "A zip of the checkpoint, its data, and a script that trains it further on one GPU or many.",
        ),
    };
    if button(ui, label, help) {
        session.send(Action::Save(Saving::ForPytorch));
    }
    ui.separator();
    view_files(ui, session, workspace.view.tab);
    ui.separator();

    let finished = export::finished_chain(session).is_some();
    let entry = |ui: &mut Ui, label, help| {
        let help = if finished { help } else { "This needs a whole reverse chain: press Sample." };
        ui.add_enabled_ui(finished, |ui| button(ui, label, help)).inner
    };
    for (format, label, help) in EXPORTS {
        if entry(ui, label, help)
            && let Some(file) = export::chain_file(session, format)
        {
            offer_file(ui.ctx(), file.name, file.bytes);
        }
    }
    if entry(ui, "Chain as a strip", "Frames of the chain in a row, each over its t: xₜ, x̂₀ or both, as on the stage.")
    {
        save_strip(ui.ctx(), session);
    }
}

fn view_files(ui: &mut Ui, session: &Session, tab: Tab) {
    let formats = [
        (PictureFormat::Svg, "This view as SVG", "sharp at any size"),
        (PictureFormat::Png, "This view as PNG", "at three times the size"),
    ];
    for (format, label, size) in formats {
        let help = format!("This tab's main figure with its overlays, labels and legend, {size}.");
        if ui.add_enabled_ui(has_main_figure(ui.ctx()), |ui| button(ui, label, &help)).inner {
            save_main_figure(ui.ctx(), format);
        }
    }
    let has_chain = tab == Tab::Explore && session.stage().chain().is_some();
    let help = "Explore's stage through its whole chain, with its overlays, as a GIF.";
    if ui.add_enabled_ui(has_chain, |ui| button(ui, "This view as an animation", help)).inner {
        record_stage(ui.ctx());
    }
}

fn view_menu(ui: &mut Ui, workspace: &mut Workspace) {
    let mut dark = ui.visuals().dark_mode;
    if checkbox(ui, &mut dark, "Dark theme", "") {
        workspace.view.dark = Some(dark);
    }
    checkbox(ui, &mut workspace.view.large, "Large type", "For a projector.");
    homework_button(ui, workspace);
    let tour_button = |ui: &mut Ui| button(ui, "Start the tour", "Five short stops, on your own run.");
    if ui.add_enabled_ui(workspace.main.is_ready(), tour_button).inner {
        workspace.go_to_tour_stop(0);
    }
    if let Some(address) = workspace.files.host.address() {
        let page = format!("{}lessons.html", address.trim_end_matches(|c| c != '/'));
        ui.add(egui::Hyperlink::from_label_and_url("The lessons as a plain page", page).open_in_new_tab(true));
        if button(ui, "Keep everything offline", "Downloads every data set and shipped model, for use with no network.")
        {
            workspace.files.host.keep_offline();
        }
    }
}

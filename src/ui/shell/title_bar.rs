//! The tabs, and the menus that open, save and share.

use egui::{Align, Layout, RichText, Ui};

use super::{Tab, Workspace};
use crate::lab::model::export::Format;
use crate::lab::runtime::protocol::Saving;
use crate::ui::figure::numbers::count;
use crate::ui::widgets::layout::dialog;
use crate::ui::widgets::{Choice, Named as _, button, checkbox, note, offer_file, primary_button, tabs, theme};

const TABS: [Choice<Tab>; 6] = [
    (Tab::Explore, "Explore", "Train a model, and take its chain apart."),
    (Tab::Objective, "Objective", "What the model optimises: the bound, the loss and their choices."),
    (Tab::Network, "Network", "The layers, and a check of their backward pass."),
    (Tab::Compare, "Compare", "Two runs side by side."),
    (Tab::BreakIt, "Break it", "Make a known mistake, and watch it fail."),
    (Tab::Lessons, "Lessons", "The whole derivation, in ten short chapters."),
];

const EXPORTS: [Choice<Format>; 5] = [
    (Format::Png, "Samples as PNG", "The finished samples as a picture."),
    (Format::Csv, "Samples as CSV", "The finished samples as a table, in the data's own units."),
    (Format::Npy, "Samples as NPY", "The finished samples as a NumPy array."),
    (Format::Gif, "Chain as GIF", "The whole chain as an animation."),
    (Format::Strip, "Chain as a strip", "Frames of the chain in a row."),
];

#[derive(Default)]
pub struct TitleBar {
    /// While the Share dialog is open: the link, what it leaves out, and whether it has been copied.
    sharing: Option<(String, Vec<String>, bool)>,
}

impl TitleBar {
    pub fn show(&mut self, ui: &mut Ui, workspace: &mut Workspace) {
        let narrow = ui.available_width() < 800.0;
        ui.horizontal(|ui| {
            ui.set_height(28.0);
            ui.label(RichText::new("Backstep").font(theme::bold(17.0)));
            if !narrow {
                ui.add_space(12.0);
                ui.spacing_mut().item_spacing.x = 2.0;
                for (tab, label, help) in TABS {
                    ui.selectable_value(&mut workspace.view.tab, tab, label).named(label, help);
                }
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| self.menus(ui, workspace));
        });
        if narrow {
            ui.spacing_mut().button_padding.x = 3.0;
            tabs(ui, &mut workspace.view.tab, &TABS);
        }
        self.sharing.take_if(|(link, left_out, copied)| !share(ui.ctx(), link, left_out, copied));
    }

    fn menus(&mut self, ui: &mut Ui, workspace: &mut Workspace) {
        ui.spacing_mut().item_spacing.x = 5.0;
        ui.menu_button("View", |ui| view(ui, workspace)).response.named("View", "The theme, large type and the tour.");
        ui.add_enabled_ui(workspace.main.is_ready(), |ui| {
            if button(ui, "Share", "A link to these settings and this view.") {
                let (fragment, left_out) = workspace.share();
                self.sharing = Some((workspace.file_host.address().unwrap_or_default() + &fragment, left_out, false));
            }
            ui.menu_button("Save", |ui| save(ui, workspace))
                .response
                .named("Save", "The model, its samples or its chain.");
        });
        ui.menu_button("Open", |ui| open(ui, workspace))
            .response
            .named("Open", "Your own data, or a saved model. You can also drop files here.");
    }
}

fn open(ui: &mut Ui, workspace: &mut Workspace) {
    if button(
        ui,
        "Files…",
        "Points as CSV, TSV or NPY; images as PNG, JPEG, zip, IDX, NPY or CSV; or a checkpoint. Nothing is uploaded.",
    ) {
        workspace.file_host.choose(false);
    }
    if button(ui, "A folder of images…", "Its subfolders are the classes.") {
        workspace.file_host.choose(true);
    }
    let mut runs = workspace.saved.iter().take(12).map(|run| format!("Restore {}, step {}", run.data, count(run.step)));
    if let Some(index) = runs.position(|label| button(ui, &label, "A run that this browser has kept.")) {
        workspace.settle_saved(index, true);
    }
}

fn save(ui: &mut Ui, workspace: &mut Workspace) {
    if button(ui, "Checkpoint", "Your model, with all that it needs to train on, here or on the command line.") {
        workspace.save(Saving::Checkpoint);
    }
    if button(
        ui,
        "For PyTorch",
        "A zip of the checkpoint, its data, and a script that trains it further on one GPU or many.",
    ) {
        workspace.save(Saving::ForPytorch);
    }
    ui.separator();
    let session = workspace.staged();
    let finished = session.finished_chain().is_some();
    for (format, label, help) in EXPORTS {
        let help = if finished { help } else { "This needs a whole reverse chain: press Sample." };
        if ui.add_enabled_ui(finished, |ui| button(ui, label, help)).inner
            && let Some((name, bytes)) = session.export(format)
        {
            offer_file(ui.ctx(), name, bytes);
        }
    }
}

fn view(ui: &mut Ui, workspace: &mut Workspace) {
    let mut dark = ui.visuals().dark_mode;
    if checkbox(ui, &mut dark, "Dark theme", "") {
        workspace.view.dark = Some(dark);
    }
    checkbox(ui, &mut workspace.view.large, "Large type", "For a projector.");
    if ui
        .add_enabled_ui(workspace.main.is_ready(), |ui| {
            button(ui, "Start the tour", "Five short stops, on your own run.")
        })
        .inner
    {
        workspace.visit(0);
    }
    if let Some(address) = workspace.file_host.address() {
        let page = format!("{}lessons.html", address.trim_end_matches(|c| c != '/'));
        ui.add(egui::Hyperlink::from_label_and_url("The lessons as a plain page", page).open_in_new_tab(true));
    }
}

fn share(context: &egui::Context, link: &str, left_out: &[String], copied: &mut bool) -> bool {
    dialog(context, "Share", 400.0, |ui| {
        ui.label("The link holds every setting with the seed, this view and t, and any drawn points.");
        if link.starts_with('#') {
            ui.label("Add it to the address of any Backstep page.");
        }
        ui.add(egui::TextEdit::singleline(&mut &*link).desired_width(f32::INFINITY));
        if !left_out.is_empty() {
            ui.label("It cannot carry:");
            left_out.iter().for_each(|item| drop(note(ui, item)));
        }
        let buttons = ui.horizontal(|ui| {
            if primary_button(ui, if *copied { "Copied" } else { "Copy link" }, 90.0, "") {
                ui.ctx().copy_text(link.into());
                *copied = true;
            }
            !button(ui, "Close", "")
        });
        buttons.inner
    })
}

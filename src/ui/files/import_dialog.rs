//! What was understood of the user's files, before it replaces anything.

use egui::{Context, Sense, Ui, vec2};

use super::Importer;
use crate::data::files::{ArrayContents, Background, ChannelOrder, DecimalMark, ReadReport, Reading};
use crate::lab::model::import::{DataPreview, Preview};
use crate::ui::figure::items::item_painter;
use crate::ui::figure::numbers::{count, number};

use crate::ui::widgets::layout::{dialog, warning};
use crate::ui::widgets::theme::Palette;
use crate::ui::widgets::{
    Choice, Named as _, button, checkbox, menu_row, note, number_row, primary_button, row, segmented, settings_grid,
};

const LISTED_CLASSES: usize = 14;
/// Images that are larger than the second of these are offered them, and their own size.
const SIZES: [usize; 3] = [16, 32, 48];

/// Returns whether the user has accepted what was read.
pub fn show(context: &Context, importer: &mut Importer) -> bool {
    let Some(import) = importer.pending.as_mut().filter(|import| import.needs_a_decision()) else { return false };
    let mut reading = import.reading.clone();
    let mut accepted = false;
    let open = dialog(context, "Open", 380.0, |ui| {
        ui.label(&import.source.name);
        match &import.preview {
            Some(preview) => show_preview(ui, preview, &mut reading),
            None => drop(note(ui, "Reading…")),
        }
        if import.is_for_imported_model() {
            ui.label("The open model stays, with these images to be measured and fine-tuned on.");
        }
        let sound = import.preview.as_ref().is_some_and(|preview| preview.failure.is_none());
        let buttons = ui.horizontal(|ui| {
            accepted = ui.add_enabled_ui(sound, |ui| primary_button(ui, "Use it", 84.0, "")).inner;
            !button(ui, "Cancel", "Keep everything as it is.")
        });
        buttons.inner
    });
    if accepted {
        return true;
    }
    if !open {
        importer.cancel();
    } else if reading != import.reading {
        import.read_again(reading);
    }
    false
}

fn show_preview(ui: &mut Ui, preview: &Preview, reading: &mut Reading) {
    preview.failure.iter().for_each(|failure| warning(ui, failure));
    if let Some(model) = &preview.model {
        let experiment = &model.experiment;
        let shape = model.data.shape;
        ui.label(match experiment.came_without_data() {
            true => format!("A diffusers model for {shape}. It comes without data."),
            false => format!("A model for {shape}, trained for {} steps on {}.", count(model.step), experiment.data),
        });
        note(
            ui,
            format!(
                "{} schedule · T = {} · output {} · width {}",
                experiment.schedule.kind, experiment.schedule.timesteps, experiment.objective.output, experiment.width
            ),
        );
    }
    preview.data.iter().for_each(|data| data_summary(ui, data));
    preview.report.warnings.iter().for_each(|text| warning(ui, text));
    preview.report.notes.iter().for_each(|text| drop(note(ui, text)));
    let labelled = preview.data.as_ref().is_none_or(|data| !data.info.classes.is_empty());
    if preview.report.columns.is_empty() && preview.model.is_none() && (labelled || reading.unlabelled) {
        checkbox(ui, &mut reading.unlabelled, "Ignore any labels", "Train without classes.");
    }
    let mut keep = preview.report.outliers_left_out() == 0;
    if preview.report.outliers > 0 && checkbox(ui, &mut keep, "Keep far outliers", "Let them set the scale.") {
        reading.keep_outliers = Some(keep);
    }
    settings_grid(ui, "reading", |ui| {
        file_choices(ui, &preview.report, reading);
        pixel_choices(ui, &preview.report, reading);
        point_choices(ui, &preview.report, preview.failure.is_some(), reading);
    });
}

fn data_summary(ui: &mut Ui, DataPreview { info, mean, some, .. }: &DataPreview) {
    let rect = ui.allocate_response(vec2(ui.available_width(), 220.0), Sense::hover()).named("Preview", "").rect;
    item_painter(info.shape).data_set(ui.painter(), rect, some, info, &Palette::of(ui));
    let mean: Vec<String> = mean.iter().map(|&mean| number(mean, 5)).collect();
    ui.label(format!("{} {}, with mean {}.", count(info.count as u64), info.shape, mean.join(", ")));
    if !info.classes.is_empty() {
        let more = if info.classes.len() > LISTED_CLASSES { ", …" } else { "." };
        note(
            ui,
            format!(
                "{} classes: {}{more}",
                info.classes.len(),
                info.classes[..info.classes.len().min(LISTED_CLASSES)].join(", ")
            ),
        );
    }
}

fn file_choices(ui: &mut Ui, report: &ReadReport, reading: &mut Reading) {
    if report.arrays_could_be_images || reading.each_array.is_some() {
        let choices = [
            (Some(ArrayContents::Image), "one image", "Its axes are one image's rows, columns and any channels."),
            (Some(ArrayContents::Set), "a set", "One of its axes counts images or points."),
        ];
        let mut shown = report.used.each_array;
        if row(ui, "Each array is", "", |ui| segmented(ui, &mut shown, &choices)) {
            reading.each_array = shown;
        }
    }
    if !report.label_files.is_empty() {
        let named = report.label_files.iter().map(|name| (Some(name), name.as_str(), ""));
        let mut chosen = None;
        if menu_row(ui, "Labels", "The file that holds the labels.", &mut chosen, &Vec::from_iter(named)) {
            reading.label_file = chosen.cloned();
        }
    }
}

fn size_choice(ui: &mut Ui, report: &ReadReport, reading: &mut Reading) {
    let Some(mut shown) = report.used.size.filter(|_| report.largest_size > SIZES[1]) else { return };
    let sizes = SIZES.into_iter().filter(|&size| size < report.largest_size).chain([report.largest_size]);
    let labels = Vec::from_iter(sizes.map(|size| (size, size.to_string())));
    let help = "The pixels on an image's longer side. Twice as many take four times as long to train.";
    let choices = Vec::from_iter(labels.iter().map(|(size, label)| (*size, label.as_str(), help)));
    if row(ui, "Size", help, |ui| segmented(ui, &mut shown, &choices)) {
        reading.size = Some(shown);
    }
}

fn pixel_choices(ui: &mut Ui, report: &ReadReport, reading: &mut Reading) {
    size_choice(ui, report, reading);
    if let Some(mut shown) = report.used.background {
        let choices = [(Background::White, "white", ""), (Background::Black, "black", "")];
        if row(ui, "Background", "What shows where an image is transparent.", |ui| segmented(ui, &mut shown, &choices))
        {
            reading.background = Some(shown);
        }
    }
    if let Some(shown) = report.used.range {
        let [mut black, mut white] = shown;
        number_row(ui, "Black", "The pixel value that is read as black.", &mut black, 0.0);
        number_row(ui, "White", "The pixel value that is read as white.", &mut white, 0.0);
        if [black, white] != shown {
            reading.range = Some([black, white]);
        }
    }
    if let Some(mut order) = report.used.channels {
        let orders = [
            (ChannelOrder::Planar, "RR GG BB", "All of red, then green, then blue."),
            (ChannelOrder::Interleaved, "RGB RGB", "The red, green and blue of each pixel in turn."),
        ];
        if menu_row(ui, "Channels", "How a row holds a colour image.", &mut order, &orders) {
            reading.channels = Some(order);
        }
    }
    if report.label_columns.len() > 1 && report.columns.is_empty() {
        let named = report.label_columns.iter().map(|name| (Some(name), name.as_str(), ""));
        let mut chosen = report.used.label_column.as_ref();
        if menu_row(ui, "Label column", "", &mut chosen, &Vec::from_iter(named)) {
            reading.label_column = chosen.cloned();
            reading.unlabelled = false;
        }
    }
}

fn point_choices(ui: &mut Ui, report: &ReadReport, failed: bool, reading: &mut Reading) {
    if report.decimal_unclear || reading.decimal.is_some() {
        let marks = [
            (Some(DecimalMark::Comma), "decimals", "1,5 is one and a half."),
            (Some(DecimalMark::Point), "thousands", "1,500 is fifteen hundred."),
        ];
        row(ui, "Commas mark", "", |ui| segmented(ui, &mut reading.decimal, &marks));
    }
    if report.columns.is_empty() {
        return;
    }
    if report.columns.len() == 1 {
        if failed && row(ui, "", "", |ui| button(ui, "Use it as x", "Read the column as points on a line.")) {
            reading.columns = vec!["column 1".into()];
        }
        return;
    }
    let named = report.columns.iter().enumerate().map(|(place, name)| (Some(place), name.as_str(), ""));
    let columns: Vec<Choice<Option<usize>>> = named.chain([(None, "none", "")]).collect();
    let mut chosen = [0, 1, 2].map(|role| report.chosen.get(role).copied());
    let mut changed = false;
    for (role, label) in ["x column", "y column", "Label column"].into_iter().enumerate() {
        let offered = &columns[..columns.len() - usize::from(role < 2)];
        changed |= menu_row(ui, label, "", &mut chosen[role], offered);
    }
    // Where it is only the labels that are unclear, having none is an answer too.
    changed |= failed
        && report.chosen.len() == 2
        && !report.decimal_unclear
        && row(ui, "", "", |ui| button(ui, "No labels", "Train without classes."));
    if changed {
        // An axis that is still to be chosen takes the first column that is free.
        for role in 0..2 {
            chosen[role] =
                chosen[role].or_else(|| (0..report.columns.len()).find(|&place| !chosen.contains(&Some(place))));
        }
        reading.columns = chosen.iter().flatten().map(|place| format!("column {}", place + 1)).collect();
        reading.unlabelled = chosen[2].is_none();
    }
}

//! The dialog that checks the device, and shows the report.

use egui::{Context, Label, ProgressBar, RichText, ScrollArea, Ui};

use crate::compute::Shape;
use crate::lab::Workload;
use crate::lab::service::device_report::{Accuracy, DeviceReport};
use crate::lab::service::protocol::{Command, Event, JobId};
use crate::ui::figure::numbers::{count, duration, number};
use crate::ui::item_options::ItemOptions;
use crate::ui::session::client::Client;
use crate::ui::widgets::layout::{banner, dialog, sentence};
use crate::ui::widgets::theme::{self, Palette};
use crate::ui::widgets::{Named as _, button, heading, note, primary_button};

pub const TITLE: &str = "Check this device";

/// It keeps its report when it is closed.
#[derive(Default)]
pub struct DeviceDialog {
    is_open: bool,
    /// The check that the lab is running.
    job: Option<JobId>,
    report: DeviceReport,
}

impl DeviceDialog {
    pub fn open(&mut self) {
        self.is_open = true;
    }

    pub fn is_checking(&self) -> bool {
        self.job.is_some()
    }

    pub fn observe(&mut self, event: &Event) {
        match event {
            Event::DeviceReport(job, report) if self.job == Some(*job) => {
                self.report = report.clone();
                self.job.take_if(|_| report.stage.is_none());
            }
            // How far it came is the most useful report of all.
            Event::Lost(cause) | Event::Failed(cause) if self.job.take().is_some() => self.report.stop(cause),
            _ => {}
        }
    }

    /// A check goes on while the dialog is closed, so that a stray click does not lose it.
    pub fn show(&mut self, context: &Context, client: &Client) {
        self.is_open = self.is_open && dialog(context, TITLE, 560.0, |ui| self.contents(ui, client));
    }

    fn start(&mut self, client: &Client) {
        let job = client.fresh_id();
        client.link.send(Command::CheckDevice(job));
        *self = Self { is_open: true, job: Some(job), ..Self::default() };
    }

    /// Returns whether it stays open.
    fn contents(&mut self, ui: &mut Ui, client: &Client) -> bool {
        ui.label(
            "Does this computer calculate correctly, and how fast? The check runs every kernel, which is one small \
             step of a network's arithmetic, and compares its answers with the CPU's in double precision. Then it \
             times training.",
        );
        note(ui, "It uses made-up data and sends nothing. Your run is not changed, but it waits during the timing.");
        ui.add_space(4.0);
        let stays_open = ui.horizontal(|ui| self.buttons(ui, client)).inner;
        if self.is_checking() {
            ui.add(ProgressBar::new(self.report.share).desired_height(6.0)).named("Progress of the check", "");
            note(ui, format!("Now {}…", self.report.stage.as_deref().unwrap_or("waiting for the device")));
        } else if !self.report.text.is_empty() {
            ui.add_space(4.0);
            findings(ui, &self.report);
            ui.add_space(4.0);
            heading(ui, "Report");
            note(ui, "Paste it into a bug report, or a message to your teacher.");
            let text = Label::new(RichText::new(&self.report.text).font(theme::code())).wrap().selectable(true);
            ScrollArea::vertical().max_height(240.0).auto_shrink([false, true]).show(ui, |ui| ui.add(text));
        }
        stays_open
    }

    fn buttons(&mut self, ui: &mut Ui, client: &Client) -> bool {
        if let Some(job) = self.job {
            if button(ui, "Cancel", "") {
                client.link.send(Command::Cancel(job));
                self.job = None;
                self.report.stop("you cancelled it");
            }
            return true;
        }
        if self.report.text.is_empty() {
            if primary_button(ui, "Start", 100.0, "") {
                self.start(client);
            }
        } else {
            if primary_button(ui, "Copy report", 100.0, "") {
                ui.ctx().copy_text(self.report.text.clone());
            }
            if button(ui, "Check again", "") {
                self.start(client);
            }
        }
        !button(ui, "Close", "")
    }
}

/// What the report comes to, in plain words.
fn findings(ui: &mut Ui, report: &DeviceReport) {
    let palette = Palette::of(ui);
    for accuracy in &report.accuracies {
        let is_sound = accuracy.wrong.is_empty() && accuracy.failed.is_empty() && accuracy.is_in_use;
        banner(ui, if is_sound { palette.estimate } else { palette.noise }, |ui| {
            ui.label(RichText::new(verdict(accuracy)).font(theme::bold(13.0)));
            let standing = match (accuracy.is_in_use, is_sound) {
                (true, true) => "is in use",
                (true, false) => "is in use, so do not trust its results. Open Backstep with backend=cpu instead",
                (false, _) => "had already failed a check, so nothing is computed on it",
            };
            note(ui, format!("{} {standing}.", accuracy.executor));
        });
    }
    for &(shape, steps_per_second) in &report.speeds {
        ui.label(speed(shape, steps_per_second));
    }
    if let Some(cause) = &report.stopped {
        banner(ui, palette.noise, |ui| ui.label(sentence(cause)));
    }
}

fn verdict(Accuracy { kernels, wrong, failed, .. }: &Accuracy) -> String {
    let wrong = (!wrong.is_empty())
        .then(|| format!("Wrong answers from {} of {kernels} kernels: {}.", wrong.len(), wrong.join(", ")));
    let failed = (!failed.is_empty()).then(|| format!("It could not run {}.", failed.join(", ")));
    let faults = wrong.into_iter().chain(failed).reduce(|wrong, failed| format!("{wrong} {failed}"));
    faults.unwrap_or_else(|| format!("All {kernels} kernels give the right answers."))
}

fn speed(shape: Shape, steps_per_second: f64) -> String {
    let steps = Workload::of(shape).training_budget;
    format!(
        "{} train at {} steps a second, so a run of {} steps takes about {}.",
        ItemOptions::of(shape).benchmarked,
        number(steps_per_second, 2),
        count(steps),
        duration(f64::from(steps) / steps_per_second),
    )
}

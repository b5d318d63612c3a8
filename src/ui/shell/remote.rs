//! What `window.backstep` reads and commands.

use serde_json::{Value, json};

use super::Workspace;
use crate::diffusion::Level;
use crate::lab::measure::bound::Scores;
use crate::lab::measure::gradient_check::GradientCheck;
use crate::lab::service::protocol::Command;
use crate::ui::homework::readings;
use crate::ui::session::{Action, Session, Topic};

/// Carries out, on the user's model, one of the commands that `web/host.js` lists.
pub fn run_command(workspace: &mut Workspace, command: &str) {
    let main = &mut workspace.main;
    match command {
        "train" => main.carry_out(Action::Train),
        "pause" => main.carry_out(Action::Pause),
        "reset" => {
            main.session().map(|session| session.training.afresh()).into_iter().for_each(|spec| main.replace(spec))
        }
        "sample" => main.carry_out(Action::Sample),
        "next" => main.carry_out(Action::MoveBy(1)),
        "previous" => main.carry_out(Action::MoveBy(-1)),
        "bench" => workspace.client.link.send(Command::Bench),
        unknown => main.error = Some(format!("there is no command {unknown:?}")),
    }
    main.update(0.0);
}

/// Whether commands would reach the run that the address asked for.
pub fn is_ready(workspace: &Workspace) -> bool {
    let import = workspace.files.importer.pending.as_ref();
    workspace.main.is_ready() && !workspace.files.hub.is_busy() && import.is_none_or(|import| import.needs_a_decision())
}

pub fn is_busy(workspace: &mut Workspace) -> bool {
    workspace.device_dialog.is_checking()
        || workspace.comparison.as_ref().is_some_and(|comparison| comparison.is_busy())
        || workspace.files.importer.pending.as_ref().is_some_and(|import| import.is_being_read())
        || workspace.files.hub.is_busy()
        || workspace.models().any(|model| model.is_busy())
}

pub fn status(workspace: &mut Workspace) -> Value {
    let busy = is_busy(workspace);
    let main = &workspace.main;
    let level = main.session().map_or(Level::DATA, |session| session.stage().level());
    let training = main.session().map(|session| &session.training);
    let device = &workspace.device;
    json!({
        "ready": is_ready(workspace),
        "busy": busy,
        "error": main.error,
        "backend": device.backend,
        "data": main.origin().data,
        "step": main.step(),
        "samples_seen": training.map_or(0, |training| training.log.samples_seen),
        "loss": training.and_then(|training| crate::lab::recent_loss(&training.log.losses)),
        "t": level.whole_step().map_or(json!(level.time), |t| json!(t)),
        "training": training.is_some_and(|training| training.running),
        "trained": main.holds_work(),
        "unsaved": workspace.has_trained_comparison() || workspace.homework.holds_unkept_work(),
        "view": workspace.view.tab,
        "executor": device.description,
        "notices": device.notices.iter().chain(&workspace.notice).collect::<Vec<_>>(),
        "bench": workspace.bench.as_deref().and_then(|report| serde_json::from_str::<Value>(report).ok()),
    })
}

/// What the browser tests check besides.
pub fn diagnostics(workspace: &mut Workspace) -> Value {
    let errors: Vec<String> = workspace.models().filter_map(|model| model.error.clone()).collect();
    let opened = workspace.models().all(|model| model.is_ready());
    let session = workspace.main.session();
    let chain = session.and_then(|session| session.stage().chain());
    let measurement = |topic| session?.jobs.measurement(topic);
    let import = workspace.files.importer.pending.as_ref().and_then(|import| import.preview.as_ref());
    let is_inspecting = |session: &Session| {
        session.stage().inspection().is_some()
            || session.stage().example().is_some()
            || session.training.example.is_some()
    };
    let check = measurement(Topic::of::<GradientCheck>()).and_then(|measurement| measurement.found::<GradientCheck>());
    let checks = Vec::from_iter(check.into_iter().flat_map(|layers| &layers.0).map(|layer| layer.error));
    json!({
        "errors": errors,
        "opened": opened,
        "kept": session.and_then(|session| session.training.snapshot_step),
        "experiment": workspace.main.settings(),
        "items": session.map(|session| &session.data.info),
        "frames": chain.map(|chain| chain.frames.len()),
        "failure": chain.and_then(|chain| chain.failure.as_ref()),
        "inspecting": session.is_some_and(is_inspecting),
        "intervention": session.and_then(|session| Some(session.choices.intervention.as_ref()?.title())),
        "confirming": workspace.is_asking(),
        "bound": measurement(Topic::of::<Scores>()).and_then(|measurement| Some(measurement.found::<Scores>()?.bound)),
        "checks": checks,
        "import": import.map(|preview| json!({ "failure": preview.failure, "skipped": preview.report.skipped })),
        "hub": workspace.files.hub.failure(),
        "saved": workspace.files.autosaves.runs().iter().map(|run| (&run.data, run.step)).collect::<Vec<_>>(),
        "intro": workspace.is_on_opening_model(),
        "previews": session.map_or_else(Vec::new, |session| session.training.previews.steps()),
        "readings": workspace.on_show().map_or_else(Vec::new, readings),
        "snapshots": workspace.comparison.as_ref().map(|comparison| comparison.steps().len()),
    })
}

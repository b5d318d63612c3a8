//! What `window.backstep` reads and commands.

use serde_json::{Value, json};

use super::Workspace;
use crate::lab::service::protocol::Command;
use crate::ui::session::Direction;

/// Carries out, on the user's run, one of the commands that `web/host.js` lists.
pub fn run_command(workspace: &mut Workspace, command: &str) {
    // To a program, a page with no parameters has an untrained run.
    if workspace.is_on_opening_model() {
        workspace.main.apply(workspace.main.afresh());
        workspace.main.choices.direction = Direction::Forward;
        workspace.main.seek(0.0);
    }
    let session = &mut workspace.main;
    match command {
        "train" => session.train(),
        "pause" => session.training.pause(),
        "reset" => session.apply(session.afresh()),
        "sample" => session.sample(),
        "next" => session.move_by(1),
        "previous" => session.move_by(-1),
        "bench" => workspace.client.link.send(Command::Bench),
        unknown => session.error = Some(format!("there is no command {unknown:?}")),
    }
    session.request_chains();
}

/// Whether commands would reach the run that the address asked for.
pub fn is_ready(workspace: &Workspace) -> bool {
    let import = workspace.files.importer.pending.as_ref();
    workspace.main.is_ready() && import.is_none_or(|import| import.needs_a_decision())
}

pub fn is_busy(workspace: &mut Workspace) -> bool {
    workspace.device_dialog.is_checking()
        || workspace.comparison.as_ref().is_some_and(|comparison| comparison.is_busy())
        || workspace.files.importer.pending.as_ref().is_some_and(|import| import.is_being_read())
        || workspace.sessions().any(|session| session.is_busy())
}

pub fn status(workspace: &mut Workspace) -> Value {
    let busy = is_busy(workspace);
    let level = workspace.main.level();
    let is_own = !workspace.is_on_opening_model();
    let training = &workspace.main.training;
    let losses = if is_own { &training.losses[..] } else { &[] };
    let device = &workspace.device;
    json!({
        "ready": is_ready(workspace),
        "busy": busy,
        "error": workspace.main.error,
        "backend": device.backend,
        "data": training.experiment.data,
        "step": losses.len(),
        "samples_seen": if is_own { training.samples_seen } else { 0 },
        "loss": crate::lab::recent_loss(losses),
        "t": level.whole_step().map_or(json!(level.time), |t| json!(t)),
        "training": training.running,
        "trained": training.holds_work(),
        "unsaved": workspace.has_trained_comparison() || workspace.homework.holds_unkept_work(),
        "view": workspace.view.tab,
        "executor": device.description,
        "notices": device.notices.iter().chain(&workspace.notice).collect::<Vec<_>>(),
        "bench": workspace.bench.as_deref().and_then(|report| serde_json::from_str::<Value>(report).ok()),
    })
}

/// What the browser tests check besides.
#[cfg(target_arch = "wasm32")]
pub fn diagnostics(workspace: &mut Workspace) -> Value {
    use crate::lab::measure::bound::Scores;
    use crate::lab::measure::gradient_check::GradientCheck;
    use crate::ui::session::Topic;

    let errors: Vec<String> = workspace.sessions().filter_map(|session| session.error.clone()).collect();
    let opened = workspace.sessions().all(|session| session.is_ready());
    let session = &workspace.main;
    let import = workspace.files.importer.pending.as_ref().and_then(|import| import.preview.as_ref());
    let inspecting =
        session.inspection().is_some() || session.example().is_some() || session.training.example.is_some();
    let gradient_check = session.jobs.measurement(Topic::of::<GradientCheck>()).cloned();
    let layers = gradient_check.as_ref().and_then(|measurement| measurement.found::<GradientCheck>());
    let checks = Vec::from_iter(layers.into_iter().flat_map(|layers| &layers.0).map(|layer| layer.error));
    json!({
        "errors": errors,
        "opened": opened,
        "kept": session.training.snapshot_step,
        "experiment": session.training.experiment,
        "items": session.data.as_ref().map(|data| &data.info),
        "frames": session.main_chain().map(|chain| chain.frames.len()),
        "failure": session.main_chain().and_then(|chain| chain.failure.as_ref()),
        "inspecting": inspecting,
        "intervention": session.choices.intervention.as_ref().map(|intervention| intervention.title()),
        "confirming": workspace.is_asking(),
        "bound": session.jobs.measurement(Topic::of::<Scores>()).cloned().and_then(|measurement| Some(measurement.found::<Scores>()?.bound)),
        "checks": checks,
        "import": import.map(|preview| json!({ "failure": preview.failure, "skipped": preview.report.skipped })),
        "saved": workspace.files.autosaves.runs().iter().map(|run| (&run.data, run.step)).collect::<Vec<_>>(),
        "intro": workspace.is_on_opening_model(),
        "previews": session.training.previews.steps(),
        "readings": crate::ui::homework::readings(session, &workspace.view),
        "snapshots": workspace.comparison.as_ref().map(|comparison| comparison.steps().len()),
    })
}

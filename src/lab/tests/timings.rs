//! The benchmark and the device's report, served beside a run.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use futures::channel::mpsc::{UnboundedSender, unbounded};

use super::*;
use crate::compute::gpu::Tiles;
use crate::compute::testing::gpu;
use crate::lab::service::main_loop::serve_on;
use crate::lab::service::protocol::{Command, Event, ModelSource, Origin, RunCommand, RunEvent};

/// Opens a run on WGSL, and sends `during_check` while the run's first check holds the selector. That check fails, so
/// the rest is on the CPU, which has nothing to compile.
fn lab_interrupted_by(during_check: Command) -> (UnboundedSender<Command>, Receiver<Event>) {
    let (commands, inbox) = unbounded();
    let (outbox, events) = channel();
    let interruption = RefCell::new(Some((commands.clone(), during_check)));
    std::thread::spawn(move || {
        let host = HurriedHost::shared(move || {
            interruption.take().into_iter().for_each(|(commands, command)| commands.unbounded_send(command).unwrap());
        });
        let faulty = Executor::Gpu(gpu().sabotaged("update.wgsl", "* first[at]", "* g"), Tiles::SmallRegister);
        let devices = [faulty, Executor::Cpu].map(|executor| Device::prompt(host.clone(), executor));
        let selector = DeviceSelector::with_devices(host, devices.into(), false, drop);
        block_on(serve_on(selector, inbox, Rc::new(move |event| drop(outbox.send(event)))));
    });
    let experiment = Experiment { width: 8, ..Experiment::new("moons", Recipe::Fast) };
    let origin = Origin {
        model: ModelSource::Untrained(experiment.into()),
        data: None,
        data_name: String::new(),
        drawing: None,
        snapshots: false,
    };
    commands.unbounded_send(Command::Open(1, origin)).unwrap();
    (commands, events)
}

fn wait_for<T>(events: &Receiver<Event>, mut wanted: impl FnMut(Event) -> Option<T>) -> T {
    loop {
        if let Some(found) = wanted(events.recv_timeout(Duration::from_secs(120)).expect("the lab is stuck")) {
            return found;
        }
    }
}

#[test]
fn a_benchmark_sent_while_the_device_is_being_checked_finishes_and_has_the_device_to_itself() {
    let (commands, events) = lab_interrupted_by(Command::Bench);
    commands.unbounded_send(Command::Run(1, RunCommand::TrainUntil(u32::MAX))).unwrap();
    let trains = |event: &Event| matches!(event, Event::Run(_, RunEvent::Progress(it)) if it.samples_seen > 0);
    let report = wait_for(&events, |event| {
        assert!(!trains(&event), "the run trained during the benchmark");
        if let Event::Bench(report) = event { Some(report) } else { None }
    });
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    assert!(report["backend"] == "cpu" && report["image_train"].as_f64() > Some(0.0), "{report}");
    wait_for(&events, |event| trains(&event).then_some(()));
}

#[test]
fn a_run_does_not_count_the_time_for_which_the_device_was_reserved() {
    let host = HurriedHost::shared(|| ());
    let selector = DeviceSelector::with_devices(host.clone(), Vec::new(), false, drop);
    let reservation = selector.reserve();
    std::thread::sleep(Duration::from_millis(20));
    drop(reservation);
    let unreserved = selector.unreserved_time();
    let left_out = host.now() - unreserved;
    assert!(left_out > 0.01 * HurriedHost::SPEED, "{left_out} s");
}

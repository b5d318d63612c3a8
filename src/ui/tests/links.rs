use rand::RngExt as _;
use strum::VariantArray as _;

use super::*;
use crate::compute::random::{Purpose, Stream};
use crate::diffusion::{SamplerKind, ScheduleKind};

/// Made by the first release. It must open for ever.
const FORMAT_1: &str = include_str!("../../../tests/fixtures/link_format_1.txt");

fn reopened(rig: &mut Rig) -> Rig {
    Rig::at(&[("s", ShareLink::of(&rig.workspace).url.strip_prefix("#s=").unwrap())])
}

#[test]
fn a_link_of_format_1_opens_whole() {
    let Rig { workspace, .. } = &Rig::at(&[("s", FORMAT_1.trim())]);
    let session = &workspace.main;
    let experiment = &workspace.main.training.experiment;
    assert_eq!(
        (&session.error, workspace.view.tab, workspace.view.page, session.level().time),
        (&None, Tab::Objective, Page::Schedules, 120.0)
    );
    assert_eq!(
        (experiment.seed, experiment.width, experiment.schedule.kind, experiment.schedule.timesteps),
        (77, 16, ScheduleKind::Sigmoid, 300)
    );
    assert_eq!(
        workspace.files.importer.own_data.as_ref().unwrap().drawing,
        Some(Drawing(vec![[0, 255, 0], [10, 20, 2], [200, 100, 2]]))
    );
    assert_eq!(session.data.as_ref().unwrap().info.classes, ["1", "3"]);
}

#[test]
fn any_settings_come_back_from_their_link() {
    let mut random = Stream::new(0, Purpose::Data, 0).in_order();
    for data in ["spiral", "rings", "labelled-pinwheel", "gaussians"].repeat(3) {
        let mut rig = Rig::open(data);
        rig.edit(|experiment| {
            experiment.seed = random.random();
            experiment.width = 8 * random.random_range(1..5);
            experiment.optimiser.rate = random.random_range(1e-5..1e-2);
            experiment.schedule.timesteps = random.random_range(60..4000);
            experiment.sampler.kind = SamplerKind::VARIANTS[random.random_range(0..3)];
        });
        rig.settle();
        rig.workspace.main.set_direction([Direction::Forward, Direction::Reverse][random.random_range(0..2)]);
        rig.workspace.main.seek(random.random_range(0..60).into());
        rig.workspace.view.page = Page::VARIANTS[random.random_range(0..8)];
        rig.settle();
        let state = |Rig { workspace, .. }: &Rig| {
            (
                workspace.main.training.experiment.clone(),
                workspace.view.clone(),
                workspace.main.level().time,
                workspace.main.choices.direction,
            )
        };
        let again = reopened(&mut rig);
        assert_eq!((state(&again), again.on_stage(3)), (state(&rig), rig.on_stage(3)));
    }
}

#[test]
fn a_link_carries_a_pretrained_chain_and_says_what_it_cannot() {
    let mut rig = Rig::pretrained("spiral", 8);
    rig.workspace.main.choices.count = 2000;
    rig.workspace.main.seek(375.0);
    rig.settle();
    let again = reopened(&mut rig);
    assert_eq!(
        (again.workspace.main.level().time, again.workspace.main.training.step()),
        (375.0, rig.workspace.main.training.step())
    );
    assert!(ShareLink::of(&rig.workspace).left_out.is_empty());
    rig.train(400);
    assert!(ShareLink::of(&rig.workspace).left_out[0].contains("weights"));
    assert_eq!(reopened(&mut rig).workspace.main.training.step(), 0);
}

#[test]
fn a_mangled_link_is_reported_and_the_page_still_opens() {
    let mut random = Stream::new(1, Purpose::Data, 0).in_order();
    let link = FORMAT_1.trim();
    for turn in 0..16 {
        let at = random.random_range(0..link.len() - 8);
        let mangled = if turn % 2 == 0 {
            link[..at].into()
        } else {
            format!("{}{}{}", &link[..at], ["%", "AAAA", "é"][turn % 3], &link[at + 4..])
        };
        let Rig { workspace, .. } = &Rig::at(&[("s", &mangled)]);
        assert!(
            workspace.main.error.as_ref().unwrap().contains("mangled")
                && workspace.main.training.experiment.data == "spiral",
            "{mangled}"
        );
    }
}

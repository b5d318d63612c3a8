use super::*;
use crate::data::files::Reading;
use crate::lab::Model;
use crate::lab::model::export::Format;
use crate::lab::model::import::Input;
use crate::lab::runtime::protocol::Saving;

fn table() -> String {
    (0..40)
        .map(|row| {
            format!(
                "{},{},{}\n",
                100.5 + f64::from(row * 7 % 40),
                f64::from(row * 3 % 40) + 0.25,
                ["=A1", "b"][row as usize % 2]
            )
        })
        .collect()
}

impl Rig {
    fn drop_file(&mut self, name: &str, bytes: impl Into<Vec<u8>>) {
        let bytes = bytes.into();
        self.workspace.files.importer.open_files(vec![Input {
            name: name.into(),
            size: bytes.len() as u64,
            contents: FileContents::Inline(bytes),
        }]);
        self.settle();
        self.draw();
    }

    fn accept(&mut self) {
        self.workspace.files.accept_import(&mut self.workspace.main, &mut self.workspace.view);
        self.settle();
    }

    fn saved(&mut self, saving: Saving) -> (String, Vec<u8>) {
        export::request_model_file(&mut self.workspace.main, saving);
        self.settle();
        self.host.files.borrow_mut().pop().unwrap()
    }
}

#[test]
fn a_file_is_previewed_and_replaces_nothing_until_it_is_accepted() {
    let mut rig = Rig::open("moons");
    rig.train(5);
    rig.drop_file("broken.png", b"\x89PNG\r\n");
    let failure =
        |rig: &Rig| rig.workspace.files.importer.pending.as_ref().unwrap().preview.as_ref().unwrap().failure.clone();
    assert!(failure(&rig).unwrap().contains("cut short"));
    rig.drop_file("three.csv", "a,b,c\n1.5,2.5,3.5\n0.5,7.5,1.25\n");
    assert!(failure(&rig).unwrap().contains("unclear"));
    rig.workspace
        .files
        .importer
        .pending
        .as_mut()
        .unwrap()
        .read_again(Reading { columns: vec!["c".into(), "a".into()], ..Reading::default() });
    rig.settle();
    rig.accept();
    assert_eq!(rig.workspace.main.training.step(), 5);
    let change = rig.workspace.main.proposed.clone().unwrap();
    rig.workspace.main.apply(change);
    rig.settle();
    assert_eq!(rig.workspace.main.data.as_ref().unwrap().info.scaling.unwrap().mean, [2.375, 1.0]);
}

#[test]
fn a_saved_model_samples_without_its_data_and_trains_on_with_it() {
    let mut first = Rig::open("moons");
    first.drop_file("mine.csv", table());
    first.accept();
    first.train(30);
    let (name, checkpoint) = first.saved(Saving::Checkpoint);
    let (_, bundle) = first.saved(Saving::ForPytorch);
    first.train(10);
    let unbroken = first.saved(Saving::Checkpoint).1;
    assert_eq!(name, "mine-30.safetensors");

    let mut second = Rig::open("moons");
    second.drop_file(&name, checkpoint);
    second.accept();
    assert!(second.workspace.main.lacks_data());
    for (tab, direction) in
        [(Tab::Explore, Direction::Forward), (Tab::Objective, Direction::Forward), (Tab::Network, Direction::Reverse)]
    {
        second.workspace.view.tab = tab;
        second.workspace.main.set_direction(direction);
        second.settle();
    }
    let csv = String::from_utf8(export::chain_file(&second.workspace.main, Format::Csv).unwrap().bytes).unwrap();
    assert!(csv.lines().count() == 2001 && csv.lines().nth(1).unwrap().ends_with(",'=A1"), "{}", &csv[..200]);
    for format in [Format::Png, Format::Gif, Format::Strip] {
        image::load_from_memory(&export::chain_file(&second.workspace.main, format).unwrap().bytes).unwrap();
    }
    second.drop_file("renamed.csv", table());
    second.accept();
    second.train(10);
    assert!(second.saved(Saving::Checkpoint).1 == unbroken);

    let mut third = Rig::open("moons");
    third.drop_file("bundle.zip", bundle);
    third.accept();
    third.train(10);
    assert!(third.saved(Saving::Checkpoint).1 == unbroken);
}

#[test]
fn a_lost_lab_goes_on_from_its_snapshot_until_it_has_failed_too_often() {
    let mut rig = Rig::open("moons");
    rig.workspace.files.importer.train_on(Drawing((0..200).map(|x| [x, x / 2 + x % 7, 0]).collect()));
    rig.until(|session| session.training.step() > 10);
    rig.workspace.main.training.pause();
    rig.settle();
    let before = rig.saved(Saving::Checkpoint).1;
    for _ in 0..3 {
        rig.host.staged.replace(Some(Event::Lost("it fell over.".into())));
        rig.settle();
        assert!(rig.workspace.notice.take().unwrap().starts_with("it fell over. It was started again"));
        assert!(rig.saved(Saving::Checkpoint).1 == before);
    }
    rig.train(2);
    assert_eq!(rig.workspace.main.training.step(), Model::from_bytes(&before).unwrap().step() + 2);
    rig.host.staged.replace(Some(Event::Lost("it fell over".into())));
    rig.until(|session| session.error.as_ref().is_some_and(|error| error.contains("has not helped")));
}

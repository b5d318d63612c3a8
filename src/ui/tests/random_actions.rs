//! Random clicks and keys. None may lose the user's work, unless the user agrees to lose just that.

use rand::RngExt as _;
use rand::seq::{IndexedRandom as _, SliceRandom as _};
use strum::VariantArray;

use super::compare::{change_pair, train_both};
use super::kept_work::TABLE;
use super::*;
use crate::compute::Shape;
use crate::compute::random::{Purpose, Sequence, Stream};
use crate::data::Drawing;
use crate::ui::SavedRun;
use crate::ui::session::EditedItem;

const SEEDS: u32 = 2;
/// Each round has every action once, in an order of its own.
const ROUNDS: usize = 2;
const PRETRAINED_STEPS: usize = 20_000;

#[derive(Clone, Copy, Debug, VariantArray)]
enum Action {
    Step,
    StepSampleReset,
    ChooseData,
    LoadPretrained,
    ChangeT,
    Draw,
    TrainOnDrawing,
    Mask,
    DropTable,
    DropCheckpoint,
    TrainPair,
    ChoosePair,
    Restore,
    Delete,
    LoseLab,
}

/// All that the user has made. It is read from the losses and points themselves, not from what the questions go by.
#[derive(Clone, Debug, PartialEq)]
struct Work {
    model: Vec<f32>,
    drawing: Vec<[u8; 3]>,
    mask: Option<EditedItem>,
    pair: Vec<f32>,
    kept: Vec<SavedRun>,
}

impl Work {
    fn of(app: &TestApp) -> Self {
        let losses = app.session().training.log.losses.clone();
        let shipped = if losses.len() >= PRETRAINED_STEPS { PRETRAINED_STEPS } else { 0 };
        let pair = app
            .workspace()
            .comparison
            .as_ref()
            .and_then(|pair| Some(pair.sides[0].model.session()?.training.log.losses.clone()));
        Self {
            model: losses[shipped..].into(),
            drawing: app.drawing(),
            mask: app.edited_item(Shape::POINT),
            pair: pair.unwrap_or_default(),
            kept: app.host.saved_runs(),
        }
    }

    /// The words that a question must have had, for the screen to go from `self` to this.
    fn losses_in(&self, now: &Self) -> Vec<&'static str> {
        let is_open = |run: &SavedRun| run.step as usize == now.model.len();
        let lost = [
            ("trained so far", !now.model.starts_with(&self.model)),
            ("your drawing", !now.drawing.starts_with(&self.drawing)),
            ("your mask", self.mask.is_some() && now.mask != self.mask),
            ("these two runs", !now.pair.starts_with(&self.pair)),
            ("gone for good", self.kept.iter().any(|run| !now.kept.contains(run) && !is_open(run))),
        ];
        lost.into_iter().filter_map(|(words, is_lost)| is_lost.then_some(words)).collect()
    }
}

struct User {
    app: TestApp,
    random: Sequence,
    /// Of a model on a drawing of its own.
    checkpoint: Vec<u8>,
    /// What there was before the last act that might lose any of it.
    work: Work,
    questions: usize,
}

impl User {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.random).unwrap()
    }

    fn dismiss(&mut self, button: &str) {
        match self.random.random_range(0..3) {
            0 => self.app.click(button),
            1 => self.app.press(Key::Escape),
            _ => self.app.click_beside(),
        }
    }

    fn stroke(&mut self) {
        let from = [0.1, self.random.random_range(0.1..0.9)];
        self.app.drag("Canvas", from, [self.random.random_range(0.3..0.6), 0.5]);
    }

    fn act(&mut self, action: Action) {
        let tab = if matches!(action, Action::TrainPair | Action::ChoosePair) { "Compare" } else { "Explore" };
        if !self.app.is_selected(tab) {
            self.app.click(tab);
            self.app.idle();
        }
        let steps = matches!(action, Action::Step | Action::StepSampleReset);
        if steps && !self.app.has("Train one step") {
            self.app.click("Its training");
        }
        match action {
            Action::Step => self.app.click("Train one step"),
            Action::StepSampleReset => {
                self.app.click("Train one step");
                self.app.click("Sample");
                self.app.idle();
                self.work = Work::of(&self.app);
                self.app.click("Reset");
            }
            Action::ChooseData => {
                let data = self.pick(&["moons", "spiral", "rings"]);
                self.app.click(data);
            }
            Action::LoadPretrained if self.app.has("Load pretrained") => self.app.click("Load pretrained"),
            Action::LoadPretrained => self.app.click("spiral"),
            Action::ChangeT => {
                let timesteps = self.pick(&["10", "12", "14"]);
                self.app.enter("T", timesteps);
            }
            Action::Draw => {
                self.app.click("Draw…");
                self.stroke();
                self.dismiss("Close");
            }
            Action::TrainOnDrawing => {
                self.app.click("Draw…");
                self.stroke();
                self.work.drawing = self.app.drawing();
                self.app.click("Train on it");
            }
            Action::Mask => {
                self.app.choose("Intervene", "Noise or inpaint…");
                assert!(self.work.mask.is_none() || Work::of(&self.app).mask == self.work.mask);
                self.stroke();
                self.work.mask = Some(self.app.edited_item(Shape::POINT).unwrap());
                self.dismiss("Close");
            }
            Action::DropTable => {
                self.app.drop_file("mine.csv", TABLE);
                self.app.click("Use it");
            }
            Action::DropCheckpoint => {
                self.app.drop_file("drawn.safetensors", self.checkpoint.clone());
                self.app.click("Use it");
            }
            Action::TrainPair if self.work.pair.is_empty() => {
                change_pair(&mut self.app, |_| ());
                train_both(&mut self.app, 2);
            }
            Action::TrainPair | Action::ChoosePair => {
                let preset = self.pick(&["ε against v", "simple against bound"]);
                self.app.click(preset);
            }
            Action::Restore => {
                if let Some(run) = self.work.kept.last() {
                    self.app.choose("Open", &format!("Restore your {}", run.description()));
                }
            }
            Action::Delete if self.app.has("Delete") => self.app.click("Delete"),
            Action::Delete => self.app.click("Reset"),
            Action::LoseLab => self.app.host.lose_lab("it fell over"),
        }
    }

    fn come_to_rest(&mut self) {
        self.app.until(|status| status.ready && (!status.busy || status.training));
        if self.app.status().training {
            self.app.until(|status| status.step > 0);
            self.app.send("pause");
        }
        self.app.idle();
    }

    /// Answers any question at random. Returns its text if the answer was yes.
    fn answer(&mut self, what: &str) -> Option<String> {
        if !self.app.has("Keep it") {
            return None;
        }
        self.questions += 1;
        assert!(Work::of(&self.app) == self.work, "{what} changed something before the answer");
        let text = self.app.text_with(" will be ").unwrap();
        let agrees = self.random.random_bool(0.5);
        if agrees {
            let verb = if self.app.has("Delete it") { "Delete it" } else { "Discard" };
            self.app.click(verb);
        } else {
            self.dismiss("Keep it");
        }
        self.come_to_rest();
        assert!(!self.app.has("Keep it"), "{what} asks again");
        assert!(agrees || Work::of(&self.app) == self.work, "{what} changed something after a no");
        agrees.then_some(text)
    }

    fn check(&mut self, action: Action, what: &str) {
        self.work = Work::of(&self.app);
        self.act(action);
        self.come_to_rest();
        let agreed = self.answer(what).unwrap_or_default();
        let now = Work::of(&self.app);
        for words in self.work.losses_in(&now) {
            assert!(agreed.contains(words), "{what} lost {words:?}, and the user agreed to {agreed:?}");
        }

        let own = self.app.host.own_autosave.borrow().clone().map(|autosave| autosave.run);
        let step = if now.model.is_empty() { 0 } else { self.app.status().step };
        assert_eq!(own.as_ref().map_or(0, |run| run.step), step, "the autosave after {what}");
        let drawing = own.and_then(|run| run.sketch.or(run.drawing));
        assert!(now.drawing.is_empty() || drawing == Some(Drawing(now.drawing)), "the autosave after {what}");
    }
}

#[test]
fn no_order_of_actions_loses_work_without_a_question() {
    let mut app = TestApp::at(&format!("s={FORMAT_1}&view=explore"));
    app.train(7);
    let (_, checkpoint) = app.download("Save", "Checkpoint");
    let work = Work::of(&app);
    let random = |seed| Stream::new(seed, Purpose::Data, 0).in_order();
    let mut user = User { app, random: random(0), checkpoint, work, questions: 0 };
    for seed in 0..SEEDS {
        user.random = random(seed);
        for steps in [3, 5] {
            user.app.revisit("moons");
            user.app.train(steps);
        }
        user.app.revisit("moons");
        user.app.click("Settings");
        for round in 0..ROUNDS {
            let mut actions = Action::VARIANTS.to_vec();
            actions.shuffle(&mut user.random);
            for action in actions {
                user.check(action, &format!("{action:?} in round {round} of seed {seed}"));
            }
        }
    }
    assert!(user.questions >= 15, "only {} actions met any work", user.questions);
}

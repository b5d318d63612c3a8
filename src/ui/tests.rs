//! The session against a real lab on a thread, with the screen drawn off screen at every turn.

use std::time::{Duration, Instant};

use glam::Vec2;
use strum::VariantArray as _;

use super::draw::theme;
use super::panels::explore::Explore;
use super::state::{Change, Denoisers, Direction, Field, Session};
use crate::compute::testing::assert_close;
use crate::diffusion::{SamplerKind, Variance};
use crate::lab::{Backend, BackendSettings, Experiment, Inpainting, Start};
use crate::native::LabThread;

struct Screen {
    session: Session,
    explore: Explore,
    context: egui::Context,
}

impl Screen {
    fn open(data: &str) -> Self {
        let backend = BackendSettings { backend: Backend::Cpu, tiles: None };
        let session = Session::new(Box::new(LabThread::spawn(|| ())), backend, Session::first_experiment(data));
        let mut screen = Self { session, explore: Explore::default(), context: egui::Context::default() };
        theme::install(&screen.context);
        screen.settle();
        screen
    }

    /// On a pretrained model's chain of `steps` steps, paused at T.
    fn pretrained(data: &str, steps: usize) -> Self {
        let mut screen = Self::open(data);
        screen.session.apply(Change::Pretrained);
        screen.session.choices.count = 4;
        screen.until(Session::is_ready);
        screen.edit(|experiment| experiment.sampler.steps = steps);
        screen.session.sample();
        screen.settle();
        screen
    }

    fn until(&mut self, reached: impl Fn(&Session) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(120);
        loop {
            self.session.update(0.0);
            if reached(&self.session) {
                break;
            }
            assert!(Instant::now() < deadline, "stuck at {}", self.session.status());
            std::thread::sleep(Duration::from_millis(1));
        }
        let input = egui::RawInput {
            screen_rect: Some(egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(1280.0, 720.0))),
            ..Default::default()
        };
        self.context.run_ui(input, |ui| self.explore.show(ui, &mut self.session)).textures_delta.clear();
    }

    fn settle(&mut self) {
        self.until(|session| session.is_ready() && !session.is_busy());
    }

    fn edit(&mut self, change: impl FnOnce(&mut Experiment)) {
        let mut experiment = self.session.training.experiment.clone();
        change(&mut experiment);
        self.session.edit(experiment);
    }

    /// One item of the frame at the cursor, as the stage has it.
    fn on_stage(&self, item: usize) -> Vec<f32> {
        let film = self.session.main_film().unwrap();
        film.frames[film.index_at(self.session.t())].x.items(item..item + 1)
    }
}

/// The textbook's form of each step, from the inspector's xₜ, ε̂ and z, gives the stage's next frame.
#[test]
fn the_inspectors_numbers_lead_to_the_next_frame() {
    for data in ["spiral", "mnist"] {
        let mut screen = Screen::pretrained(data, 8);
        let start = screen.on_stage(2);
        screen.session.follow(2);
        for (&kind, variance) in
            SamplerKind::VARIANTS.iter().zip([Variance::Beta, Variance::Posterior, Variance::Posterior])
        {
            screen.edit(|Experiment { sampler, .. }| {
                (sampler.kind, sampler.variance, sampler.eta, sampler.guidance) = (kind, variance, 0.5, 2.0)
            });
            screen.session.seek(1000);
            screen.settle();
            assert_eq!(screen.on_stage(2), start, "x_T stays");
            for t in (1..=8).rev().map(|eighths| 125 * eighths) {
                let (seen, schedule) = (screen.session.inspection().unwrap(), screen.session.training.schedule.clone());
                assert_eq!((seen.step.from, seen.guidance_pair.is_some()), (t, data == "mnist"));
                let (a, a_next) = (schedule.alpha_bar(t), schedule.alpha_bar(t - 125));
                let (beta, lambda) = (1.0 - a / a_next, |a: f64| (a / (1.0 - a)).ln() / 2.0);
                let next = |at: usize| {
                    let [x, noise, clean, previous, z] =
                        [&seen.x, &seen.noise, &seen.estimate, &seen.previous, &seen.z]
                            .map(|values| f64::from(values[at]));
                    assert!((x - a.sqrt() * clean - (1.0 - a).sqrt() * noise).abs() < 1e-5);
                    let sigma = 0.5 * (beta * (1.0 - a_next) / (1.0 - a)).sqrt();
                    match kind {
                        _ if t == 125 => clean,
                        // At T this form divides by √α = 2.5e-4, which f32's ε̂ cannot bear; the posterior's form is equal.
                        SamplerKind::Ddpm if t == 1000 => {
                            (a_next.sqrt() * beta * clean + (1.0 - beta).sqrt() * (1.0 - a_next) * x) / (1.0 - a)
                                + beta.sqrt() * z
                        }
                        SamplerKind::Ddpm => {
                            (x - beta / (1.0 - a).sqrt() * noise) / (1.0 - beta).sqrt() + beta.sqrt() * z
                        }
                        SamplerKind::Ddim => {
                            a_next.sqrt() * clean + (1.0 - a_next - sigma * sigma).sqrt() * noise + sigma * z
                        }
                        SamplerKind::DpmSolver => {
                            let h = lambda(a_next) - lambda(a);
                            let slope = if t == 1000 {
                                0.0
                            } else {
                                h / (2.0 * (lambda(a) - lambda(schedule.alpha_bar(t + 125))))
                            };
                            ((1.0 - a_next) / (1.0 - a)).sqrt() * x
                                - a_next.sqrt() * (-h).exp_m1() * (clean + slope * (clean - previous))
                        }
                    }
                };
                let expected: Vec<f32> = (0..seen.x.len()).map(|at| next(at) as f32).collect();
                assert_close(&seen.next, &expected, 1e-5, format_args!("{kind} on {data} at {t}"));
                assert_close(
                    &seen.mean.iter().zip(&seen.kick).map(|(mean, kick)| mean + kick).collect::<Vec<_>>(),
                    &expected,
                    1e-5,
                    "μ + σz",
                );
                screen.session.move_by(1);
                screen.settle();
                assert_close(&screen.on_stage(2), &expected, 5e-3, "the stage's quantised frame");
            }
        }
    }
}

#[test]
fn any_order_of_scrubbing_gives_the_frames_of_playing_through() {
    // Over two keyframes, with the sampler that remembers its last estimate.
    let mut screen = Screen::pretrained("spiral", 125);
    screen.edit(|experiment| experiment.sampler.kind = SamplerKind::DpmSolver);
    screen.session.follow(1);
    let mut look = |frame: usize| {
        screen.session.seek(1000 - 8 * frame);
        screen.settle();
        (screen.on_stage(1), screen.session.inspection().unwrap().x)
    };
    let played: Vec<_> = (0..125).map(&mut look).collect();
    for frame in (0..125).map(|turn| turn * 47 % 125) {
        assert_eq!(look(frame), played[frame]);
        assert_close(&played[frame].1, &played[frame].0, 2e-3, "the inspector retraces the stage");
    }
}

#[test]
fn a_chain_keeps_its_weights_while_training_goes_on() {
    let mut screen = Screen::open("moons");
    screen.session.train();
    screen.until(|session| session.training.step() > 200);
    ["sample", "next", "next", "previous"].into_iter().for_each(|command| screen.session.obey(command));
    screen.until(|session| session.main_film().is_some_and(|film| film.is_complete()));
    let film = screen.session.main_film().unwrap().clone();
    let begun = film.training_step().unwrap();
    screen.until(|session| session.training.step() > begun + 300);
    screen.session.pause();
    screen.settle();
    assert_eq!((screen.session.t(), &screen.session.main_film().unwrap().frames), (980, &film.frames));
    assert!(begun > 200 && !screen.session.training.running);
}

#[test]
fn training_stops_at_its_budget_and_a_discard_asks_first() {
    let mut screen = Screen::open("rings");
    screen.session.training.budget = 40;
    screen.session.train();
    screen.edit(|experiment| experiment.optimiser.batch = 8);
    screen.settle();
    let step = |screen: &Screen| screen.session.training.step();
    assert_eq!((step(&screen), screen.session.training.preview.as_ref().unwrap().training_step()), (40, Some(40)));
    screen.session.single_step();
    screen.settle();
    assert!(step(&screen) == 41 && screen.session.training.example.is_some());

    screen.edit(|experiment| experiment.schedule.timesteps = 0);
    assert_eq!(screen.session.error.as_deref(), Some("timesteps (T) must be from 2 to 4000, not 0"));
    screen.edit(|experiment| experiment.schedule.timesteps = 2);
    screen.settle();
    assert_eq!(step(&screen), 41);
    let change = screen.session.proposed.clone().unwrap();
    screen.session.apply(change);
    screen.settle();
    assert_eq!((step(&screen), screen.session.times()), (0, vec![2, 1, 0]));
}

#[test]
fn branches_share_their_past_and_then_part() {
    let mut screen = Screen::pretrained("spiral", 20);
    screen.session.follow(3);
    screen.session.seek(500);
    screen.settle();
    let root = screen.session.inspection().unwrap().x;
    screen.session.branch();
    screen.settle();
    let film = screen.session.main_film().unwrap();
    assert_eq!((film.times[0], &film.exact(0).unwrap().x), (500, &root.repeat(film.count())));
    assert!(Vec2::from_slice(&film.frames[10].x.items(0..1)) != Vec2::from_slice(&film.frames[10].x.items(1..2)));
    screen.session.end_intervention();
    screen.settle();
    assert_close(&screen.on_stage(3), &root, 1e-3, "the first chain is back");
}

/// Drawing panics on a formula that cannot be typeset, so this draws them all.
#[test]
fn every_view_draws_with_its_numbers() {
    for (data, len) in [("spiral", 2), ("mnist", 784)] {
        let mut screen = Screen::pretrained(data, 4);
        let overlays = &mut screen.session.choices.overlays;
        (overlays.data, overlays.trails, overlays.density, overlays.field, overlays.field_error) =
            (true, true, true, Field::Score, true);
        (overlays.true_step, overlays.neighbours, overlays.stepwise) = (true, true, true);
        for (direction, denoisers) in [
            (Direction::Forward, Denoisers::Network),
            (Direction::Reverse, Denoisers::Exact),
            (Direction::Reverse, Denoisers::Both),
        ] {
            screen.session.set_direction(direction);
            screen.session.choices.denoisers = denoisers;
            screen.settle();
            screen.session.follow(0);
            for t in [1000, 500, 0] {
                screen.session.seek(t);
                screen.settle();
                screen.settle();
                assert!(screen.session.inspection().is_some() != screen.session.example().is_some());
                assert_eq!(screen.session.films.neighbours().is_some(), direction == Direction::Reverse);
            }
        }
        let inpainting = Inpainting { known: vec![0.5; len].into(), mask: vec![1.0; len].into() };
        screen.session.choices.denoisers = Denoisers::Network;
        screen.session.intervene(
            "Test".into(),
            Start::Noised(vec![0.5; len]),
            600,
            (len > 2).then_some(10),
            Some(inpainting),
        );
        screen.session.follow(0);
        screen.session.seek(0);
        screen.settle();
        assert_eq!(
            (screen.session.times(), screen.session.inspection().unwrap().next),
            (vec![600, 500, 250, 0], vec![0.5; len])
        );
    }
}

//! Pins of trained models, and the marker's view of a hand-in.

use super::homework::{hand_in, kept, pin, student};
use super::*;
use crate::lab::measure::bound::Scores;
use crate::ui::compare::Comparison;
use crate::ui::homework::{Draft, Pin, hand_in_file};

/// Drops a hand-in on the page, and waits until each pin of its first question has been computed again.
pub fn mark(app: &mut TestApp, page: &[u8]) {
    app.drop_file("hand-in.html", page);
    finish_marking(app);
}

fn finish_marking(app: &mut TestApp) {
    app.wait(|app| {
        app.settle();
        !app.shows("Not recomputed yet") && !app.has("Stop recomputing")
    });
}

fn draft(app: &mut TestApp) -> Draft {
    kept(app).drafts.pop().unwrap()
}

fn number<'a>(pin: &'a Pin, name: &str) -> &'a str {
    &pin.numbers.iter().find(|number| number.0 == name).unwrap_or_else(|| panic!("no {name} in {:?}", pin.numbers)).1
}

#[test]
fn pins_of_a_trained_model_reproduce_from_the_hand_in_alone() {
    let mut app = student("data=moons");
    app.train(30);
    // The stage shows training's short preview, which no link opens on.
    assert!(app.session().stage().is_live());
    assert_eq!(number(&pin(&mut app), "training step"), "30");
    app.edit(|experiment| experiment.sampler.steps = 3);
    app.seek(6.0);
    pin(&mut app);
    assert_eq!(draft(&mut app).checkpoints.len(), 1, "the two pins have the same weights");

    app.carry_out(Action::ShowPreview(2));
    assert_eq!(number(&pin(&mut app), "training step"), "10");

    app.click("Objective");
    app.settle();
    pin(&mut app);
    app.train(30);
    let measured_step = |app: &TestApp| app.measurement(Topic::of::<Scores>()).unwrap().step();
    assert_eq!(measured_step(&app), Some(30));
    assert_eq!(number(&pin(&mut app), "training step"), "60");
    assert_eq!(measured_step(&app), Some(60));

    app.choose("Flows", "Straighten");
    app.settle();
    app.click("Reflow");
    app.until(|status| status.step > 60);
    app.send("pause");
    let reflowed = pin(&mut app);
    assert!(number(&reflowed, "bend before") != number(&reflowed, "bend") && reflowed.left_out.is_empty());

    let page = hand_in(&mut app);
    assert!(!String::from_utf8_lossy(&page).contains("Reproduce it in"), "no link opens on these weights");
    let mut marker = TestApp::small("rings");
    marker.train(2);
    marker.drop_file("hand-in.html", page.clone());
    marker.click("Keep it");
    assert_eq!(marker.status().step, 2);
    marker.click("Recompute the pins");
    marker.click("Discard");
    finish_marking(&mut marker);
    marker.assert_shows("Pins that reproduce: 6 of 6.");
    assert_eq!(marker.texts().iter().filter(|text| text.contains("within 2%") || text.contains("opens as")).count(), 0);

    // What is open now is a pin's model, so nothing is asked.
    marker.click("Open pin 3");
    assert_eq!(marker.settle().step, 10);

    for number in (2..=6).rev() {
        app.click(&format!("Delete pin {number}"));
        app.click("Delete it");
    }
    assert_eq!(draft(&mut app).checkpoints.len(), 1);
}

#[test]
fn a_pin_of_a_comparison_is_trained_again() {
    let mut app = student("data=moons&view=compare");
    let mut pairing = app.workspace().comparison.as_ref().unwrap().pairing.clone();
    pairing.experiments.iter_mut().for_each(super::homework::shorten);
    let comparison = Comparison::open(&app.session().training, pairing);
    app.workspace_mut().comparison = Some(comparison);
    let untrained = pin(&mut app);
    app.click("Train both");
    app.wait(|app| app.workspace().comparison.as_ref().unwrap().steps().len() > 1);
    app.click("Pause both");
    let trained = pin(&mut app);
    assert!(trained.caption != untrained.caption && trained.left_out.is_empty(), "{}", trained.caption);
    assert_ne!(number(&trained, "distance, left"), number(&untrained, "distance, left"));

    let mut marker = TestApp::small("rings");
    mark(&mut marker, &hand_in(&mut app));
    marker.assert_shows("Pins that reproduce: 2 of 2.");
    assert!(!marker.shows("within 2%") && !marker.workspace().has_trained_comparison());
}

#[test]
fn a_forged_or_damaged_hand_in_is_told_from_an_honest_one() {
    let mut app = student("data=moons");
    app.train(5);
    let size = number(&pin(&mut app), "root mean square of xₜ").to_owned();
    let page = String::from_utf8(hand_in(&mut app)).unwrap();
    let honest = draft(&mut app);
    let mut marker = TestApp::small("rings");

    mark(&mut marker, page.replace('\n', "\r\n").as_bytes());
    assert!(marker.shows("Every number is the same") && !marker.shows("was changed"));
    marker.assert_shows("You do not have its set");
    accessibility::check(&mut marker);
    mark(&mut marker, page.replace(&format!("<td>{size}"), "<td>9.99").as_bytes());
    marker.assert_shows("was changed after it was saved");

    type Change = fn(&mut Draft);
    let changes: [(Change, &str); 5] = [
        (|draft| draft.answers[0].pins[0].numbers[3].1 = "9.99".into(), "Some numbers differ"),
        (|draft| draft.answers[0].pins[0].model = None, "Some numbers differ"),
        (|draft| draft.answers[0].pins[0].link.truncate(90), "Not recomputed: that view cannot be opened"),
        (|draft| draft.answers[0].pins[0].link = "javascript:alert(1)".into(), "its link holds no view"),
        (|draft| draft.checkpoints.values_mut().for_each(|it| *it = it[..99].to_owned().into()), "weights are damaged"),
    ];
    for (change, words) in changes {
        let mut forged = honest.clone();
        change(&mut forged);
        let page = hand_in_file(&forged);
        assert!(!String::from_utf8_lossy(&page).contains("href=\"javascript"));
        mark(&mut marker, &page);
        marker.assert_shows(words);
        marker.assert_shows("Pins that reproduce: 0 of 1. See question 1.");
    }

    let (before, data) = page.split_once("<data").unwrap();
    let cut = format!("{before}<data{}\">", &data[..data.len() / 2]);
    for (page, cause) in [(before, "holds nothing to recompute"), (&cut, "damaged or cut short")] {
        marker.drop_file("hand-in (1).htm", page);
        marker.assert_shows(cause);
    }
}

/// The marker's window has another size, and so lays each page out otherwise.
#[test]
fn pins_of_lessons_and_mistakes_have_numbers_and_captions_of_their_own() {
    let memo = JobMemo::default();
    let mut app = student("data=moons");
    app.memo = Some(memo.clone());
    let views = ["lesson=gaussians", "lesson=forward", "lesson=langevin", "slip=no-noise", "slip=plus-sign"];
    let mut pins = Vec::new();
    for view in views {
        app.follow_link(&format!("data=moons&{view}"));
        pins.push(pin(&mut app));
        if app.workspace().view.tab == crate::ui::view::Tab::Lessons {
            app.workspace_mut().view.tried = true;
            pins.push(pin(&mut app));
        }
    }
    for (index, pin) in pins.iter().enumerate() {
        assert!(pin.numbers.len() > 1, "{} has {:?}", pin.caption, pin.numbers);
        assert!(pins[..index].iter().all(|other| other.caption != pin.caption && other.numbers != pin.numbers));
    }
    // By hand, N(−1.5, 0.36) * N(2, 0.64) = N(0.5, 1), and their product has the mean −0.24.
    assert_eq!([number(&pins[0], "convolution's deviation"), number(&pins[1], "product's mean")], ["1.00", "−0.240"]);

    let mut marker = TestApp::blank();
    marker.memo = Some(memo);
    marker.resize(PHONE);
    marker.open_with("data=rings", shrink);
    mark(&mut marker, &hand_in(&mut app));
    marker.assert_shows("Pins that reproduce: 8 of 8.");
}

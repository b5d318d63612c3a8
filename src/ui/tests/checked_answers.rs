//! Questions that ask for a number or a formula.

use super::homework::{hand_in, kept, pin};
use super::marking::mark;
use super::*;
use crate::diffusion::formula::Line;
use crate::ui::homework::{ProblemSet, hand_in_file};

fn teacher() -> TestApp {
    let mut app = TestApp::small("moons");
    app.choose("Homework", "Write a problem set");
    app.write("Title", "Week 1");
    app.write("Text of question 1", "What is ᾱ at t = 300?");
    app.click("a number");
    app.enter("Right number", "0.396");
    app.enter("Tolerance", "0.005");
    app.click("words");
    app.click("a number");
    app.click("Add a question");
    app.write("Text of question 2", "Write the forward jump.");
    app.click("a formula");
    app.choose("Line", "Noising");
    app.write("Right formula", "sqrt(abar)*x0 + sqrt(1 - abar)*eps/(t - 7)");
    app.assert_shows("cannot be shared yet: in question 2, its answer is no formula");
    app.retype("Right formula", "sqrt(abar)*x0 + sqrt(1 - abar)*eps");
    app.assert_shows("The set's link and its file hold your answers");
    app
}

fn link(teacher: &mut TestApp) -> String {
    teacher.click("Copy the link");
    format!("data=moons&{}", teacher.clipboard.split_once('#').unwrap().1)
}

#[test]
fn a_number_and_a_formula_are_checked_at_once_and_again_by_the_marker() {
    let mut teacher = teacher();
    let mut app = TestApp::at(&link(&mut teacher));
    for (given, words) in [("0,4", "not a number"), ("0.402", "Not right"), ("4.01e-1", "Right, to within 0.005")] {
        app.retype("Your number", given);
        app.assert_shows(words);
    }
    app.click("Next question");
    app.write("Your formula", "np.sqrt(alpha_bar)*x_0 + (1 - alpha_bar)**.5*eps");
    app.assert_shows("2 of 2 checked answers right");
    app.retype("Your formula", "sqrt(alpha)*x0 + sqrt(1 - alpha)*eps");
    app.assert_shows("Not right");
    teacher.drop_file("hand-in.html", hand_in(&mut app));
    teacher.assert_shows("Right answers: 1 of 2. See question 2.");
    assert!(!teacher.has("Warning"));

    // The student makes their own answer the set's.
    let draft = serde_json::to_string(&kept(&mut app).drafts[0]).unwrap();
    let forged = draft.replace("sqrt(abar)*x0 + sqrt(1 - abar)*eps", "sqrt(alpha)*x0 + sqrt(1 - alpha)*eps");
    teacher.drop_file("hand-in.html", hand_in_file(&serde_json::from_str(&forged).unwrap()));
    teacher.assert_shows("Its set differs from yours");
    teacher.assert_shows("Right answers: 1 of 2.");
    let reworded = forged.replace("forward jump.", "forward jump!");
    teacher.drop_file("hand-in.html", hand_in_file(&serde_json::from_str(&reworded).unwrap()));
    teacher.assert_shows("which lacks its question 2");
}

#[test]
fn with_the_check_off_only_the_marker_sees_it() {
    let mut teacher = teacher();
    teacher.click("Check answers at once");
    let mut app = TestApp::at(&link(&mut teacher));
    app.write("Your number", "0.396");
    assert!(!app.shows("Right") && !app.shows("right") && app.shows("Your marker will check it"));
    app.click("Next question");
    app.write("Your formula", "x0 + eps");
    assert!(!app.shows("right"));
    teacher.drop_file("hand-in.html", hand_in(&mut app));
    teacher.assert_shows("Right answers: 1 of 2.");
}

/// Each solution of set 4 starts with its answer, written otherwise than the set has it.
#[test]
fn ddpm_is_built_and_mended_by_keyboard_alone() {
    let solutions = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/solutions.md")).unwrap();
    let answers = Vec::from_iter(solutions.split("\n### 4.").skip(1).map(|text| text.split('`').nth(1).unwrap()));
    let set = ProblemSet::shipped(3);
    assert_eq!(answers.len(), set.questions.len());

    let mut app = TestApp::small("moons");
    for name in ["Homework", &set.title] {
        app.tab_to(name);
        app.press(Key::Enter);
    }
    for (number, answer) in (1..).zip(&answers) {
        app.tab_to(if number == 2 { "Your number" } else { "Your formula" });
        app.assert_shows(&format!("{} of 9 checked answers right", number - 1));
        assert!(!app.shows("Not right"), "the check would give a planted bug away");
        if number > 6 {
            let start = kept(&mut app).drafts[0].set.questions[number - 1].ask.as_ref().unwrap().start().to_owned();
            app.type_over(&format!("{start} + 0*eps"));
            app.assert_shows("Not right");
        }
        app.type_over(answer);
        app.assert_shows("Right");
        if number < answers.len() {
            app.tab_to("Next question");
            app.press(Key::Enter);
        }
    }
    app.assert_shows("9 of 9 checked answers right");
    app.tab_to("Your name");
    app.type_over("Ada");
    app.tab_to("Save the hand-in");
    app.press(Key::Enter);
    let (_, page) = app.host.download.take().unwrap();
    app.drop_file("hand-in.html", page);
    app.assert_shows("Right answers: 9 of 9.");
}

#[test]
fn an_answer_runs_in_break_it_and_its_pin_is_recomputed() {
    let mut app = TestApp::blank();
    app.memo = Some(JobMemo::default());
    app.open_with("data=moons", shrink);
    let mut set = ProblemSet::shipped(3);
    set.questions = [7, 3].map(|index| set.questions[index].clone()).into();
    app.drop_file("homework.json", set.to_file());
    let update = |app: &TestApp| app.workspace().view.lines[&Line::Update].clone();
    let answers = |app: &mut TestApp| kept(app).drafts.remove(0).answers;
    assert_eq!(update(&app), set.questions[0].ask.as_ref().unwrap().start());

    // The planted bug takes away too much noise, and the mended line gives the correct chain.
    let sizes = |app: &mut TestApp| {
        let pin = pin(app);
        let size = |side| pin.numbers.iter().find(|number| number.0.ends_with(side)).unwrap().1.clone();
        assert!(pin.caption.ends_with(&update(app)), "{}", pin.caption);
        (size("correct"), size("yours"))
    };
    let (correct, planted) = sizes(&mut app);
    assert_ne!(correct, planted);
    let mended = "(x - beta*eps/sqrt(1 - abar))/sqrt(alpha) + sqrt(beta)*z";
    app.retype("Your formula", mended);
    assert_eq!(update(&app), mended);
    let (correct, own) = sizes(&mut app);
    assert_eq!(correct, own);

    // An answer fills its blank in another question's view, and typing in a blank answers its question.
    app.click("Question 2");
    app.click("Open its view");
    assert!(update(&app) == mended && app.workspace().view.lines[&Line::Target].is_empty());
    app.write("Target", "eps");
    assert_eq!(answers(&mut app)[1].value.as_deref(), Some("eps"));
    app.assert_shows("2 of 2 checked answers right");
    let before = answers(&mut app);
    app.choose("Restore the paper's", "Undo");
    assert_eq!(answers(&mut app), before);

    let page = hand_in(&mut app);
    mark(&mut app, &page);
    app.assert_shows("Pins that reproduce: 2 of 2.\nRight answers: 2 of 2.");
}

#[test]
fn a_question_says_when_the_tab_beside_it_runs_another_formula() {
    let mut app = TestApp::at("homework=4");
    app.click("Question 8");
    app.assert_shows("runs another formula");
    app.click("Open its view");
    app.settle();
    assert!(!app.shows("runs another formula"));
}

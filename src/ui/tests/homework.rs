//! Setting homework, answering it and handing it in.

use super::*;
use crate::ui::homework::{ProblemSet, SHIPPED, readings};
use crate::ui::packed::pack;

const HOSTILE: &str = r#"<script>alert("x")</script> & {{ 1 }}"#;

fn numbers(app: &mut TestApp) -> Vec<(String, String)> {
    app.settle();
    readings(&app.session(), &app.workspace().view)
}

#[test]
fn a_set_is_written_answered_kept_and_handed_in_as_plain_text() {
    let mut teacher = TestApp::at("pretrained=spiral-flow&t=300");
    teacher.choose("Homework", "Write a problem set");
    teacher.assert_shows("the title is empty");
    teacher.write("Title", HOSTILE);
    teacher.write("Text of question 1", HOSTILE);
    teacher.click("Start here, question 1");
    teacher.click("Copy the link");
    let link = teacher.clipboard.split_once('#').unwrap().1.to_owned();
    teacher.click("Save as a file");
    let (name, file) = teacher.host.download.take().unwrap();
    let expected = numbers(&mut teacher);

    let mut app = TestApp::at(&link);
    assert_eq!(numbers(&mut app), expected);
    app.click("Pin this view");
    app.write("Your answer", HOSTILE);
    app.write("Your name", HOSTILE);
    app.follow_link("data=moons");
    app.assert_shows("Pin 1: spiral");

    // As Notepad may save it.
    let wide = format!("\u{feff}{}", String::from_utf8(file).unwrap().replace('\n', "\r\n"));
    app.drop_file(&name.replace(".homework", " (1)"), Vec::from_iter(wide.encode_utf16().flat_map(u16::to_le_bytes)));
    app.click("Save the hand-in");
    let page = String::from_utf8(app.host.download.take().unwrap().1).unwrap();
    assert!(
        !page.contains("<script")
            && page.matches("&lt;script&gt;").count() == 6
            && page.matches("{{ 1 }}").count() == 6,
        "{page}"
    );
    assert!(
        page.contains("data:image/svg+xml;base64,PHN2Zy")
            && expected.iter().all(|(_, value)| page.contains(&format!("<td>{value}</td>")))
    );
    let pinned = page.split_once("#s=").unwrap().1.split('"').next().unwrap();
    assert_eq!(numbers(&mut TestApp::at(&format!("s={pinned}"))), expected);

    app.settle();
    app.click("Delete pin 1");
    app.click("Keep it");
    app.click("Delete pin 1");
    app.click("Delete it");
    assert!(!app.shows("Pin 1"));
}

#[test]
fn a_bad_link_or_file_says_so_and_leaves_the_students_work_alone() {
    let mut app = TestApp::at("homework=2");
    app.write("Your answer", "They agree.");
    app.settle();
    let kept = app.host.homework.borrow().clone();
    let good = ProblemSet::shipped(0).to_link();
    let json =
        |questions: &str, format| format!(r#"{{"backstep_homework":{format},"title":"A","questions":[{questions}]}}"#);
    let files = [
        (json("", 1), "it has 0 questions"),
        (json(r#"{"text":"B"}"#, 2), "format 2"),
        (json(r#"{"text":5}"#, 1), "damaged"),
        (json(&format!(r#"{{"text":"{}"}}"#, "B".repeat(4001)), 1), "question 1 has 4001 characters"),
        (json(&" ".repeat(3_000_000), 1), "over the limit of 500 kB"),
    ];
    let links = [
        (good[..good.len() / 2].into(), "cut short"),
        ("%%".into(), "damaged"),
        ("A".repeat(2_000_000), "over the limit"),
    ];
    for (link, cause) in files.iter().map(|(file, cause)| (pack(file.as_bytes()), *cause)).chain(links) {
        let error = ProblemSet::from_link(&link).unwrap_err();
        assert!(error.contains(cause) && error.contains("untouched"), "{error}");
    }
    app.follow_link(&format!("data=moons&h={}", &good[..200]));
    app.assert_shows("The homework link was not opened");
    for (file, cause) in files {
        app.drop_file("set.json", file);
        app.assert_shows(cause);
    }
    assert!(kept.as_ref().unwrap().contains("They agree.") && *app.host.homework.borrow() == kept);

    app.host.homework.replace(Some(r#"{"format":2}"#.into()));
    app.follow_link("data=moons&homework=1");
    app.assert_shows("cannot be kept here");
    assert_eq!(app.host.homework.borrow().as_deref(), Some(r#"{"format":2}"#));
}

#[test]
fn a_changed_set_gets_a_copy_of_the_answers_and_undo_keeps_to_its_own_field() {
    let mut app = TestApp::at("data=moons&homework=1");
    app.write("Your answer", "First");
    app.click("Question 2");
    app.write("Your answer", "Second");
    let mut set = ProblemSet::shipped(0);
    set.questions.iter_mut().for_each(|problem| problem.view.clear());
    set.questions[1].text += " Be brief.";
    set.questions.swap(0, 3);
    app.drop_file("homework.json", set.to_file());
    app.assert_shows("This set has changed");
    app.click("Your answer");
    app.undo_typing();
    app.settle();
    let kept: serde_json::Value = serde_json::from_str(app.host.homework.borrow().as_ref().unwrap()).unwrap();
    let answers = |draft: usize| [0, 1, 2, 3].map(|index| kept["drafts"][draft]["answers"][index]["text"].clone());
    assert_eq!([answers(0), answers(1)], [["First", "Second", "", ""], ["", "Second", "", "First"]]);
}

#[test]
fn a_view_asks_before_it_takes_the_place_of_a_trained_model() {
    let mut app = TestApp::small("moons");
    app.train(3);
    app.choose("Homework", &ProblemSet::shipped(1).title);
    app.click("Keep it");
    app.click("Question 2");
    app.click("Open its view");
    let status = app.settle();
    assert_eq!((status.view.as_str(), status.step), ("lessons", 3));
    app.click("Question 1");
    app.click("Open its view");
    app.click("Discard");
    assert_eq!(app.idle().data, "spiral");
}

/// The solutions write each number that a starting view pins as `**name = value**`.
#[test]
fn every_shipped_view_opens_and_has_the_numbers_of_its_solution() {
    let solutions = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/solutions.md")).unwrap();
    let solutions = Vec::from_iter(solutions.split("\n### ").skip(1));
    let problems = Vec::from_iter((0..SHIPPED.len()).flat_map(|index| ProblemSet::shipped(index).questions));
    assert_eq!(solutions.len(), problems.len());
    let mut app = TestApp::blank();
    let mut checked = 0;
    for (problem, solution) in problems.iter().zip(solutions) {
        app.open(&problem.view);
        assert_eq!(app.until(|status| status.ready).error, None);
        for (name, quoted) in solution.split("**").skip(1).step_by(2).filter_map(|bold| bold.split_once(" = ")) {
            let all = numbers(&mut app);
            let value = |text: &str| text.replace('−', "-").parse::<f64>().unwrap();
            let shown = all.iter().find(|reading| reading.0 == name).map(|reading| value(&reading.1));
            assert!(
                shown.is_some_and(|shown| (shown / value(quoted) - 1.0).abs() < 0.02),
                "{name} = {quoted}, among {all:?}"
            );
            checked += 1;
        }
    }
    assert!(checked > 10, "{checked}");
}

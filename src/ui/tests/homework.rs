//! Setting homework, answering it and handing it in.

use super::*;
use crate::ui::homework::{Pin, ProblemSet, SHIPPED, Store, readings};
use crate::ui::packed::pack;

const HOSTILE: &str = r#"<script>alert("x")</script> & {{ 1 }}"#;

fn numbers(app: &mut TestApp) -> Vec<(String, String)> {
    app.settle();
    readings(app.workspace().on_show().unwrap())
}

/// What the browser holds.
pub fn kept(app: &mut TestApp) -> Store {
    app.settle();
    Store::from_text(app.host.homework.borrow().as_ref().unwrap()).unwrap()
}

/// Pins the view on show.
pub fn pin(app: &mut TestApp) -> Pin {
    app.settle();
    app.click("Pin this view");
    app.wait(|app| {
        app.settle();
        !app.has("Cancel the pin")
    });
    let mut store = kept(app);
    let draft = store.shown_draft().unwrap();
    draft.answers[draft.question].pins.pop().unwrap()
}

pub fn hand_in(app: &mut TestApp) -> Vec<u8> {
    app.retype("Your name", "Ada");
    app.click("Save the hand-in");
    app.host.download.take().unwrap().1
}

/// Makes every measurement of a model quick.
pub fn shorten(experiment: &mut Experiment) {
    shrink(experiment);
    experiment.schedule.timesteps = 12;
    experiment.sampler.steps = 4;
    experiment.objective.output = crate::diffusion::Output::V;
}

fn set_file(title: &str, texts: &[&str]) -> String {
    let questions = Vec::from_iter(texts.iter().map(|text| serde_json::json!({ "text": text })));
    serde_json::json!({ "backstep_homework": 1, "title": title, "questions": questions }).to_string()
}

/// On a set of one question, with a small untrained model.
pub fn student(address: &str) -> TestApp {
    let mut app = TestApp::blank();
    app.open_with(address, shorten);
    app.drop_file("set.json", set_file("A", &["B"]));
    app
}

#[test]
fn a_set_is_written_answered_kept_and_handed_in_as_plain_text() {
    let mut teacher = TestApp::at("pretrained=spiral-flow&t=300");
    teacher.choose("Homework", "Write a problem set");
    teacher.assert_shows("the title is empty");
    teacher.write("Title", HOSTILE);
    teacher.write("Text of question 1", HOSTILE);
    teacher.click("Start here, question 1");
    assert!(!teacher.shows("Copied"));
    teacher.click("Copy the link");
    teacher.assert_shows("Copied");
    let link = teacher.clipboard.split_once('#').unwrap().1.to_owned();
    accessibility::check(&mut teacher);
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
        (json(r#"{"text":"B"}"#, 3), "format 3"),
        (json(r#"{"text":"B","ask":{"number":{"answer":1,"tolerance":-1}}}"#, 2), "its tolerance is below 0"),
        (json(r#"{"text":"B","ask":{"formula":{"line":"weight","answer":"1/0"}}}"#, 2), "its answer is no formula"),
        (json(r#"{"text":"B","ask":{"essay":{}}}"#, 2), "damaged"),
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

    app.host.homework.replace(Some(r#"{"format":3}"#.into()));
    app.follow_link("data=moons&homework=1");
    app.assert_shows("cannot be kept here");
    assert_eq!(app.host.homework.borrow().as_deref(), Some(r#"{"format":3}"#));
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

#[test]
fn a_set_with_another_sets_title_gets_none_of_its_answers() {
    let mut app = TestApp::small("moons");
    app.drop_file("a.json", set_file("Week 1", &["Why?", "How?", "Any comments?"]));
    app.write("Your answer", "Because.");
    app.drop_file("b.json", set_file("Week 1", &["When?", "Where?", "Any comments?"]));
    assert_eq!(kept(&mut app).drafts.iter().map(|draft| draft.answered()).collect::<Vec<_>>(), [1, 0]);
    app.choose("All sets", "Week 1, draft 1");
    app.assert_shows("Because.");
}

#[test]
fn a_teacher_keeps_several_sets_and_edits_one_again_and_its_students_keep_their_answers() {
    let mut teacher = TestApp::small("moons");
    teacher.click("Homework");
    let links = [(); 2].map(|()| {
        teacher.click("Write a problem set");
        teacher.write("Title", "Week 1");
        teacher.write("Text of question 1", "Why?");
        teacher.click("Copy the link");
        teacher.click("All sets");
        teacher.clipboard.clone()
    });
    teacher.revisit("moons");
    assert!(teacher.has("Edit set 1: Week 1") && teacher.has("Edit set 2: Week 1"));

    // In another browser.
    teacher.open_with("data=moons", shrink);
    teacher.choose("Homework", "Edit a shared set");
    teacher.write("The set's link", &links[0][..links[0].len() - 9]);
    teacher.assert_shows("cut short");
    teacher.retype("The set's link", &links[0]);
    teacher.retype("Title", "The first week");
    teacher.retype("Text of question 1", "Why, exactly?");
    teacher.click("Save as a file");
    let (name, edited) = teacher.host.download.take().unwrap();
    teacher.choose("All sets", "Edit a shared set");
    teacher.drop_file(&name, edited.clone());
    assert!(teacher.has("Text of question 1") && kept(&mut teacher).written.len() == 1);

    let address = |link: &str| format!("data=moons&{}", link.split_once('#').unwrap().1);
    let mut app = TestApp::at(&address(&links[0]));
    app.write("Your answer", "Because.");
    app.follow_link(&address(&links[1]));
    assert!(!app.shows("Because."), "another set with the same words");
    app.drop_file(&name, edited);
    assert!(app.shows("Because.") && app.shows("Why, exactly?"));
}

#[test]
fn a_draft_is_saved_and_goes_on_in_another_browser() {
    let mut app = student("data=moons");
    assert!(!app.has("Warning"));
    app.host.may_drop_homework.set(true);
    app.train(2);
    app.assert_shows("the browser may drop your homework");
    app.write("Your answer", "First");
    let pinned = pin(&mut app);
    app.click("Save the draft");
    let file = app.host.download.take().unwrap();

    let mut other = student("data=rings");
    other.write("Your answer", "Second");
    other.host.to_choose.replace(Some(file.clone()));
    other.choose("All sets", "Open a set or a draft…");
    other.idle();
    other.drop_file(&file.0, file.1.clone());
    let drafts = kept(&mut other).drafts;
    assert!(drafts.len() == 2 && drafts[0].answers[0].text == "Second" && drafts[1] == kept(&mut app).drafts[0]);
    other.click("Open pin 1");
    assert_eq!(numbers(&mut other), pinned.numbers);

    let text = String::from_utf8(file.1).unwrap();
    let damaged = [
        (text[..text.len() / 2].into(), "The draft was not opened: it is damaged or cut short"),
        (text.replace(r#""question":0"#, r#""question":1"#), "its answers do not fit its questions"),
        (text.replace(r#""backstep_draft":1"#, r#""backstep_draft":7"#), "it has format 7"),
    ];
    for (text, cause) in damaged {
        other.drop_file(&file.0, text);
        other.assert_shows(cause);
    }
    assert!(kept(&mut other).drafts == drafts);
}

#[test]
fn a_sets_link_grows_little_with_each_view() {
    let mut app = TestApp::small("moons");
    let mut set = ProblemSet::shipped(0);
    let mut problem = set.questions[0].clone();
    problem.text = "Why?".into();
    set.questions.clear();
    let mut lengths = Vec::new();
    for question in 0..11 {
        app.seek(90.0 * f64::from(question));
        app.edit(|experiment| experiment.sampler.steps = 10 + question as usize);
        problem.view = app.share().0;
        set.questions.push(problem.clone());
        lengths.push(set.to_link().len());
    }
    assert!(lengths[10] - lengths[0] < 10 * 100, "{lengths:?}");
    assert_eq!(ProblemSet::from_link(&set.to_link()).unwrap(), set);
}

#[test]
fn the_sets_links_and_drafts_of_a_release_open_whole() {
    let fixture = |name: &str| {
        std::fs::read_to_string(format!("{}/tests/fixtures/released/homework/{name}", env!("CARGO_MANIFEST_DIR")))
            .unwrap()
    };
    let mut app = TestApp::small("moons");
    app.host.homework.replace(Some(fixture("store.json")));
    app.revisit("moons");
    assert!(app.shows("Week 2") && app.shows("How?"), "it opens on the set that was being written");

    // Both lead to the draft that was kept.
    app.drop_file("set.homework.json", fixture("set.homework.json"));
    app.assert_shows("Because.");
    app.follow_link(fixture("set-link.txt").trim());
    app.assert_shows("Because.");
    let stored: serde_json::Value = serde_json::from_str(&fixture("store.json")).unwrap();
    let mut now = serde_json::to_value(kept(&mut app)).unwrap();
    for set in ["/drafts/0/set", "/written/0"] {
        now.pointer_mut(set).unwrap()["backstep_homework"] = 1.into();
    }
    assert!(now["drafts"] == stored["drafts"] && now["written"] == serde_json::json!([stored["written"]]));

    let page = hand_in(&mut app);
    app.drop_file("hand-in.html", page);
    app.wait(|app| app.settle().ready && app.shows("Pins that reproduce: 1 of 1."));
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
    (0..SHIPPED.len()).for_each(|index| ProblemSet::shipped(index).check().unwrap());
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

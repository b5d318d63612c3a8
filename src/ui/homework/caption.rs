//! The words under a pin, which tell its view from others.

use super::on_show::{OnShow, Subject};
use crate::diffusion::formula::Line;
use crate::ui::explore::subtitle;
use crate::ui::figure::numbers::count;
use crate::ui::lessons::text::title;
use crate::ui::lessons::{LESSONS, place_of};
use crate::ui::settings::sampler::SPACINGS;
use crate::ui::view::{FlowsPage, Tab};
use crate::ui::widgets::label_of;

pub fn caption(shown: OnShow) -> String {
    let OnShow { view, main, .. } = shown;
    let data = main.training.title();
    match view.tab {
        Tab::Explore => format!("{data} · {}", subtitle(main)),
        Tab::Objective => format!("{data} · Objective, {}", view.page),
        Tab::Flows => {
            let spacing = Some(main.choices.flows.spacing).filter(|_| view.flows == FlowsPage::Solvers);
            let spacing = spacing.map(|spacing| format!(" · {}", label_of(&SPACINGS, &spacing)));
            let pairs = main.training.experiment.coupling;
            format!("{data} · Flows, {} · {pairs} pairs{}", view.flows, spacing.unwrap_or_default())
        }
        Tab::Network => format!("{data} · Network"),
        Tab::Compare => of_comparison(shown),
        Tab::BreakIt => of_break_it(shown),
        Tab::Lessons => of_lesson(shown),
    }
}

fn of_comparison(shown: OnShow) -> String {
    let Some(comparison) = shown.comparison else { return "Compare".into() };
    let [first, second] = &comparison.names;
    let data = &comparison.pairing.experiments[0].data;
    let seeds = if comparison.pairing.three_seeds { " · three seeds" } else { "" };
    format!("{data} · Compare, {first} against {second} · step {}{seeds}", count(shown.compared_step().unwrap_or(0)))
}

fn of_break_it(shown: OnShow) -> String {
    let Some(slip) = shown.view.slip else {
        let changed = shown.view.lines.iter().filter(|(line, text)| **line == Line::AlphaBar || *text != line.usual());
        let lines = changed.map(|(line, text)| {
            format!(" · {}: {}", line.label(), if text.trim().is_empty() { "blank" } else { text.trim() })
        });
        return format!("Break it, own lines{}", String::from_iter(lines));
    };
    let when = if shown.view.predicting { ", before its outcome is shown" } else { "" };
    format!("Break it, {}{when}", slip.to_string().replace('-', " "))
}

fn of_lesson(shown: OnShow) -> String {
    let Some(place) = place_of(shown.view.lesson) else { return "Glossary".into() };
    let when = if shown.view.tried { "after" } else { "before" };
    let stage = shown.demo.filter(|_| shown.subject() == Subject::Stage).map(|demo| format!(" · {}", subtitle(demo)));
    format!("Lesson {}, {} · {when} Try it{}", place + 1, title(LESSONS[place].source), stage.unwrap_or_default())
}

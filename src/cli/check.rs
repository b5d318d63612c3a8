use clap::{ArgGroup, Args};
use serde_json::json;

use super::flags::{ScheduleFlags, formula};
use super::print_json;
use crate::diffusion::formula::{Line, TypedFormula, Verdict};
use crate::error::{Error, Result};

const LINES: [&str; 6] = ["beta", "alpha_bar", "noising", "target", "weight", "update"];

#[derive(Args)]
#[command(group(ArgGroup::new("formula").args(LINES).required(true).multiple(true)))]
pub struct Arguments {
    /// xₜ as a formula of x0 and eps
    #[arg(long, value_name = "TEXT", value_parser = formula(Line::Noising), allow_hyphen_values = true, group = "line")]
    noising: Option<TypedFormula>,
    /// What the network learns, as a formula of x, x0 and eps
    #[arg(long, value_name = "TEXT", value_parser = formula(Line::Target), allow_hyphen_values = true, group = "line")]
    target: Option<TypedFormula>,
    /// The weight on the squared error of ε
    #[arg(long, value_name = "TEXT", value_parser = formula(Line::Weight), allow_hyphen_values = true, group = "line")]
    weight: Option<TypedFormula>,
    /// The next x as a formula of x, the network's eps and x0, and fresh noise z
    #[arg(long, value_name = "TEXT", value_parser = formula(Line::Update), allow_hyphen_values = true, group = "line")]
    update: Option<TypedFormula>,
    /// Also list each term's coefficient at every t, beside the reference's
    #[arg(long)]
    coefficients: bool,
    #[command(flatten, next_help_heading = "The schedule, which is itself checked if no other formula is given")]
    schedule: ScheduleFlags,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let given = [
        (Line::Noising, arguments.noising),
        (Line::Target, arguments.target),
        (Line::Weight, arguments.weight),
        (Line::Update, arguments.update),
        (Line::Beta, arguments.schedule.beta),
        (Line::AlphaBar, arguments.schedule.alpha_bar),
    ];
    let (line, formula) =
        given.into_iter().find_map(|(line, formula)| Some((line, formula?))).expect("clap requires a formula");
    let experiment = arguments.schedule.for_table()?;
    if experiment.learns_schedule() {
        return Err(Error::Setting("a learned schedule belongs to a model, so a check cannot use one".into()));
    }
    let verdict = Verdict::of(line, formula, &experiment.build_schedule()?).map_err(|fault| fault.in_line(line))?;
    let mut report = json!({
        "line": line,
        "formula": formula,
        "matches": verdict.matches,
        "difference": verdict.difference,
        "verdict": verdict.words(),
    });
    if arguments.coefficients {
        report["coefficients"] = json!(verdict.curves);
    }
    print_json(&report)
}

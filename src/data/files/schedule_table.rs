//! A schedule from a table with the columns that `backstep schedule` prints.

use super::cell::Cell;
use super::records::Records;
use super::table_layout::Layout;
use super::table_text::TableText;
use super::{Outcome, columns};
use crate::diffusion::{MAX_BETA, MAX_TIMESTEPS, Schedule, without_total_loss};

/// The columns t, beta and alpha_bar, where the table has them.
fn read_columns(bytes: &[u8]) -> Outcome<[Option<Vec<f64>>; 3]> {
    let table = TableText::of(bytes)?;
    let layout = Layout::of(&table, &table.rows)?;
    let names = ["t", "beta", "alpha_bar"];
    let places = names.map(|name| columns::find(&layout.columns, name).ok());
    let mut found = places.map(|place| place.map(|_| Vec::new()));
    let mut rows = 0;
    for record in Records::new(&table.rows, layout.delimiter).skip(layout.start) {
        let record = record?;
        let cells = record.cells();
        if cells.is_empty() {
            continue;
        }
        rows += 1;
        if rows > MAX_TIMESTEPS + 1 {
            return Err(format!("it has more than the limit of {MAX_TIMESTEPS} steps"));
        }
        for ((place, values), name) in places.iter().zip(&mut found).zip(names) {
            let Some((place, values)) = place.zip(values.as_mut()) else { continue };
            let value = cells.get(place).and_then(|cell| Cell::new(cell).value());
            values.push(value.ok_or_else(|| format!("data row {rows} has no finite number for {name}"))?);
        }
    }
    Ok(found)
}

/// The first step at which these ᾱ fail to fall, from 1 toward 0.
fn first_rise(alpha_bars: &[f64], is_rise: fn(&f64, &f64) -> bool) -> Option<usize> {
    let befores = std::iter::once(&1.0).chain(alpha_bars);
    alpha_bars.iter().zip(befores).position(|(now, before)| is_rise(now, before)).map(|index| index + 1)
}

/// The log SNR of each step, and a note if it is not quite the table's. β is the more precise column, so it is the one
/// used if the two agree.
pub fn read_curve(bytes: &[u8]) -> Outcome<(Vec<f64>, Option<String>)> {
    let [times, mut betas, mut alpha_bars] = read_columns(bytes)?;
    // A row for the data itself says nothing.
    let starts_at =
        |values: &Option<Vec<f64>>, value: f64| values.as_ref().map(|values| values.first() == Some(&value));
    let first = usize::from(starts_at(&times, 0.0).or(starts_at(&alpha_bars, 1.0)) == Some(true));
    if let Some((t, found)) =
        (1_u32..).zip(times.iter().flatten().skip(first)).find(|(t, found)| f64::from(*t) != **found)
    {
        return Err(format!("t must count up from 1, but the row for step {t} has t = {found}"));
    }
    betas.iter_mut().chain(&mut alpha_bars).for_each(|values| drop(values.drain(..first)));
    let not_monotone = |t| Schedule::not_monotone(t).to_string();
    let given = alpha_bars.as_deref().unwrap_or_default();
    if let Some(t) = first_rise(given, f64::gt) {
        return Err(not_monotone(t));
    }
    let befores = std::iter::once(&1.0).chain(given);
    let implied =
        alpha_bars.is_some().then(|| given.iter().zip(befores).map(|(now, before)| 1.0 - now / before).collect());
    let mut betas: Vec<f64> = betas.or(implied).ok_or("it has no column named beta or alpha_bar")?;
    let note = betas.last_mut().filter(|beta| without_total_loss(**beta) < **beta).map(|beta| {
        *beta = MAX_BETA;
        format!("The schedule's last step would leave no signal, so its β is capped at the usual {MAX_BETA}.")
    });
    let given = &given[..given.len().saturating_sub(note.iter().len())];
    match (1..).zip(&betas).find(|(_, beta)| !(f64::MIN_POSITIVE..1.0).contains(*beta)) {
        Some((t, beta)) if *beta >= 1.0 => {
            return Err(format!("the schedule loses all its signal at step {t}; β is usually capped at {MAX_BETA}"));
        }
        Some((t, _)) => return Err(not_monotone(t)),
        None if !(2..=MAX_TIMESTEPS).contains(&betas.len()) => {
            return Err(format!("it must have from 2 to {MAX_TIMESTEPS} steps, not {}", betas.len()));
        }
        None => {}
    }
    let schedule = Schedule::of_betas(betas);
    // A spreadsheet may have rounded both.
    let differs = |&(t, given): &(usize, &f64)| (given - schedule.alpha_bar(t)).abs() > 1e-3 * given + 1e-6;
    match (1..).zip(given).find(differs) {
        Some((t, _)) if first_rise(given, f64::ge) == Some(t) => Err(not_monotone(t)),
        Some((t, _)) => {
            Err(format!("beta and alpha_bar disagree at step {t}; delete the column that you did not change"))
        }
        None => Ok((schedule.curve(schedule.timesteps()), note)),
    }
}

//! Dates, hours, priorities and colours, between the model's terms and Kanboard's.

use jiff::civil;
use jiff::tz::TimeZone;
use kanbridge_model::plan::Details;
use kanbridge_model::{Code, Error, Priority, Result, Time, When, quoted};

use super::client::{Client, rpc};
use super::wire::{Int, Names, Project};
use crate::Call;

/// Kanboard holds only moments, so one minute of the user's day stands for the whole of it.
#[derive(Clone, Copy)]
pub(super) struct DayMark(civil::Time);

pub(super) const START: DayMark = DayMark(civil::time(0, 0, 0, 0));
pub(super) const DUE: DayMark = DayMark(civil::time(23, 59, 0, 0));
/// Kanboard's priority is the place in this list.
const PRIORITIES: [Priority; 5] = [Priority::None, Priority::Low, Priority::Medium, Priority::High, Priority::Urgent];

impl DayMark {
    pub(super) fn read(self, seconds: Int, zone: impl FnOnce() -> Result<TimeZone>) -> Result<Option<When>> {
        // Zones differ by quarter hours, so most moments are the mark in none, and the zone need not be asked for.
        if !seconds.is_set() || seconds.0.rem_euclid(900) != i64::from(self.0.minute()) % 15 * 60 {
            return Ok(seconds.is_set().then(|| When::At(seconds.time())));
        }
        let local = zone()?.to_datetime(seconds.time().timestamp());
        Ok(Some(if local.time() == self.0 { When::Day(local.date()) } else { When::At(seconds.time()) }))
    }

    /// As Kanboard takes it: local, and to the minute. The empty text clears the date.
    pub(super) fn written(self, when: Option<When>, zone: impl FnOnce() -> Result<TimeZone>) -> Result<String> {
        let Some(when) = when else { return Ok(String::new()) };
        let zone = zone()?;
        let local = match when {
            When::Day(day) => day.to_datetime(self.0),
            When::At(at) => zone.to_datetime(at.timestamp()),
        };
        let Some(moment) = zone.to_timestamp(local).ok().map(Time::from).filter(|moment| moment.0 >= Time::MINUTE)
        else {
            return Err(unsupported(format!("Kanboard cannot hold the date {when}; give one after 1970")));
        };
        if matches!(when, When::At(at) if at != moment) {
            return Err(unsupported(format!(
                "Kanboard takes local times, and {when} is in the hour that repeats when the clocks go back; move it"
            )));
        }
        Ok(local.strftime("%Y-%m-%d %H:%M").to_string())
    }
}

pub(super) fn priority(number: Int) -> Priority {
    PRIORITIES[number.0.clamp(0, 4) as usize]
}

pub(super) fn estimate(hours: f64) -> Option<String> {
    let hours = (hours * 100.0).round() / 100.0;
    (hours > 0.0).then(|| format!("{hours}h"))
}

pub(super) fn hours(estimate: &str) -> Result<f64> {
    let (number, unit) = estimate.split_at(estimate.find(char::is_alphabetic).unwrap_or(estimate.len()));
    let in_an_hour = match unit.trim().to_lowercase().as_str() {
        "" | "h" | "hour" | "hours" => Some(1.0),
        "m" | "min" | "minutes" => Some(60.0),
        _ => None,
    };
    let number = number.trim().parse::<f64>().ok().filter(|number| (0.0..1e6).contains(number));
    number.zip(in_an_hour).map(|(number, in_an_hour)| number / in_an_hour).ok_or_else(|| {
        unsupported(format!("Kanboard holds time as hours, such as 8h or 90m, not {}", quoted(estimate)))
    })
}

pub(super) fn fit(details: &mut Details) -> Result<()> {
    for date in [&mut details.start, &mut details.due] {
        if let Some(Some(When::At(at))) = date {
            *at = at.plus(-at.0.rem_euclid(Time::MINUTE));
        }
    }
    // A colour's id is its English name in this form.
    details.color =
        details.color.take().map(|name| name.to_lowercase().replace([' ', '-'], "_").replace("gray", "grey"));
    if let Some(Some(text)) = &details.estimate {
        details.estimate = Some(estimate(hours(text)?));
    }
    if let Some(Some(points)) = details.points {
        if points.fract() != 0.0 {
            return Err(unsupported(format!("Kanboard holds only whole story points, not {points}")));
        }
        details.points = Some((points != 0.0).then_some(points));
    }
    Ok(())
}

/// The API takes any number, and the task's form would then reset one that the project does not offer.
pub(super) fn priority_number(client: &Client, project: Int, priority: Priority) -> Result<i64> {
    let number = PRIORITIES.iter().take_while(|lower| **lower != priority).count() as i64;
    if number > 0 {
        let project: Project = client.ask(Call::STEADY, rpc!("getProjectById", project_id: project))?;
        let (start, end) = (project.priority_start.0, project.priority_end.0);
        if !(start.min(end)..=start.max(end)).contains(&number) {
            return Err(unsupported(format!(
                "{priority} is Kanboard's priority {number}, and this project's go from {start} to {end}; choose \
                 another (low is 1, medium 2, high 3), or widen the range in the project's settings"
            )));
        }
    }
    Ok(number)
}

/// The API takes any text, and the task would then be drawn with no colour. A plugin may add to the list.
pub(super) fn check_color(client: &Client, color: &str) -> Result<()> {
    let known = client.ask::<Names>(Call::STEADY, rpc!("getColorList"))?.ids();
    if known.iter().any(|id| id == color) {
        return Ok(());
    }
    Err(Error::choose(&format!("Kanboard has no colour {}", quoted(color)), &known))
}

pub(super) fn unsupported(message: String) -> Error {
    Error::new(Code::Unsupported, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_local_and_the_last_minute_of_a_day_stands_for_the_day() {
        let berlin = || Ok(TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap());
        let written = |text: &str| DUE.written(text.parse().ok(), berlin);
        let read =
            |text: &str| DUE.read(Int(text.parse::<Time>().unwrap().0 / 1000), berlin).unwrap().unwrap().to_string();

        assert_eq!(written("2030-05-06").unwrap(), "2030-05-06 23:59");
        assert_eq!(written("2030-05-06T09:00:00Z").unwrap(), "2030-05-06 11:00");
        assert!(written("2030-10-27T01:30:00Z").is_err() && written("1969-01-01").is_err());
        assert_eq!(read("2030-05-06T21:59:00Z"), "2030-05-06");
        assert_eq!(read("2030-05-06T23:59:00Z"), "2030-05-06T23:59:00.000Z");
    }

    #[test]
    fn an_estimate_is_hours_or_is_refused() {
        for (text, held) in [("8", "8h"), ("1.5 H", "1.5h"), ("20m", "0.33h")] {
            assert_eq!(estimate(hours(text).unwrap()).unwrap(), held);
        }
        assert!(["2d", "soon", "-1h", "1h30m", "NaN"].iter().all(|text| hours(text).is_err()));
    }
}

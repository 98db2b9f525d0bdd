//! Dates as people and spreadsheets spell them. Whether the day or the month comes first is never guessed.

use jiff::civil::{self, Date, DateTime};
use jiff::fmt::strtime;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use kanbridge_model::advice::ORDER_DATES;
use kanbridge_model::search::fold;
use kanbridge_model::{Error, Result, Time, When, quoted};

const MONTHS: &str = "january february march april may june july august september october november december";
const FILLER: &str = "monday tuesday wednesday thursday friday saturday sunday of at t 年 月 日";
const LONGEST: usize = 80;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

pub(super) struct Dates {
    pub order: Option<DateOrder>,
    /// For times that name no offset.
    pub zone: TimeZone,
}

enum Day {
    Known(Date),
    /// `short` is a date like 24-01-31, whose year could be at either end.
    Numbers {
        year: i16,
        first: i16,
        second: i16,
        short: bool,
    },
}

impl DateOrder {
    /// The order in which alone this date exists, as 31/01/2030 does.
    pub(super) fn shown_by(text: &str) -> Option<Self> {
        match day(split(text).0)? {
            Day::Numbers { first: 13..=31, second: 1..=12, short: false, .. } => Some(Self::DayFirst),
            Day::Numbers { first: 1..=12, second: 13..=31, short: false, .. } => Some(Self::MonthFirst),
            _ => None,
        }
    }
}

impl Dates {
    /// `None` for empty text.
    pub(super) fn when(&self, text: &str) -> Result<Option<When>> {
        let text = text.trim();
        if text.is_empty() {
            return Ok(None);
        }
        let unreal =
            |how: &str| Error::invalid(format!("{} is not a real date{how}; write it as 2030-05-31", quoted(text)));
        let (local, offset) = match (text.parse::<Timestamp>(), text.parse().ok().or_else(|| serial(text))) {
            (Ok(at), _) => (Offset::UTC.to_datetime(at), Some(Offset::UTC)),
            (_, Some(local)) => (local, None),
            _ => {
                let (date, time) = split(text);
                let (date, (time, offset)) = day(date).zip(clock(time)).ok_or_else(|| unreal(""))?;
                (self.settle(date, text)?.map_err(unreal)?.to_datetime(time), offset)
            }
        };
        if !(1900..=2999).contains(&local.year()) {
            return Err(unreal(""));
        }
        // Spreadsheets write a bare day as its midnight.
        if offset.is_none() && local.time() == civil::Time::midnight() {
            return Ok(Some(When::Day(local.date())));
        }
        let zone = offset.map_or_else(|| self.zone.clone(), TimeZone::fixed);
        zone.to_timestamp(local).map(|at| Some(When::At(at.into()))).map_err(|_| unreal(""))
    }

    pub(super) fn time(&self, text: &str) -> Result<Option<Time>> {
        Ok(self.when(text)?.map(|when| when.begins(&self.zone)))
    }

    /// The inner error says how the numbers were read, when that gives no date.
    fn settle(&self, day: Day, text: &str) -> Result<Result<Date, &'static str>> {
        let (year, first, second, short) = match day {
            Day::Known(date) => return Ok(Ok(date)),
            Day::Numbers { year, first, second, short } => (year, first, second, short),
        };
        let (day_first, month_first) = (date(year, second, first), date(year, first, second));
        match (self.order, day_first, month_first) {
            (Some(DateOrder::DayFirst), ..) => Ok(day_first.ok_or(" with the day first, as the file is being read")),
            (Some(DateOrder::MonthFirst), ..) => {
                Ok(month_first.ok_or(" with the month first, as the file is being read"))
            }
            (None, None, None) => Ok(Err("")),
            (None, Some(one), Some(other)) if one == other && !short => Ok(Ok(one)),
            (None, Some(only), None) | (None, None, Some(only)) if !short => Ok(Ok(only)),
            _ => {
                let advice = format!("{ORDER_DATES}, or write dates as 2030-05-31");
                let message =
                    format!("{} does not show which number is the day and which the month; {advice}", quoted(text));
                Err(Error::invalid(message))
            }
        }
    }
}

/// Days since the end of 1899, as a cell shows them once it has lost its format. Small numbers are not dates.
fn serial(text: &str) -> Option<DateTime> {
    let days = text.replace(',', ".").parse::<f64>().ok().filter(|days| (20_000.0..80_000.0).contains(days))?;
    civil::datetime(1899, 12, 30, 0, 0, 0, 0)
        .checked_add(SignedDuration::from_secs((days * 86_400.0).round() as i64))
        .ok()
}

/// The date, and the time of day that follows it.
fn split(text: &str) -> (&str, &str) {
    let hour = text.find(':').map(|colon| text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    text.split_at(hour.unwrap_or(text.len()))
}

fn day(text: &str) -> Option<Day> {
    let (folded, mut month, mut numbers) = (fold(Some(text).filter(|text| text.len() <= LONGEST)?), None, Vec::new());
    for word in folded.split(' ') {
        let means = |name: &str| name == word || (word.len() >= 3 && name.starts_with(word));
        let digits = ["st", "nd", "rd", "th", "t"].iter().find_map(|end| word.strip_suffix(end)).unwrap_or(word);
        if let Ok(number) = digits.parse::<i16>() {
            numbers.push((number, digits.len()));
        } else if let (None, Some(place)) = (month, MONTHS.split(' ').position(means)) {
            month = i16::try_from(place + 1).ok();
        } else if !FILLER.split(' ').any(means) {
            return None;
        }
    }
    let full = |(year, digits): (i16, usize)| match digits {
        2 => Some(if year < 70 { 2000 + year } else { 1900 + year }),
        4 => Some(year),
        _ => None,
    };
    match (month, &numbers[..]) {
        (Some(month), &[(year, 4), (day, _)]) | (None, &[(year, 4), (month, _), (day, _)]) => {
            date(year, month, day).map(Day::Known)
        }
        (Some(month), &[(day, _), year]) => date(full(year)?, month, day).map(Day::Known),
        (None, &[(first, _), (second, _), year]) => {
            Some(Day::Numbers { year: full(year)?, first, second, short: year.1 == 2 && !text.contains(['/', '.']) })
        }
        _ => None,
    }
}

fn date(year: i16, month: i16, day: i16) -> Option<Date> {
    Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
}

fn clock(text: &str) -> Option<(civil::Time, Option<Offset>)> {
    let text = text.split_whitespace().collect::<String>().to_uppercase().replace(".M.", "M");
    if text.is_empty() {
        return Some((civil::Time::midnight(), None));
    }
    let utc = ["UTC", "GMT", "Z"].iter().find_map(|name| text.strip_suffix(name));
    let text = utc.map_or_else(|| text.clone(), |time| format!("{time}+0000"));
    let times = ["%H:%M", "%H:%M:%S%.f", "%I:%M%p", "%I:%M:%S%p"].into_iter();
    let mut formats = times.flat_map(|time| ["", "%z", "%:z"].map(|offset| format!("{time}{offset}")));
    let parsed = formats.find_map(|format| strtime::parse(format, &text).ok())?;
    Some((parsed.to_time().ok()?, parsed.offset()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(order: Option<DateOrder>, text: &str) -> Result<String> {
        let dates = Dates { order, zone: TimeZone::fixed(jiff::tz::offset(1)) };
        dates.when(text).map(|when| when.unwrap().to_string())
    }

    #[test]
    fn every_spelling_of_a_day_is_that_day() {
        let spellings = "2024-01-31|2024/1/31|20240131|31/01/2024|1/31/24|31.01.2024|31 Jan 2024|31-JAN-24|45322|\
            Wednesday, January 31st, 2024|2024年1月31日|1/31/2024 0:00|2024-01-31 00:00:00|３１/１/２０２４";
        for text in spellings.split('|') {
            assert_eq!(read(None, text).as_deref(), Ok("2024-01-31"), "{text}");
        }
    }

    #[test]
    fn a_time_is_local_unless_it_names_its_offset() {
        let spellings = "2024-01-31 15:45|31/Jan/24 3:45 PM|1/31/2024 3:45:00\u{202f}p.m.|45322.65625|\
            2024-01-31T14:45:00Z|Wed, 31 Jan 2024 14:45:00 GMT|31.01.2024 20:15 +05:30|2024-01-31 14:45:00 UTC";
        for text in spellings.split('|') {
            assert_eq!(read(None, text).as_deref(), Ok("2024-01-31T14:45:00.000Z"), "{text}");
        }
    }

    #[test]
    fn an_ambiguous_date_needs_its_order() {
        for text in ["01/02/2024", "1.2.24", "24-01-31"] {
            assert!(read(None, text).unwrap_err().message.contains("--dates day-first"), "{text}");
        }
        assert_eq!(read(Some(DateOrder::DayFirst), "01/02/2024").unwrap(), "2024-02-01");
        assert_eq!(read(Some(DateOrder::MonthFirst), "01/02/2024").unwrap(), "2024-01-02");
        assert_eq!(read(None, "02/02/2024").unwrap(), "2024-02-02");
    }

    #[test]
    fn what_is_no_date_is_refused() {
        for text in ["2024-02-30", "31/31/2024", "soon", "12", "Jan 2024", "31 Jan", "2024-01-31 25:00", "0001-01-01"] {
            assert!(read(None, text).unwrap_err().message.contains("not a real date"), "{text}");
        }
    }
}

//! Reads a group's log: lines copied from the console, or records in JSON or YAML.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};
use serde_json::Value;

use crate::input::{Date, plain, quoted, timeline, yaml};
use crate::model::time::MINUTE;
use crate::model::{Millis, Status};

/// The limit on YAML values: enough for a million records.
const MOST_VALUES: usize = 5_000_000;

pub(crate) struct Log {
    /// The earliest first.
    pub lines: Vec<Line>,
    pub not_understood: usize,
}

pub(crate) struct Line {
    /// From the earliest line.
    pub at: Millis,
    /// Its date and time, as the log has them.
    pub written: String,
    pub date: Date,
    pub vm: String,
    pub message: Message,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Message {
    /// `None` is a status that is not simulated, such as PREPARING_RESOURCES.
    Moved {
        from: Option<Status>,
        to: Option<Status>,
    },
    Unhealthy,
    Healthy,
}

impl Log {
    /// Each VM's lines, without repeats, in the order in which they happened.
    pub fn by_vm(&self) -> BTreeMap<&str, Vec<&Line>> {
        let mut by_vm: BTreeMap<&str, Vec<&Line>> = BTreeMap::new();
        // Pieces of a log that are pasted together may overlap.
        let mut seen = BTreeSet::new();
        for line in self.lines.iter().filter(|line| seen.insert((line.at, &line.vm, line.message)))
        {
            by_vm.entry(&line.vm).or_default().push(line);
        }
        by_vm.values_mut().for_each(|lines| chain(lines));
        by_vm
    }
}

/// A VM that the log never shows moving was running all along.
pub(crate) fn first_status(lines: &[&Line]) -> Option<Status> {
    let left = |line: &&Line| match line.message {
        Message::Moved { from, .. } => Some(from),
        _ => None,
    };
    lines.iter().find_map(left).unwrap_or(Some(Status::RunningActual))
}

/// Among one VM's lines of one second, brings forward the first that can follow its status.
fn chain(lines: &mut [&Line]) {
    let mut status = first_status(lines);
    for instant in lines.chunk_by_mut(|a, b| a.at == b.at) {
        for done in 0..instant.len() {
            let fits = |line: &&Line| match line.message {
                Message::Moved { from, .. } => from == status,
                _ => true,
            };
            let next = done + instant[done..].iter().position(fits).unwrap_or(0);
            instant[done..=next].rotate_right(1);
            if let Message::Moved { to, .. } = instant[done].message {
                status = to;
            }
        }
    }
}

/// Errors are whole messages, which call the text `name`. `or_else` is what else the command takes.
pub(crate) fn read(name: &str, text: &str, or_else: Option<&str>) -> Result<Log, String> {
    let text = &plain(text);
    let or_else = or_else.map(|other| format!(", or {other}")).unwrap_or_default();
    if text.trim().is_empty() {
        return Err(format!("{name} is empty; expected the group's log{or_else}"));
    }
    let entries = match documents(name, text)? {
        Some(documents) => documents.iter().flat_map(records).map(of_record).collect(),
        None => of_console(text),
    };
    let all = entries.len();
    let mut lines: Vec<Line> = entries.into_iter().flatten().collect();
    if lines.is_empty() {
        return Err(format!(
            "{name}: none of its {all} lines was understood. Expected the group's log, with lines like\n  \
             04.03.2026 09:00:15  web-2 13s CLOSING_TRAFFIC -> STOPPING_INSTANCE\n\
             or JSON or YAML records of `timestamp` and `message`{or_else}"
        ));
    }
    let dates: Vec<Date> = lines.iter().map(|line| line.date).collect();
    let times = timeline(&dates).map_err(|(index, problem)| {
        format!("{name}: the time {} {problem}", quoted(&lines[index].written))
    })?;
    let lacks_seconds = |line: &Line| line.written.matches(':').count() == 1;
    if lines.iter().all(lacks_seconds) && times.iter().all(|time| time % MINUTE == 0) {
        return Err(format!(
            "{name}: its times have no seconds, as in {}, and most stages take under a minute. A \
             spreadsheet may have cut them off; save them as hh:mm:ss",
            quoted(&lines[0].written)
        ));
    }
    lines.iter_mut().zip(times).for_each(|(line, at)| line.at = at);
    if lines.first().map(|line| line.at) > lines.last().map(|line| line.at) {
        lines.reverse();
    }
    lines.sort_by_key(|line| line.at);
    Ok(Log { not_understood: all - lines.len(), lines })
}

/// `None` if the text is neither JSON nor YAML records.
fn documents(name: &str, text: &str) -> Result<Option<Vec<Value>>, String> {
    let opens_json = text.trim_start().starts_with(['[', '{']) && text.contains("\"message\"");
    if opens_json || text.contains("\"message\":") {
        let values = serde_json::Deserializer::from_str(text).into_iter().collect::<Result<_, _>>();
        return values.map(Some).map_err(|error| format!("{name}: not valid JSON: {error}"));
    }
    let is_yaml = text.contains("message:") && text.contains("timestamp:");
    let documents = is_yaml.then(|| yaml::documents(text, MOST_VALUES)).transpose();
    documents.map_err(|refusal| {
        format!("{name}:{}: {}", refusal.place.map_or(1, yaml::Place::line), refusal.problem)
    })
}

/// The records of a list, or of a page of the REST API.
fn records(document: &Value) -> Vec<&Value> {
    match document {
        Value::Array(items) => items.iter().flat_map(records).collect(),
        Value::Object(fields)
            if !fields.contains_key("message") && fields.values().any(Value::is_array) =>
        {
            fields.values().filter(|field| field.is_array()).flat_map(records).collect()
        }
        record => vec![record],
    }
}

fn of_record(record: &Value) -> Option<Line> {
    let (_, vm, message) = message(record["message"].as_str()?)?;
    entry(record["timestamp"].as_str()?, vm, message)
}

/// A browser may put each time on a line of its own, above its message.
fn of_console(text: &str) -> Vec<Option<Line>> {
    let mut entries = Vec::new();
    let mut above = None;
    for line in text.lines().filter(|line| line.contains(char::is_alphanumeric)) {
        if Date::parse(line.trim()).is_some() {
            entries.extend(above.replace(line).map(|_| None));
            continue;
        }
        let above = above.take();
        entries.push(message(line).and_then(|(before, vm, message)| {
            entry(above.filter(|_| before.is_empty()).unwrap_or(before), vm, message)
        }));
    }
    entries
}

/// Its `at` is set once all the dates are known.
fn entry(time: &str, vm: &str, message: Message) -> Option<Line> {
    let written = time.trim_matches(|c: char| !c.is_alphanumeric());
    let (date, vm) = (Date::parse(written)?, vm.to_lowercase());
    Some(Line { at: 0, written: written.to_owned(), date, vm, message })
}

fn is_gap(c: char) -> bool {
    c.is_whitespace() || ",;|\"".contains(c)
}

/// What comes before the last word, and that word.
fn last_word(text: &str) -> (&str, &str) {
    let text = text.trim_end_matches(is_gap);
    let (before, word) = text.rsplit_once(is_gap).unwrap_or(("", text));
    (before.trim_end_matches(is_gap), word)
}

/// What comes before the message, the VM that it is about, and what it says.
fn message(line: &str) -> Option<(&str, &str, Message)> {
    let verdict = |words, message| line.split_once(words).map(|(before, _)| (before, message));
    let (before, message) = verdict(" is unhealthy", Message::Unhealthy)
        .or_else(|| verdict(" is healthy", Message::Healthy))
        .or_else(|| transition(line))?;
    let (before, vm) = last_word(before);
    is_name(vm).then_some((before, vm, message))
}

/// Stray markup would change a VM's name or status, and silently spoil the samples.
fn is_name(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "._-".contains(c))
}

fn transition(line: &str) -> Option<(&str, Message)> {
    let (left, right) = line.split_once("->").or_else(|| line.split_once('\u{2192}'))?;
    let (left, from) = last_word(left);
    let to = right.split(is_gap).find(|word| !word.is_empty())?.trim_end_matches('.');
    let [from, to] = (is_name(from) && is_name(to)).then(|| [from, to].map(status))?;
    // The printed duration is cut down to one unit, so it is of no use.
    let before = match last_word(left) {
        (before, word) if crate::input::duration(word).is_ok() => before,
        _ => left,
    };
    from.or(to).map(|_| (before, Message::Moved { from, to }))
}

fn status(word: &str) -> Option<Status> {
    Status::deserialize(StrDeserializer::<Error>::new(&word.to_uppercase())).ok()
}

//! The guesses of a scenario: the ranges that it writes, and the defaults that it relies on.

use std::cmp::Ordering;

use sha2::{Digest, Sha256};

use super::{Context, load};
use crate::input;
use crate::model::time::seconds;
use crate::model::{Between, Config, Event, EventKind, Guess, Guesses, Place, Trigger, Victims};
use crate::scenario::defaults::{COLD_CAPACITY, RETRIES, default_timings};
use crate::scenario::overrides::as_step;
use crate::scenario::range::{self, Guessable};
use crate::scenario::tree::{Node, Value};
use crate::scenario::{ScenarioError, listed, read_share};

/// A guess under its key in full.
type Found = (String, Guessable, Between);

pub(super) fn of(config: &Config, context: &Context) -> Result<Guesses, ScenarioError> {
    let mut found = Vec::new();
    for section in ["events", "timings", "application", "load"] {
        context.tree.find(section).map_or(Ok(()), |node| collect(section, node, &mut found))?;
    }
    found.extend(defaults(config, context));
    found.retain(|(.., range)| range.least < range.most);
    check_order(config, &found, context)?;
    let items = Vec::from_iter(config.events.chunk_by(|a, b| a.item == b.item).map(|it| &it[0]));
    let mut guesses: Vec<Guess> = Vec::new();
    for one in &found {
        let guess = match event_of(&one.0, &items) {
            Some((event, rest)) => of_event(one, event, rest, &items, &found),
            None => guess(one, one.0.clone(), one.1.words.to_owned(), &one.0, Vec::new()),
        };
        if guesses.iter().all(|other| other.key != guess.key) {
            guesses.push(guess);
        }
    }
    // Neither the order of a file's keys nor writing a default out makes another config.
    let rank = |it: &Guess| range::GUESSABLE.iter().position(|known| known.0 == it.place.name);
    guesses.sort_by_key(|it| (it.place.events.is_empty(), it.place.events.clone(), rank(it)));
    Ok(guesses.into())
}

fn collect(key: &str, node: &Node, found: &mut Vec<Found>) -> Result<(), ScenarioError> {
    if range::is_range(node) {
        let (guessable, range) = range::read(key, node)?;
        found.push((key.to_owned(), guessable, range));
    } else if let Value::List(items) = &node.value {
        for (index, item) in items.iter().enumerate() {
            collect(&format!("{key}.{index}"), item, found)?;
        }
    } else {
        for entry in node.entries() {
            collect(&format!("{key}.{}", entry.key.to_ascii_lowercase()), &entry.node, found)?;
        }
    }
    Ok(())
}

/// Every default timing is among them, used or not, so that no setting changes the guesses.
fn defaults(config: &Config, context: &Context) -> Vec<Found> {
    let is_left_out = |key: &str| context.tree.find(key).is_none();
    let between = |[least, usual, most]: [f64; 3]| Between { least, usual, most };
    let mut all = Vec::new();
    let timings = default_timings(config.group.kind);
    for timing in timings.iter().filter(|it| is_left_out(&format!("timings.{}", it.name))) {
        let parameter = if timing.sigma.is_some() { ".lognormal.median" } else { "" };
        let range = [timing.plausible[0], timing.median, timing.plausible[1]].map(seconds);
        all.push((format!("timings.{}{parameter}", timing.name), between(range)));
    }
    if let Some([least, most]) = COLD_CAPACITY.plausible
        && config.costly_warmup().is_some()
        && is_left_out(COLD_CAPACITY.key)
    {
        let share = |text| read_share(text).expect("the default is a share");
        let range = [least, COLD_CAPACITY.written, most].map(share);
        all.push((COLD_CAPACITY.key.to_owned(), between(range)));
    }
    if let Some(load) = config.load.as_ref().filter(|load| load.queueing.is_some())
        && is_left_out("load.client_timeout")
    {
        let range = load::default_timeouts(load.latency, context).map(seconds);
        all.push(("load.client_timeout".to_owned(), between(range)));
        all.extend(is_left_out("load.retries").then(|| ("load.retries".to_owned(), RETRIES)));
    }
    let known = |(key, range): (String, _)| Some((key.clone(), range::guessable(&key)?, range));
    all.into_iter().filter_map(known).collect()
}

/// Values that must be in order must be so in every run.
fn check_order(config: &Config, found: &[Found], context: &Context) -> Result<(), ScenarioError> {
    let uniform = found.iter().filter_map(|it| Some(it.0.split_once(".uniform.")?.0));
    let mut pairs =
        Vec::from_iter(uniform.map(|key| {
            (format!("{key}.uniform.min"), format!("{key}.uniform.max"), Ordering::Equal)
        }));
    if let Some(load) = config.load.as_ref().filter(|load| load.broker.is_none()) {
        let (key, least) = match load.queueing {
            Some(_) => ("load.client_timeout", Ordering::Greater),
            None => ("load.overload_latency", Ordering::Equal),
        };
        pairs.push(("load.latency".to_owned(), key.to_owned(), least));
    }
    let ends = |key: &str| match (found.iter().find(|it| it.0 == key), context.tree.find(key)) {
        (Some((.., range)), _) => Some([range.least, range.most]),
        (None, Some(Node { value: Value::Text(text), .. })) => {
            input::duration(text.trim()).ok().map(|time| [seconds(time); 2])
        }
        (None, Some(node)) => range::read(key, node).ok().map(|(_, it)| [it.usual; 2]),
        (None, None) => config.load.as_ref().map(|load| [seconds(load.latency); 2]),
    };
    for (lower, upper, least) in pairs {
        if let (Some([_, below]), Some([above, _])) = (ends(&lower), ends(&upper))
            && above.total_cmp(&below) < least
        {
            let message = format!(
                "{lower} could be drawn as long as {upper}, or longer; expected ranges that do not \
                 overlap"
            );
            return Err(context.clash(&[&upper, &lower], message));
        }
    }
    Ok(())
}

/// The event that a key is in, and the rest of the key.
fn event_of<'a>(key: &'a str, items: &[&'a Event]) -> Option<(&'a Event, &'a str)> {
    let (number, rest) = key.strip_prefix("events.")?.split_once('.')?;
    Some((items.iter().find(|event| Ok(event.item) == number.parse())?, rest))
}

/// Events that have one name have one draw. Any other's goes by its kind and its place among its
/// like, as its faults do.
fn of_event(one: &Found, event: &Event, rest: &str, items: &[&Event], all: &[Found]) -> Guess {
    let name = |event: &Event| event.label.name.as_deref().map(as_step);
    let words = match (one.1.name, &event.trigger) {
        ("events.factor", Trigger::Hazard(_)) => "the rate at which {}",
        _ => one.1.words,
    };
    let is_brief =
        event.kind.fault().is_some_and(|it| it.lasts.is_some()) && words.starts_with("how often");
    let what = words.replace("{}", &(clause(event) + if is_brief { " for a while" } else { "" }));
    let namesakes = items.iter().filter(|other| name(other) == name(event));
    let agrees = |other: &&Event| {
        let key = format!("events.{}.{rest}", other.item);
        all.iter().any(|it| it.0 == key && it.2 == one.2)
    };
    let Some(name) = name(event) else {
        let is_earlier = |other: &&&Event| {
            other.kind.event_type() == event.kind.event_type()
                && (**other, other.item) < (event, event.item)
        };
        let identity =
            format!("{} {} {rest}", event.kind.name(), namesakes.filter(is_earlier).count());
        return guess(one, one.0.clone(), what, &identity, vec![event.item]);
    };
    let sharing = Vec::from_iter(namesakes.clone().filter(|it| agrees(it)).map(|it| it.item));
    let is_by_name = is_step(&name) && sharing.len() == namesakes.count();
    let step = if is_by_name { name.clone() } else { sharing[0].to_string() };
    guess(one, format!("events.{step}.{rest}"), what, &format!("events.{name}.{rest}"), sharing)
}

/// Whether `--set` can take a name in place of a number.
fn is_step(name: &str) -> bool {
    name.starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
}

fn guess(one: &Found, key: String, what: String, identity: &str, events: Vec<usize>) -> Guess {
    let (_, Guessable { name, nth, unit, .. }, range) = *one;
    // Six bytes, since many readers of JSON keep no more digits.
    let stream = Sha256::digest(identity)[..6].iter().fold(0, |sum, &it| sum << 8 | u64::from(it));
    Guess { key, what, unit, range, stream, place: Place { events, name, nth } }
}

/// What an event does: `a VM crashes`.
fn clause(event: &Event) -> String {
    let (_, does) = listed::words(event);
    let EventKind::Fault(fault) = &event.kind else { return does.to_owned() };
    match fault.victims {
        Victims::All if !event.trigger.acts_on_each_vm() => format!("the group {does}"),
        Victims::All | Victims::Count(1) => format!("a VM {does}"),
        _ => format!("part of the group {does}"),
    }
}

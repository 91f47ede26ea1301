//! The values that are one word out of a few.

use schemars::{Schema, json_schema};

use super::field::{Form, ValueError};
use crate::model::facts::Tie;
use crate::model::{
    Affects, BalancerKind, Cure, GroupKind, Healing, HealingAction, Locality, ScaleScope, Sees,
    Start, Strategy, UpdateAction,
};
use crate::scenario::keys::nearest;

pub(crate) trait Word: Copy + PartialEq + 'static {
    const WORDS: &[(&str, Self)];

    fn word(self) -> &'static str {
        Self::WORDS.iter().find(|(_, value)| *value == self).map_or("", |(word, _)| word)
    }
}

impl<W: Word> Form for W {
    type Value = W;

    fn read(text: &str) -> Result<W, ValueError> {
        let plain = |word: &str| word.to_ascii_lowercase().replace(['-', ' '], "_");
        let typed = plain(text);
        if let Some(&(_, value)) = W::WORDS.iter().find(|(word, _)| plain(word) == typed) {
            return Ok(value);
        }
        Err(match nearest(&typed, W::WORDS.iter().map(|(word, _)| *word)) {
            Some(word) => {
                ValueError::Unreadable(format!("is not allowed (did you mean `{word}`?)"))
            }
            None => "is not allowed".into(),
        })
    }

    fn allowed() -> String {
        let words: Vec<_> = W::WORDS.iter().map(|(word, _)| *word).collect();
        format!("{}{}", if words.len() > 1 { "one of " } else { "" }, words.join(", "))
    }

    /// Editors complete from the list, and the pattern lets other spellings pass.
    fn schema() -> Schema {
        let either = |c: char| match c {
            '-' | '_' => "[-_ ]".to_owned(),
            _ => format!("[{c}{}]", c.to_ascii_uppercase()),
        };
        let words: Vec<_> = W::WORDS.iter().map(|(word, _)| *word).collect();
        let patterns: Vec<String> =
            words.iter().map(|word| word.chars().map(either).collect()).collect();
        let pattern = format!("^({})$", patterns.join("|"));
        json_schema!({ "anyOf": [{ "enum": words }, { "type": "string", "pattern": pattern }] })
    }
}

macro_rules! words {
    ($($name:ident { $($word:literal => $variant:ident),* })*) => {$(
        impl Word for $name {
            const WORDS: &[(&str, Self)] = &[$(($word, Self::$variant)),*];
        }
    )*};
}

words! {
    Start { "fresh" => Fresh, "steady" => Steady }
    GroupKind { "instances" => Instances, "nodes" => Nodes }
    Healing { "race" => Race, "restart-first" => RestartFirst }
    HealingAction { "restart" => Restart, "recreate" => Recreate, "none" => None }
    Strategy { "proactive" => Proactive, "opportunistic" => Opportunistic }
    BalancerKind { "network" => Network, "application" => Application }
    Locality { "none" => None, "zone" => Zone, "strict" => Strict }
    ScaleScope { "zonal" => Zonal, "regional" => Regional }
    UpdateAction { "restart" => Restart, "recreate" => Recreate }
    Cure { "restart" => Restart, "recreate" => Recreate, "nothing" => Nothing }
    Sees { "application" => Application, "port" => Port, "host" => Host }
    Affects { "preemptible" => Preemptible, "all" => All }
    Tie {
        "file_store" => FileStore, "reserved_pool" => ReservedPool, "boot_disk" => BootDisk,
        "zone_variables" => ZoneVariables, "index_variables" => IndexVariables,
        "spread_placement" => SpreadPlacement
    }
}

/// For the words that the model has no type for.
macro_rules! enums {
    ($($name:ident { $($word:literal => $variant:ident),* })*) => {$(
        #[derive(Clone, Copy, PartialEq)]
        pub(crate) enum $name { $($variant),* }

        words! { $name { $($word => $variant),* } }
    )*};
}

enums! {
    Guessing { "drawn" => Drawn, "fixed" => Fixed }
    RuleType { "utilization" => Utilization, "workload" => Workload }
    MetricType { "gauge" => Gauge, "counter" => Counter }
    AllVms { "all" => All }
    HazardPreset { "google-2019" => Google2019 }
    Kind {
        "crash" => Crash, "error" => Error, "stop" => Stop, "preempt" => Preempt, "hang" => Hang,
        "exit" => Exit, "slow" => Slow, "flaky" => Flaky, "http_errors" => HttpErrors,
        "resize" => Resize, "update" => Update,
        "no_capacity" => NoCapacity, "zone_outage" => ZoneOutage, "pause" => Pause,
        "spike" => Spike, "replay" => Replay, "typical" => Typical
    }
}

//! The names of keys: their full form, and what was meant by one that does not exist.

use std::sync::LazyLock;

use serde_json::Value;

use super::format;
use crate::input::quoted;

/// Every key of the format, the shallowest first, with `0` for an item of a list.
pub(super) static ALL: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut keys = Vec::new();
    collect(&format::schema_without_ranges(), "", &mut keys);
    keys.sort_by_key(|key| key.matches('.').count());
    keys
});

fn collect(schema: &Value, prefix: &str, keys: &mut Vec<String>) {
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        keys.push(format!("{prefix}{name}"));
        collect(property, &format!("{prefix}{name}."), keys);
    }
    for choice in schema["anyOf"].as_array().into_iter().flatten() {
        collect(choice, prefix, keys);
    }
    if let Some(item) = schema.get("items") {
        collect(item, &format!("{prefix}0."), keys);
    }
}

/// A key in full: `Max_Expansion` is `group.max_expansion` and `events[0].at` is `events.0.at`.
pub(crate) fn canonical_key(typed: &str) -> String {
    let key = typed.trim().to_ascii_lowercase().replace('[', ".").replace(']', "");
    let first = key.split('.').next().unwrap_or_default();
    if ALL.iter().any(|known| known == first) { key } else { format!("group.{key}") }
}

/// A key as results name it: in full, but without `group.`.
pub(crate) fn short_key(typed: &str) -> String {
    let key = canonical_key(typed);
    key.strip_prefix("group.").unwrap_or(&key).to_owned()
}

/// The service's sections, which a scenario flattens into `group`, and the keys that stand for each.
const SERVICE_SECTIONS: [(&str, &str); 6] = [
    ("scale_policy", "`group.size` or `group.auto_scale`"),
    ("deploy_policy", "its keys directly in `group`"),
    ("allocation_policy", "`group.zones`"),
    ("scheduling_policy", "`group.preemptible`"),
    ("health_checks_spec", "`group.health_check`"),
    ("load_balancer_spec", "`group.balancer`"),
];

/// The message for a key that is not among those `known` in its section.
pub(super) fn unknown(section: &str, key: &str, known: &[&str]) -> String {
    let place =
        if section.is_empty() { "at the top level".to_owned() } else { format!("in {section}") };
    let ending_in =
        |name: &str| ALL.iter().find(|path| last_step(path) == name).map(String::as_str);

    let related = known.iter().copied().find(|name| {
        name.split('_').any(|word| word == key) || (key, *name) == ("duration", "lasts")
    });
    let meant = related.or_else(|| ending_in(key)).or_else(|| {
        let name =
            nearest(key, known.iter().copied().chain(ALL.iter().map(|path| last_step(path))))?;
        if known.contains(&name) { Some(name) } else { ending_in(name) }
    });
    let pasted = SERVICE_SECTIONS.iter().find(|(name, _)| *name == key);
    let hint = match (pasted, meant) {
        _ if key.contains(':') => " Put a space after the colon.".to_owned(),
        (Some((_, ours)), _) => format!(" That is the service's name; a scenario has {ours}."),
        (None, Some(meant)) => format!(" Did you mean `{meant}`?"),
        (None, None) => String::new(),
    };
    format!("unknown key {} {place}.{hint} Allowed here: {}", quoted(key), known.join(", "))
}

fn last_step(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

/// The candidate that a word is most likely a typo for.
pub(super) fn nearest<'a>(
    word: &str,
    candidates: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    let word: String = word.chars().take(64).collect();
    let scored = candidates.map(|candidate| (strsim::jaro_winkler(&word, candidate), candidate));
    let close = scored.filter(|(likeness, _)| *likeness > 0.8);
    close.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, candidate)| candidate)
}

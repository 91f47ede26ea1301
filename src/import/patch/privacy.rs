//! Which lines of a user's file a diff may show. Any text in it may be a password.

use std::sync::LazyLock;

use regex_lite::{Captures, Match, Regex};

/// A key, and its value unless that is a collection.
static PAIR: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"([\w.-]+)["']?\s*[=:]\s*(?:&[\w-]+\s+)?("(?:[^"\\]|\\.)*"|'[^']*'|[^\s,=\[\]{}]+)?"#)
});
/// A key, and the items of its list.
static LIST: LazyLock<Regex> = LazyLock::new(|| regex(r#"([\w-]+)["']?\s*[=:]\s*\[([^\[\]{]*)"#));
/// Values that tell nothing: small numbers, durations, zones, the service's words and references.
static TRIVIAL: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?ix)^(?: ["']? (?: \d{1,3} | (?:\d{1,5}(?:ms|s|m|h))+ | true | false | null
            | [a-z]{2}(?:-central)?\d-[a-z] | proactive | opportunistic | zonal | regional ) ["']? \)*
          | (?:"\$\{)? (?:var|local|each|count|module|data|yandex_\w+) \. [\w.*-]+ (?:\}")? \)*
          | \*[\w-]+
          | \(* (?: try | lookup | coalesce | element | slice | concat | setunion | length | min | max
            | ceil | floor | to[a-z]+ | merge | optional | object | list | map | set ) \( .* )$"#,
    )
});
/// Keys whose values are settings of a group, or show in its results.
static PUBLIC: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i)^(?:name|type|port|path|size|platform_?id|strategy|interval|timeout|zone_?id|.*duration|.*action)$",
    )
});
static SECRET_WORD: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"passw|secret|token|credential|парол|секрет|токен|ключ|(?:\b|_)(?:pass|pwd?|pin|key)s?\b\W{0,2}[=:]\s*[^=\s]|://\S*@",
    )
});
/// A long word of letters and digits.
static RANDOM_WORD: LazyLock<Regex> = LazyLock::new(|| regex(r"[A-Za-z0-9+=]{12,}"));
static QUOTED: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"("(?:[^"\\]|\\.)*"|'[^']*')(\s*[=:])?"#));
/// Brackets alone, or the opening of a block.
static STRUCTURE: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"^(?:[\s()\[\]{},-]*|[a-z_]+(?:\s+"[\w-]+")*\s*\{\s*\}?)$"#));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("it is valid")
}

#[derive(Default)]
pub(super) struct Privacy {
    /// The values of the variables that are marked as sensitive.
    pub secrets: Vec<String>,
}

impl Privacy {
    /// A line that must change is shown unless something speaks against it.
    pub fn may_change(&self, line: &str) -> bool {
        let (code, comment) = split(line);
        let is_harmless = |pair: Captures| match pair.get(2) {
            Some(value) => PUBLIC.is_match(&pair[1]) || TRIVIAL.is_match(value.as_str()),
            None => true,
        };
        let is_random = |word: Match| word.as_str().contains(|c: char| c.is_ascii_digit());
        let is_marked = |secret: &String| secret.len() > 3 && line.contains(secret);
        let sounds_secret = |text: &str| SECRET_WORD.is_match(&text.to_lowercase());
        let lists_text = |list: Captures| !list[1].contains("zone") && has_text(&list[2]);
        let gives_secret = sounds_secret(&code.replace("each.key", "")) && has_text(code);
        PAIR.captures_iter(code).all(is_harmless)
            && !LIST.captures_iter(code).any(lists_text)
            && !RANDOM_WORD.find_iter(line).any(is_random)
            && !self.secrets.iter().any(is_marked)
            && !sounds_secret(comment)
            && !gives_secret
    }

    /// A line of context is shown only if it is plainly harmless.
    pub fn may_surround(&self, line: &str) -> bool {
        let (code, comment) = split(line);
        let code = code.trim().trim_start_matches("- ").trim_end_matches(',');
        let is_prose = comment
            .chars()
            .all(|c| c.is_alphabetic() || c.is_whitespace() || "#/,.-()".contains(c));
        let begins_with_key = PAIR.find(code).is_some_and(|it| it.start() <= 1);
        let is_setting = begins_with_key
            && !SECRET_WORD.is_match(&code.to_lowercase())
            && !has_text(&PAIR.replace(code, |pair: &Captures| match pair.get(2) {
                Some(value) if !value.as_str().starts_with(['"', '\'']) => {
                    value.as_str().to_owned()
                }
                _ => String::new(),
            }));
        let is_zone = code.contains("central") && TRIVIAL.is_match(code);
        self.may_change(line) && is_prose && (STRUCTURE.is_match(code) || is_setting || is_zone)
    }
}

/// Whether it has text in quotes that is neither a key nor trivial.
fn has_text(code: &str) -> bool {
    QUOTED.captures_iter(code).any(|it| it.get(2).is_none() && !TRIVIAL.is_match(&it[1]))
}

/// The code of a line, and its comment.
fn split(line: &str) -> (&str, &str) {
    let is_outside_quotes = |at: &usize| line[..*at].matches('"').count().is_multiple_of(2);
    let opens = |at: &usize| {
        let is_in_word = line[..*at].ends_with(|c: char| c.is_alphabetic() || c == ':');
        !is_in_word && ["#", "//", "/*"].iter().any(|mark| line[*at..].starts_with(mark))
    };
    let start = line.char_indices().map(|(at, _)| at).filter(opens).find(is_outside_quotes);
    line.split_at(start.unwrap_or(line.len()))
}

#[cfg(test)]
mod tests {
    use super::Privacy;

    #[test]
    fn only_harmless_lines_are_shown() {
        let privacy = Privacy { secrets: vec!["marked".to_owned()] };
        for (line, may_change, may_surround) in [
            ("  max_unavailable = var.limits.out", true, true),
            ("resource \"yandex_compute_instance_group\" \"web\" {", true, true),
            ("    - zone_id: ru-central1-a  # Зона доступности", true, true),
            ("      \"ru-central1-a\",", true, true),
            ("  \"maxUnavailable\": \"3\",", true, true),
            ("  }\r\n", true, true),
            ("  auth = { size = 3, zones = [\"ru-central1-a\"] }", true, true),
            ("  size = each.key == \"0\" ? 3 : each.value.size", true, false),
            ("  size = each.key == \"api\" ? 4 : 3", true, false),
            ("  size = 3 # key = swordfish", false, false),
            ("  size = 3 # TODO: 4 from May", true, false),
            ("  size = lookup(var.web, \"size\", 3)", true, false),
            ("  \"swordfish\",", true, false),
            ("  db = upper(\"swordfish\")", false, false),
            ("  db = try(var.db,\"swordfish\")", true, false),
            ("  admins = [\"swordfish\"]", false, false),
            ("  passwords = [\"swordfish\"]", false, false),
            ("  db = \"swordfish\"", false, false),
            ("  name = \"marked\"", false, false),
            ("  code = 4711", false, false),
            ("web: {size: 3, db: swordfish}", false, false),
            ("  size = 3 # the password is swordfish", false, false),
            ("  size = 3 // AQVN1HHJReSrfo9jU3aopsXrJyfq", false, false),
        ] {
            let found = (privacy.may_change(line), privacy.may_surround(line));
            assert_eq!(found, (may_change, may_surround), "{line}");
        }
    }
}

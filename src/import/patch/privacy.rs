//! Which lines of a user's file a diff may show. Any text or comment in it may be a password.

use std::sync::LazyLock;

use regex_lite::Regex;

/// A line that is made only of parts that tell nothing.
static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?ix) ^ (?:
            [\s()\[\]{},?:=!<>&|+*/-] | \x{feff}
            # The opening of a block or of a call, and a key.
          | \b [a-z_]+ (?: \s+ "[\w-]+" )* \s* \{ | \b [a-z]+ \(
          | (?: \b [\w-]+ | "[\w-]+" ) \s* (?: = | : (?: \s | $ ) ) | "[\w-]+" :
            # A reference, a type, and a YAML anchor or alias.
          | (?: "\$\{ )? \b (?: var | local | each | count | module | data | yandex_\w+ )
            (?: \. [\w*-]+ | \[ \d+ \] )+ (?: \}" )?
          | \b (?: number | string | bool ) \b | [&*] [\w-]+
            # A small number, a zone, a duration, or one of the service's words.
          | ["']? \b (?: \d{1,3} | [a-z]{2} (?: -central )? \d - [a-z] | (?: \d{1,5} (?: ms|s|m|h ) )+
              | true | false | null | proactive | opportunistic | zonal | regional
              | restart | recreate | none ) \b ["']?
          | \b (?: port | \w*duration ) ["']? \s* [=:] \s* ["']? \d{4,5} \b ["']?
          | " (?: port | \w*duration ) " \s* : \s* "? \d{4,5} \b "?
        )* $"#,
    )
});

/// Terraform's code may also give a name or a module's path, compare with a name, or look one up.
static NAME_IN_CODE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"([=!]=\s*|\w\[|\blookup\([\w.]+,\s*|\b(?:name|source)\s*=\s*)"[\w./-]+""#)
});

/// Even a small number or a key is left out beside these. So are comments, and digits in groups.
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)passw|secret|token|credential|(?:\b|_)(?:pass|pwd?|pin)\b|//|/\*|\*/|\d[-:/]\d")
});

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("it is valid")
}

/// `is_code` tells a file of Terraform's own from one that holds values.
pub(super) fn may_show(line: &str, is_code: bool) -> bool {
    let line = if is_code { NAME_IN_CODE.replace_all(line, "${1}0") } else { line.into() };
    HARMLESS.is_match(&line) && !SECRET.is_match(&line)
}

#[cfg(test)]
mod tests {
    use super::may_show;

    #[test]
    fn only_lines_that_tell_nothing_are_shown() {
        for line in [
            "  max_unavailable = var.limits.out",
            "resource \"yandex_compute_instance_group\" \"web\" {",
            "    - zone_id: ru-central1-a",
            "  \"maxUnavailable\": \"3\",",
            "  }\r\n",
            "  auth = { size = 3, zones = [\"ru-central1-a\"] }",
            "  max_checking_health_duration = 1800",
            "  size = try(var.web.size, 3)",
            "scale_policy: {fixed_scale: {size: &n 3}}",
        ] {
            assert!(may_show(line, false), "{line}");
        }
        for line in ["  size = var.env == \"prod\" ? 4 : 3", "  n = lookup(var.web, \"size\", 3)"] {
            assert_eq!([may_show(line, true), may_show(line, false)], [true, false], "{line}");
        }
        for line in [
            "  size = 3 # all at once",
            "  size = 3 // 4",
            "  size = 3 /* 4 */",
            "  \"swordfish\",",
            "  db = try(var.db,\"swordfish\")",
            "  path = \"/services/swordfish\"",
            "  db = \"admin:123\"",
            "  db = \"a = 1\"",
            "  code = 4711",
            "  db_pin = 471",
            "  phone: 555-123-456",
            "web: {size: 3, db: swordfish}",
            "  db: admin:123",
            "  script = <<EOT",
        ] {
            assert!(!may_show(line, true), "{line}");
        }
    }
}

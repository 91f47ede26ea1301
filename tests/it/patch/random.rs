//! In random repositories, nothing changes but what the patch says.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value;

use super::{apply, imported, left_to_do, patch_text, tune};
use crate::support::Sandbox;

const REPOSITORIES: u64 = 60;

/// In each, a value comes to 4 in a plain root. `N` is the name of a variable, and `K` of a key.
const SIZES: [&str; 10] = [
    "4",
    "var.N",
    "var.N",
    "local.N",
    "var.N + 0",
    "2 * 2",
    "var.big ? 5 : 4",
    "max(var.N, 3)",
    "local.common.K",
    "try(var.pools[each.key].K, 4)",
];
const OUTS: [&str; 5] = ["1", "1", "var.out", "floor(var.a / 4)", "var.big ? 2 : 1"];
const SPARES: [&str; 4] = ["0", "0", "var.spare", "var.a - var.a"];
/// Of a setting that `tune` does not change.
const STARTUPS: [&str; 5] = ["10", "10", "10", "var.a * 10", "local.common.a"];

struct Generator {
    random: Xoshiro256PlusPlus,
    files: BTreeMap<String, String>,
    /// The arguments that read each group in each environment.
    groups: Vec<String>,
}

impl Generator {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.random.random_range(0..choices.len())]
    }

    fn chance(&mut self, share: f64) -> bool {
        self.random.random_bool(share)
    }

    fn comment(&mut self) -> &'static str {
        if self.chance(0.1) { " # SEKRET" } else { "" }
    }

    fn group(&mut self, name: &str, each: &str, [size, out, spare, startup]: [&str; 4]) -> String {
        let [first, second] = [self.comment(), self.comment()];
        format!(
            r#"resource "yandex_compute_instance_group" "{name}" {{
  {each}
  scale_policy {{
    fixed_scale {{
      size = {size}{first}
    }}
  }}
  allocation_policy {{
    zones = ["ru-central1-a", "ru-central1-b"]
  }}
  deploy_policy {{
    max_unavailable  = {out}
    max_expansion    = {spare}{second}
    startup_duration = {startup}
  }}
  health_check {{
    interval = 10
    timeout  = 5
    http_options {{
      port = 8080
    }}
  }}
}}
"#
        )
    }

    /// One group or two, or a call of the common module for each. Returns their names.
    fn deployment(&mut self, root: &str, name: &str) -> Vec<String> {
        let is_repeated = self.chance(0.3);
        let size = self.pick(&SIZES[..SIZES.len() - usize::from(!is_repeated)]);
        let size = size.replace('N', self.pick(&["a", "b"])).replace('K', self.pick(&["a", "b"]));
        let values = [&size, self.pick(&OUTS), self.pick(&SPARES), self.pick(&STARTUPS)];
        let each = if is_repeated { "for_each = var.pools" } else { "" };
        let text = if self.chance(0.4) {
            let arguments = ["size", "out", "spare", "startup"].iter().zip(values);
            let given = arguments.filter(|_| self.random.random_bool(0.7));
            let given = String::from_iter(given.map(|(key, value)| format!("  {key} = {value}\n")));
            format!("module \"{name}\" {{\n  source = \"../ig\"\n  {each}\n{given}}}\n")
        } else {
            self.group(name, each, values)
        };
        *self.files.get_mut(&format!("{root}/main.tf")).unwrap() += &text;
        let keys: &[&str] = if is_repeated { &["[x]", "[y]"] } else { &[""] };
        keys.iter().map(|key| format!("{name}{key}")).collect()
    }

    fn root(&mut self, root: &str) {
        let declarations = "variable \"a\" { default = 4 }\nvariable \"b\" {\n  default = 4\n}\n\
            variable \"out\" { default = 1 }\nvariable \"spare\" { default = 0 }\n\
            variable \"big\" { default = false }\nvariable \"db\" { default = \"SEKRET\" }\n\
            variable \"pools\" {\n  default = {\n    x = { a = 4 }\n    y = { a = 4 }\n  }\n}\n\
            locals {\n  a = 4\n  b = var.b\n  common = yamldecode(file(\"../common.yaml\"))\n}\n";
        self.files.insert(format!("{root}/main.tf"), declarations.to_owned());
        let count = self.random.random_range(1..=2);
        let names = ["web", "api"][..count].iter().flat_map(|it| self.deployment(root, it));
        let (names, mut environments) = (Vec::from_iter(names), vec![String::new()]);
        for file in ["terraform", "prod", "stage"] {
            if self.chance(0.6) {
                continue;
            }
            let mut text = String::new();
            for line in ["a = 4", "db = \"SEKRET\"", "b = 5", "big = true", "out = 1", "spare = 0"]
            {
                if self.chance(0.6) {
                    text += &format!("{line}{}\n", self.comment());
                }
            }
            self.files.insert(format!("{root}/{file}.tfvars"), text);
            environments
                .extend((file != "terraform").then(|| format!("--var-file {root}/{file}.tfvars")));
        }
        for environment in environments {
            self.groups
                .extend(names.iter().map(|it| format!("{root} --group '{it}' {environment}")));
        }
    }

    fn repository(seed: u64) -> Self {
        let random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut it = Self { random, files: BTreeMap::new(), groups: Vec::new() };
        let values = ["var.size", "var.out", it.pick(&["var.spare", "0"]), "var.startup"];
        let defaults = [("size", 4), ("out", 1), ("spare", 0), ("startup", 10)];
        let defaults =
            defaults.map(|(name, value)| format!("variable \"{name}\" {{ default = {value} }}\n"));
        let module = it.group("this", "", values) + &defaults.concat();
        it.files.insert("ig/main.tf".to_owned(), module);
        it.files.insert("common.yaml".to_owned(), "a: 4\nb: 4\ndb: SEKRET\n".to_owned());
        it.root("east");
        if it.chance(0.5) {
            it.root("west");
        }
        it
    }
}

/// What an edit of a literal leaves as it is.
fn expressions(text: &str) -> Vec<usize> {
    ["var.", "local.", "each.", "(", "?", "*", "+", " - "].map(|it| text.matches(it).count()).into()
}

#[test]
fn nothing_changes_but_what_the_patch_says() {
    let (mut patched, mut by_hand) = (0, 0);
    for seed in 0..REPOSITORIES {
        let (mut repository, sandbox) = (Generator::repository(seed), Sandbox::new());
        repository.files.iter().for_each(|(name, text)| _ = sandbox.write(name, text));
        let own = repository.random.random_range(0..repository.groups.len());
        let all = || Vec::from_iter(repository.groups.iter().map(|it| imported(&sandbox, it)));
        let before = all();

        // Only the larger group survives the loss of a zone.
        let question = "--set slo.min_serving=4 --set duration=4h --limits-only --vary size=9 \
            --vary max_expansion=1 --vary max_unavailable=1 --vary max_creating=0 --vary max_deleting=0 \
            --set 'events=[{kind: zone_outage, zone: ru-central1-a, at: 1h, lasts: 2h}]'";
        let tuning = tune(&sandbox, &format!("{} {question}", repository.groups[own]));
        let (patch, to_do) = (patch_text(&sandbox), left_to_do(&tuning));
        let case = format!(
            "seed {seed}, {}\n{to_do}\n{patch}\n{:#?}",
            repository.groups[own], repository.files
        );
        assert!(!format!("{patch}{tuning}").contains("SEKRET"), "{case}");
        apply(&sandbox);

        let mut expected = before.clone();
        for key in ["size", "max_unavailable", "max_expansion"] {
            let (old, new): (&Value, _) = (&before[own][key], &tuning["recommended"][key]);
            if to_do.contains(&format!("change {key} from {old} to {new}")) {
                by_hand += 1;
            } else if old != new {
                expected[own][key] = new.clone();
                patched += 1;
            }
        }
        assert_eq!(all(), expected, "{case}");
        for (name, text) in &repository.files {
            assert_eq!(expressions(&sandbox.read(name)), expressions(text), "{case}");
        }
    }
    assert!(patched >= 10 && by_hand >= 10, "{patched} in patches, {by_hand} by hand");
}

//! Real directories hold passwords, which no output and no message may show.

use super::misread::{fixture, text};
use super::{group_block, piped, sized, zoned};
use crate::support::{Sandbox, assert_says};

const PASSWORD: &str = "variable password { default = \"hunter2\" }\n";
const SENSITIVE: &str = "variable token {\n  default = \"hunter2\"\n  sensitive = true\n}\n";

#[track_caller]
fn assert_hidden(sandbox: &Sandbox, arguments: &str, status: i32) -> String {
    let ran = sandbox.run(arguments);
    let printed = ran.stdout + &ran.stderr;
    assert_eq!(ran.status, Some(status), "{printed}");
    assert!(!printed.to_lowercase().contains("hunter2"), "{printed}");
    printed
}

#[test]
fn a_variable_in_the_wrong_place_is_not_quoted() {
    for size in [
        "var.password",
        "upper(var.password)",
        r#""x${var.password}""#,
        "var.password + 1",
        "tonumber(var.password)",
        "{ a = 1 }[var.password]",
        "lookup({}, var.password)",
        r#"file("${var.password}.json")"#,
        r#"jsondecode("{${var.password}")"#,
    ] {
        assert_hidden(&sized(size, PASSWORD), "import .", 2);
    }
}

#[test]
fn a_syntax_error_shows_its_line_number_only() {
    let sandbox = sized("3", "");
    sandbox.write("terraform.tfvars", "\npassword = \"hunter2\" oops");
    assert_says(&assert_hidden(&sandbox, "import .", 2), &["terraform.tfvars:2"]);
    sandbox.write("g.yaml", "deploy_policy: {}\npassword: hunter2\n bad: [hunter2");
    for command in ["import", "lint"] {
        assert_says(&assert_hidden(&sandbox, &format!("{command} g.yaml"), 2), &["g.yaml:3"]);
    }
}

#[test]
fn a_file_of_variables_is_not_quoted_as_a_bad_scenario() {
    let sandbox = sized("3", "");
    sandbox.write("prod.tfvars", "password = \"hunter2\"");
    assert_says(&assert_hidden(&sandbox, "lint prod.tfvars", 2), &["--var-file"]);
}

#[test]
fn a_bad_flag_is_not_repeated() {
    let sandbox = sized("3", PASSWORD);
    for flag in ["hunter2", "pasword=hunter2", "password=[hunter2"] {
        assert_hidden(&sandbox, &format!("import . --var {flag}"), 2);
    }
}

#[test]
fn sensitive_names_are_replaced_however_they_are_derived() {
    for name in [
        "var.token",
        r#""web-${var.token}""#,
        r#"join("-", ["web", lower(var.token)])"#,
        "keys({ (var.token) = 1 })[0]",
        r#"[for part in split("-", var.token) : part][0]"#,
        r#"regex("(.*)", var.token)[0]"#,
        r#"yamldecode(templatefile("name.yaml", { name = var.token })).name"#,
        r#"sensitive("hunter2")"#,
    ] {
        let sandbox = sized("3", SENSITIVE);
        sandbox.write("name.yaml", "name: ${name}");
        sandbox.write("main.tf", group_block("web", "3", &format!("name = {name}")));
        assert_hidden(&sandbox, "import .", 0);
    }
    let printed = assert_hidden(&zoned(r#"[var.token, "south"]"#, SENSITIVE), "import .", 0);
    assert_says(&printed, &[r#"zones: [zone-1, "south"]"#]);
}

#[test]
fn a_sensitive_key_does_not_become_an_address() {
    let sandbox = sized("3", SENSITIVE);
    sandbox.write("main.tf", group_block("web", "3", "for_each = toset([var.token, \"b\"])"));
    assert_says(&assert_hidden(&sandbox, "import .", 2), &["sensitive `for_each`"]);
}

#[test]
fn a_printed_command_has_only_the_needed_part_of_an_object() {
    let (sandbox, infra) = (Sandbox::new(), fixture("secret-var/infra"));
    let check = |value: &str, out: &str| {
        let flags = format!("--runs 20 --max-miss 99% --out {out} --var 'app={value}'");
        assert_hidden(&sandbox, &format!("check {infra} {flags}"), 0)
    };
    check(r#"{size=6,db_password="hunter2"}"#, "a");
    assert_says(&sandbox.read("a/summary.json"), &["--var 'app={size=6}'"]);
    check("{size=6}", "b");
    for file in ["summary.json", "check.md", "junit.xml", "report.html"] {
        assert!(!sandbox.read(&format!("a/{file}")).contains("hunter2"), "{file}");
    }
    assert_eq!(sandbox.read("a/check.md"), sandbox.read("b/check.md"));
}

#[test]
fn a_secret_that_is_needed_gets_a_stand_in_or_a_placeholder() {
    let run = "run . --runs 1 --no-charts --var token=hunter2-2";
    let empty = SENSITIVE.replace("hunter2", "");
    for (size, shown) in
        [(r#"var.token == "" ? 1 : 3"#, "token=hidden"), ("length(var.token)", "token=<secret>")]
    {
        assert_says(&assert_hidden(&sized(size, &empty), run, 0), &[shown]);
    }
}

#[test]
fn a_piped_definition_keeps_the_variables_that_it_needs() {
    let sandbox = Sandbox::new();
    sandbox.write("in", text("secret-var/stdin.tf"));
    let printed = piped(&sandbox, "run - -v --runs 9 --var size=6 --var image_id=hunter2", "in");
    assert_says(&printed, &["mendsim trace - --var size=6 --"]);
    assert!(!printed.contains("hunter2"));
}

#[test]
fn a_file_that_is_no_scenario_is_not_quoted() {
    let sandbox = Sandbox::new();
    for text in ["KEY=hunter2", "key: hunter2", "KEY=hunter2: a", "a: hunter2\n b: [", "[hunter2]"]
    {
        sandbox.write(".env", text);
        assert_says(&assert_hidden(&sandbox, "run .env", 2), &[".env", "not a scenario"]);
    }
}

#[test]
fn a_bad_value_of_a_variable_is_not_quoted() {
    let sandbox = sized("var.n", "variable n {}");
    for value in ["hunter2", "hunter2()", "\"hunter2\"", "\"${hunter2}\"", "-271828"] {
        sandbox.write("terraform.tfvars", format!("n = {value}"));
        assert!(!assert_hidden(&sandbox, "import .", 2).contains("271828"));
    }
}

#[test]
fn a_value_out_of_range_is_located_and_quoted_only_if_it_stands_in_the_group() {
    let limited = |value: &str, more: &str| {
        let sandbox = sized("3", more);
        let limit = format!("max_unavailable = {value}");
        sandbox.write("main.tf", sandbox.read("main.tf").replace("max_unavailable = 1", &limit));
        sandbox.write("terraform.tfvars", "\nn = 271828").write("s.yaml", "group: {from: .}");
        sandbox
    };
    for command in ["import .", "lint .", "lint s.yaml"] {
        for (value, place) in
            [("var.n", "main.tf:8, from terraform.tfvars:2"), ("sensitive(271828)", "main.tf:8")]
        {
            let error = limited(value, "variable n {}").refusal(command);
            assert_says(&error, &["max_unavailable: the value is out of range", place]);
            assert!(!error.contains("271828"), "{error}");
        }
        assert_says(&limited("200", "").refusal(command), &["`200` is out of range", "main.tf:8"]);
    }
}

//! Input that could panic, overflow the stack or never end.

use super::{group_block, sized};
use crate::support::{Sandbox, assert_says};

/// Locals `l0` to `l{length}`, each made by `step` from the one before, which stands for its `@`.
fn chain(first: &str, step: &str, length: usize) -> String {
    let local = |n| format!("l{n} = {}\n", step.replace('@', &format!("local.l{}", n - 1)));
    format!("locals {{\nl0 = {first}\n{}}}", (1..=length).map(local).collect::<String>())
}

#[test]
fn impossible_arithmetic_gets_a_message() {
    for (size, message) in [
        ("1 / 0", "division by zero at main.tf:4"),
        ("5 % 0", "division by zero"),
        ("18446744073709551615 + 1", "overflows"),
        ("4294967296 * 4294967296", "overflows"),
        ("-9223372036854775808 % -1", "overflows"),
        ("1 / 1e-320", "overflows"),
        ("pow(10, 400)", "no finite result"),
        ("element([], 0)", "empty list"),
        ("slice([1], 1, 0)", "outside a list of 1"),
        ("range(0, 1, 0)", "from 0 to 1024"),
        ("max()", "too few arguments"),
        ("format()", "too few arguments"),
        ("3 / 2", "must be a whole number"),
    ] {
        assert_says(&sized(size, "").refusal("import ."), &[message]);
    }
}

#[test]
fn a_cycle_of_locals_is_spelt_out_even_inside_try() {
    let sandbox = sized("try(local.a, 1)", "locals {\n a = local.b + 1\n b = local.a\n}");
    assert_says(&sandbox.refusal("import ."), &["cycle: local.a -> local.b -> local.a"]);
}

#[test]
fn deep_nesting_is_refused() {
    let deep = |open: &str, close: &str| open.repeat(50_000) + "1" + &close.repeat(50_000);
    for size in [deep("[", "]"), deep("-", ""), deep("1 + ", ""), deep("true ? 1 : ", "")] {
        assert_says(&sized(&size, "").refusal("import ."), &["at most"]);
    }
    for (size, locals) in [
        ("local.l5000".to_owned(), chain("1", "@", 5_000)),
        ("length(flatten(local.l150))".to_owned(), chain("1", "[@]", 150)),
        (format!("length(flatten(1{}))", "[*]".repeat(5_000)), String::new()),
    ] {
        assert_says(&sized(&size, &locals).refusal("import ."), &["deeper than the limit"]);
    }
    let sandbox = Sandbox::new();
    sandbox.write("g.yaml", format!("deploy_policy: {}", deep("[", "]")));
    assert_says(&sandbox.refusal("import g.yaml"), &["g.yaml:1"]);
}

#[test]
fn values_that_keep_doubling_are_refused() {
    for (first, step) in [
        ("[1]", "concat(@, @)"),
        ("1", "[@, @]"),
        (r#""aa""#, r#""${@}${@}""#),
        (r#""aa""#, r#"replace(@, "a", @)"#),
        ("[1, 2]", "setproduct(@, @)"),
        ("range(1000)", "[for a in @ : [for b in @ : [for c in @ : 1]]]"),
    ] {
        let sandbox = sized("length(local.l60)", &chain(first, step, 60));
        assert_says(&sandbox.refusal("import ."), &["limit of 2000000 steps"]);
    }
}

#[test]
fn too_many_instances_are_refused() {
    let sandbox = sized("3", "");
    sandbox.write("main.tf", group_block("web", "3", "count = 1e9"));
    assert_says(&sandbox.refusal("import ."), &["limit of 10000"]);
    let call = |source| format!("module m {{\n source = \"{source}\"\n count = 10000\n}}");
    sandbox.write("main.tf", call("./a")).write("a/main.tf", call("../b")).write("b/main.tf", "");
    assert_says(&sandbox.refusal("import ."), &["limit of 2000000 steps"]);
}

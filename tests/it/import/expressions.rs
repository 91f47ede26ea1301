//! Operators, loops, templates and functions.

use super::{group_block, scenario, sized};
use crate::support::{Sandbox, assert_says};

/// Each expression is given to the group as its name, which the scenario prints.
#[track_caller]
fn assert_values(cases: &[(&str, &str)]) {
    let sandbox = Sandbox::new();
    sandbox.write("more.tf", r#"data "cloud" "x" {}"#);
    for (expression, expected) in cases {
        sandbox.write("main.tf", group_block("web", "3", &format!("name = {expression}")));
        assert_eq!(scenario(&sandbox, ".")["name"], *expected, "{expression}");
    }
}

#[test]
fn operators_convert_their_operands_and_keep_their_precedence() {
    assert_values(&[
        ("2 + 3 * 4 - 10 / 4", "11.5"),
        ("10 - 3 - 2", "5"),
        ("ceil(100 * 0.07)", "7"),
        ("floor(0.29 * 100)", "29"),
        (r#""1" ? 5 : 6"#, "5"),
        (r#""4" + -1 % 3"#, "3"),
        ("1 < 2 && !(3 >= 4) ? 5 : 6", "5"),
        (r#"1 == "1""#, "false"),
        ("[1, { a = 2 }] == [1, { a = 2 }]", "true"),
        ("null != null && null.size > 0", "false"),
        ("data.cloud.x.on || true", "true"),
        ("data.cloud.x != null", "true"),
    ]);
}

#[test]
fn loops_and_splats_go_in_terraforms_order() {
    assert_values(&[
        (r#"join(",", [for k, v in { b = 1, a = 2 } : "${k}${v}"])"#, "a2,b1"),
        (r#"join(",", [for i, v in [5, 6, 7] : v if i != 1])"#, "5,7"),
        (r#"join(",", { for n in [1, 2, 3] : n % 2 => n... }["1"])"#, "1,3"),
        (r#"join(",", toset([10, 9, 10]))"#, "9,10"),
        ("([{ a = [1, 2] }, { a = [3, 4] }][*].a[1])[1]", "4"),
        ("[{ a = [1, 2] }, { a = [3, 4] }].*.a[1][0]", "3"),
        ("[[1, 2]].0[1]", "2"),
        ("length(null[*])", "0"),
        (r#"{ a = 1, a = 2, "a" = 3, a = 4 }.a"#, "4"),
    ]);
}

#[test]
fn templates_are_rendered() {
    assert_values(&[
        (r#""web-${1 + 1}-$${x}""#, "web-2-${x}"),
        (r#""${[4, 5]}"[1]"#, "5"),
        (r#""%{ if 1 > 2 }a%{ else }b%{ endif }%{ for n in [1, 2] ~} ${n}%{ endfor }""#, "b12"),
    ]);
}

#[test]
fn try_catches_errors_but_not_what_is_merely_unknown() {
    assert_values(&[("try({}.size, [][0], 4)", "4"), ("can(tonumber(\"x\"))", "false")]);
    let sandbox = sized("try(data.cloud.x.size, 1)", r#"data "cloud" "x" {}"#);
    assert_says(&sandbox.refusal("import ."), &["data.cloud.x.size"]);
    assert_says(&sized("try(uuid(), 1)", "").refusal("import ."), &["uuid() at main.tf:4 is not"]);
}

#[test]
fn functions_of_numbers() {
    assert_values(&[
        ("max([1, 7]...) + min(3, 2) + sum([1, 2])", "12"),
        ("ceil(7 / 2) * floor(2.9) + abs(-1) + signum(-5)", "8"),
        (r#"pow(2, 3) + log(8, 2) + parseint("ff", 16) + tonumber("1")"#, "267"),
        (r#"coalesce(null, "", 4, data.cloud.x.size)"#, "4"),
        (r#"jsondecode("{\"a\": [3]}").a[0]"#, "3"),
        (r#"tobool("true") && tostring(1) == "1""#, "true"),
    ]);
}

#[test]
fn functions_of_text() {
    assert_values(&[
        (r#"format("%s-%02d%%", upper("a"), 7)"#, "A-07%"),
        (r#"format("%.0f/%d", 11 / 3, 2)"#, "4/2"),
        (r#"join(",", formatlist("%s-%s", "zone", split(" ", lower("A B"))))"#, "zone-a,zone-b"),
        (r#"replace(substr("витрина", -4, 3), "и", "+")"#, "р+н"),
        (r#"trimsuffix(trimprefix(trim(trimspace(chomp(" !abc! \n")), "!"), "a"), "c")"#, "b"),
        (r#"startswith("ab", "a") && endswith("ab", "b") && !strcontains("ab", "c")"#, "true"),
    ]);
}

#[test]
fn regular_expressions() {
    assert_values(&[
        (r#"can(regex("^prod", "production")) && !can(regex("^prod", "test"))"#, "true"),
        (r#"length(regexall("[0-9]+", "a1b22"))"#, "2"),
        (r#"regex("(\\w+)-(\\d)", "web-3")[1]"#, "3"),
        (r#"regex("(?P<zone>[a-z])$", "ru-central1-d").zone"#, "d"),
        (r#"title(replace("web_3 pool", "/_(\\d)/", "-n$1"))"#, "Web-N3 Pool"),
    ]);
}

#[test]
fn functions_of_collections() {
    let joined = |list: &str| format!(r#"join(",", {list})"#);
    for (list, expected) in [
        ("distinct(flatten([[1, [2]], concat([1], tolist([3]))]))", "1,2,3"),
        (r#"reverse(sort(compact(["b", "", "a", null])))"#, "b,a"),
        ("slice(range(10, 0, -3), 1, 3)", "7,4"),
        ("coalescelist([], range(3))", "0,1,2"),
        ("keys(merge({ b = 1 }, null, tomap({ a = data.cloud.x.id })))", "a,b"),
        (r#"values(zipmap(["b", "a"], [1, 2]))"#, "2,1"),
        ("setsubtract(setunion([3], [1, 2]), setintersection([2, 4], [2]))", "1,3"),
        ("setproduct([1, 2], [3, 4])[2]", "2,3"),
        (r#"values(map("b", 1, "a", 2))"#, "2,1"),
        ("chunklist([1, 2, 3], 2)[1]", "3"),
        (r#"[element([1, 2], 3), lookup({}, "a", 5), one([6]), index([7, 8], 8)]"#, "2,5,6,1"),
        ("[contains([1], 2), alltrue([true, false]), anytrue([true, false])]", "false,false,true"),
        ("[length([data.cloud.x.id, 1]), length({ a = 1 })]", "2,1"),
    ] {
        assert_values(&[(&joined(list), expected)]);
    }
}

#[test]
fn an_empty_list_of_lists_is_no_list_of_keys() {
    let sandbox = sized("length(zipmap(chunklist([], 10), [])) + 1", "");
    assert_says(&sandbox.refusal("import ."), &["does not have the type"]);
}

#[test]
fn a_template_file_of_many_lines_may_not_strip_backwards() {
    let sandbox = sized(r#"length(templatefile("t.tftpl", {}))"#, "");
    sandbox.write("t.tftpl", "a \n%{~ if true }b%{ endif }");
    assert_says(&sandbox.refusal("import ."), &["`~` in the template of many lines at t.tftpl"]);
    sandbox.write("t.tftpl", "a%{ if true ~}\n b%{ endif }");
    assert_eq!(scenario(&sandbox, ".")["group"]["size"], 3);
}
